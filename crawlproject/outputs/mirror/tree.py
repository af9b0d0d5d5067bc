"""The saved files: which URL has which, and putting new ones in place."""

import html
import os
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from crawlproject.files import Staged, on_disk, sha256_of, stage
from crawlproject.outputs.mirror.journal import Journal
from crawlproject.outputs.mirror.naming import Naming, folders_of
from crawlproject.parse.parser import ParseResult, restore
from crawlproject.policy import media, names
from crawlproject.store import files
from crawlproject.store.database import Database
from crawlproject.store.files import LANDING_ID, File

INDEX = "index.html"
_LANDING = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={href}">
<title>{url}</title>
<p>A copy of <a href="{href}">{url}</a></p>
"""


class Copy(NamedTuple):
    """A file that is ready to go into the mirror."""

    wanted: str  # the name that it asks for
    staged: Staged
    content_type: str
    encoding: str = ""
    undo: bytes | None = None
    link_digest: bytes | None = None
    scripted: bool = False

    @classmethod
    def of(cls, wanted: str, staged: Staged, content_type: str, parsed: ParseResult) -> Self:
        edited = parsed.encoding, parsed.undo, parsed.link_digest, parsed.scripted
        return cls(wanted, staged, content_type, *edited)


def damaged_files(db: Database, root: Path) -> Iterator[tuple[int, str, bool]]:
    """The id and path of each saved file that is not as it was written, and whether it is there at all."""
    for url_id, path, sha256 in files.digests(db):
        found = sha256_of(on_disk(root, path))
        if found != sha256:
            yield url_id, path, found is not None


class Tree:
    def __init__(self, db: Database, root: Path) -> None:
        self._db, self.root = db, root
        self.journal = Journal(db, root)
        self.naming = Naming(db, root, self.journal)
        self.preserves = False  # whether files that are replaced or removed go to the history
        self._damaged: set[int] = set()

    def find_damage(self, *, is_own_folder: bool) -> list[int]:
        """Make sure that damaged files are fetched whole the next time, and give their URLs' ids.

        A file behind a symbolic link is outside the mirror. One that differs in a folder that the crawl has
        not used before is the user's. Both are left alone, and their URLs get other names.
        """
        is_link = cache(lambda folder: os.path.islink(on_disk(self.root, folder)))
        foreign = {it for it, path, _ in files.digests(self._db) if any(map(is_link, folders_of(path)))}
        for file_id, _, _ in list(damaged_files(self._db, self.root)):
            (self._damaged if is_own_folder else foreign).add(file_id)
            files.forget_validators(self._db, file_id)
        for file_id in foreign:
            files.forget(self._db, file_id)
        self._damaged -= foreign
        return sorted(it for it in self._damaged | foreign if it > LANDING_ID)

    def forget_missing(self) -> None:
        """A file that was lost and could not be fetched again is no longer part of the mirror."""
        for url_id in self._damaged:
            if not os.path.isfile(on_disk(self.root, self.path_of(url_id) or "")):
                files.forget(self._db, url_id)

    def path_of(self, url_id: int) -> str | None:
        return files.path_of(self._db, url_id)

    def original(self, url_id: int) -> tuple[bytes, str] | None:
        """The body and the Content-Type that the server sent for a saved file, unless that is damaged."""
        file = files.get(self._db, url_id)
        if file is None or sha256_of(on_disk(self.root, file.path)) != file.sha256:
            return None
        return restore(
            Path(on_disk(self.root, file.path)).read_bytes(), file.encoding, file.undo
        ), file.content_type

    def keep(self, file_id: int, key: str, copy: Copy) -> str:
        """Make a staged file this URL's copy, and return its path."""
        old, staged = files.get(self._db, file_id), copy.staged
        if old and old.wanted == copy.wanted and not os.path.isdir(on_disk(self.root, old.path)):
            path, settled, sha256 = old.path, old.settled, old.sha256
        else:
            # It is new, or its type has changed and the old name would no longer open.
            leaving = self.drop(file_id) if old else []
            if file_id != LANDING_ID and names.folded(copy.wanted) == INDEX:
                leaving += self.drop(LANDING_ID)
            path, settled, sha256 = self.naming.free_name(copy.wanted, key, leaving), False, None
        files.put(
            self._db,
            File(
                *(file_id, path, copy.wanted, settled, staged.size, staged.sha256),
                *(copy.content_type, copy.encoding, copy.undo, copy.link_digest, copy.scripted),
            ),
        )
        if sha256 == staged.sha256 and file_id not in self._damaged:
            os.unlink(staged.path)
        else:
            self.journal.move(staged.path, path, preserve=self.preserves and sha256 is not None)
        self._damaged.discard(file_id)
        return path

    def keep_generated(self, generated: Iterable[tuple[str, bytes, str]]) -> dict[str, str]:
        """Make these the files that the crawler adds to the site, each a wanted name, content and type.

        Those of an earlier call that are not among them are removed. Returns the path for each wanted name.
        """
        ids, paths = files.generated(self._db), {}
        unused = count(min(ids.values(), default=LANDING_ID) - 1, -1)
        for wanted, content, content_type in generated:
            copy = Copy(wanted, stage(self.journal.scratch, content), content_type)
            # Pages know these files by the names they ask for, so one that gave way returns when it can.
            if wanted in ids and self.naming.is_free(wanted):
                self.drop(ids.pop(wanted))
            paths[wanted] = self.keep(ids.pop(wanted) if wanted in ids else next(unused), wanted, copy)
        for file_id in ids.values():
            self.drop(file_id)
        return paths

    def add_landing_page(self) -> str | None:
        """Let `index.html` open the copy if nothing else has that name. Returns the file to open."""
        if (found := files.start_file(self._db)) is None:
            return None
        start_file, start = found
        if self.path_of(LANDING_ID) is None and not self.naming.is_free(INDEX):
            return start_file
        href = names.relative_reference(INDEX, start_file)
        page = _LANDING.format(href=html.escape(href), url=html.escape(start))
        return self.keep(
            LANDING_ID, start, Copy(INDEX, stage(self.journal.scratch, page.encode()), media.HTML)
        )

    def drop(self, file_id: int) -> list[str]:
        """Remove a file. Returns its path if that is about to leave the disk."""
        path = self.path_of(file_id)
        files.forget(self._db, file_id)
        if path is None or os.path.isdir(on_disk(self.root, path)):
            return []
        self.journal.remove(path, preserve=self.preserves)
        return [path]
