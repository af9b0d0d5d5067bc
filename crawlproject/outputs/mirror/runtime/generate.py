"""All that the mirror gains for its scripts, made from the store alone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from crawlproject.files import on_disk
from crawlproject.outputs.mirror.runtime import table, twins
from crawlproject.outputs.mirror.runtime.bundle import bundle
from crawlproject.outputs.mirror.targets import Targets
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse.page_scripts import FOLDER, RUNTIME
from crawlproject.policy import media, urls
from crawlproject.policy.config import Config
from crawlproject.store import runtime
from crawlproject.store.database import Database


def write_runtime(db: Database, tree: Tree, config: Config, targets: Targets) -> list[str]:
    """Bring the generated files in line with the mirror. Returns what the user must be told."""
    generated = _RuntimeFiles(db, tree.root, config, targets.target_of)
    notes = [
        f"Scripts may not run from disk: {tree.root / wanted} is taken. Move it away and crawl again."
        for wanted, path in tree.keep_generated(generated).items()
        if path != wanted
    ]
    limit = f"it is over {twins.MAX_BYTES // 2**20} MiB"
    return notes + [
        f"Scripts can read {url} only through a web server: {limit}." for url in generated.too_large
    ]


class _RuntimeFiles:
    """The name, content and type of each file. There are none unless a saved page loads the runtime."""

    def __init__(self, db: Database, root: Path, config: Config, target_of: Callable[[int], str]) -> None:
        self._db, self._root, self._config, self._target_of = db, root, config, target_of
        self.too_large: list[str] = []  # the URLs of files that scripts read, but that got no twin

    def __iter__(self) -> Iterator[tuple[str, bytes, str]]:
        if not runtime.is_used(self._db):
            return
        twinned = set()
        for file in self._read_by_scripts():
            path = Path(on_disk(self._root, file.path))
            if file.size > twins.MAX_BYTES:
                self.too_large.append(file.url)
            elif path.is_file():
                twinned.add(file.path)
                yield (
                    f"{FOLDER}/twins/{file.path}.twin.js",
                    twins.twin_of(file, path.read_bytes()),
                    media.SCRIPT,
                )
        site = self._config.scope.site
        first, shards = table.build(self._entries(twinned), site)
        for number, shard in enumerate(shards):
            yield f"{FOLDER}/table/{number}.js", twins.holding(shard), media.SCRIPT
        settings = {
            "site": site,
            "droppedParameter": table.dropped_parameter(self._config.query),
            "isWhole": not runtime.loads_from_web(self._db),
            "shards": len(shards),
            "entries": first,
            "worker": bundle("worker"),
        }
        yield RUNTIME, bundle("main", settings).encode(), media.SCRIPT

    def _read_by_scripts(self) -> Iterator[runtime.SavedUrl]:
        uses: dict[str, set[tuple[int, str]]] = defaultdict(set)
        for url_id, kind, text in runtime.uses(self._db):
            uses[self._target_of(url_id).partition("#")[0]].add((kind, text))
        for file_id, path, media_type in runtime.file_types(self._db):
            if twins.is_needed(media_type, uses.get(path, set())):
                yield runtime.saved_url(self._db, file_id)

    def _entries(self, twinned: set[str]) -> Iterator[table.Entry]:
        home = urls.origin_of(self._config.scope.home) + "/"
        for url_id, key, path, media_type, scripted, is_redirect in runtime.answered(self._db, home):
            target = self._target_of(url_id) if is_redirect else path
            if not target:
                continue
            file = target.partition("#")[0]
            if file != path:
                media_type, scripted = runtime.kind_of_file(self._db, file)
            yield table.Entry(key, target, media_type, file in twinned, scripted)
