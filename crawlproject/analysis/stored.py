"""A stored crawl, opened for reading."""

from pathlib import Path

from crawlproject.errors import UserError
from crawlproject.policy.urls import QueryPolicy
from crawlproject.store import queries
from crawlproject.store.database import Database
from crawlproject.store.location import find_database


class StoredCrawl:
    """All queries on `db` see one moment, whatever a running crawl commits meanwhile."""

    def __init__(self, named: str | None) -> None:
        """`named` is a mirror folder, a database, or None for the last crawl made from this folder."""
        self.db = db = Database(find_database(named))
        queries.hold_snapshot(db)
        self.start: str = db.get("start")
        if self.start is None:
            db.close()
            raise UserError(f"the crawl in {db.path} has not fetched its start yet")
        self.home: str = db.get("home")  # where the start's redirects end
        self.finished = bool(db.get("finished"))
        self.root: Path | None = None  # the mirror folder
        if named is not None and Path(named).expanduser().is_dir():
            self.root = Path(named).expanduser().resolve()
        elif output := db.get("output"):
            self.root = (db.path.resolve().parent / output).resolve()

    @property
    def query(self) -> QueryPolicy:
        stored = self.db.get("options")["query"]
        return QueryPolicy(stored["strip"], tuple(stored["ignored"]))

    def mirror(self) -> Path:
        """The mirror folder, for work that needs one."""
        if self.root is None:
            raise UserError("this crawl saved no files; crawl with the mirror spider or with -a output=DIR")
        if not self.root.is_dir():
            raise UserError(f"the mirror is no longer at {self.root}; name its folder")
        return self.root

    def let_go(self) -> None:
        """From now on each query sees the latest commit. A held moment makes a running crawl's log grow."""
        queries.release_snapshot(self.db)

    def close(self) -> None:
        self.db.close()
