"""Takes a crawl back to before its last update."""

from contextlib import ExitStack, closing

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.outputs.history import NOTHING_TO_RESTORE, History, snapshots_of
from crawlproject.outputs.levels import LevelFile
from crawlproject.program import command
from crawlproject.store import graph
from crawlproject.store.database import Database, Lock
from crawlproject.store.location import FOLDER


def restore(crawl: StoredCrawl) -> list[str]:
    """Returns the lines to show."""
    path, root = crawl.db.path, crawl.mirror() if crawl.root else None
    if not (snapshots_of(path) or crawl.db.get("restoring")):
        raise UserError(NOTHING_TO_RESTORE)
    crawl.let_go()
    with ExitStack() as stack:
        if root:
            stack.callback(Lock(root / FOLDER / "lock", root).release)
        db = stack.enter_context(closing(Database(path, write=True)))
        results = db.get("results")
        History(db, root).restore()
        lines = [f"Restored {root or path} to the crawl of {db.get('ended') or db.get('began')}."]
        if results and (level_path := (path.resolve().parent / results).resolve()).is_file():
            levels = LevelFile(level_path, graph.given_starts(db))
            levels.write(db, None)
            lines.append(levels.told())
    if earlier := len(snapshots_of(path)):
        lines.append(
            f"The history holds {counted(earlier, 'earlier update')}; restoring again goes further back."
        )
    return [*lines, f"If the graph is in Neo4j too, {command('export --neo4j')} brings that in line."]
