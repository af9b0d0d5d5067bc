"""The URLs that wait to be fetched, best first for each origin."""

from typing import NamedTuple

from crawlproject.policy.kinds import Skip, State
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

# Assets go first, so that a saved page is soon whole and a budget never cuts them off.
# The links of a long stale run are deferred.
ORDERS = {
    "bfs": ("budgeted", "deferred", "rank", "priority", "tie", "id"),
    "best": ("budgeted", "deferred", "priority", "rank", "tie", "id"),
}


class Lease(NamedTuple):
    """A URL as it stood when it was handed out."""

    id: int
    url: str
    origin: str
    roles: int = 0
    depth: int | None = None
    priority: int | None = None
    rule: int | None = None
    page: bool = True
    budgeted: bool = True
    check_only: bool = False
    # From its last good response, if it had one:
    media_type: str | None = None
    size: int | None = None
    title: str | None = None
    etag: str | None = None
    modified: str | None = None
    digest: bytes | None = None
    signature: bytes | None = None
    parser: int = 0
    run: int = 0
    gone: bool = False
    # From other rows:
    referrer: str | None = None
    file: str | None = None
    wanted: str | None = None  # the name that it asked for when it got that file


class Queue:
    def __init__(self, database: Database, frontier: Frontier, order: str, maximum: int | None) -> None:
        self._db, self._frontier, self._max = database, frontier, maximum
        columns = ", ".join(ORDERS[order])
        indexes = {f"queue_by_{order}": f"origin, {columns}"} | (
            {f"queue_by_{order}_all": columns} if maximum else {}
        )
        for (name,) in database.execute(
            "SELECT name FROM sqlite_master WHERE name GLOB 'queue_*'"
        ).fetchall():
            if name not in indexes:
                database.execute(f"DROP INDEX {name}")
        for name, indexed in indexes.items():
            database.execute(f"CREATE INDEX IF NOT EXISTS {name} ON urls ({indexed}) WHERE state = 'queued'")
        self._head = (
            f"SELECT {columns}, {', '.join(Lease._fields[:-3])},"
            " (SELECT url FROM urls AS page WHERE page.id = urls.referrer),"
            " (SELECT path FROM files WHERE id = urls.id), (SELECT wanted FROM files WHERE id = urls.id)"
            f" FROM urls WHERE state = 'queued' AND origin = ? ORDER BY {columns} LIMIT 1"
        )
        self._worst = (
            "SELECT id, origin FROM urls WHERE state = 'queued' AND budgeted = 1"
            f" ORDER BY {' DESC, '.join(ORDERS[order][1:])} DESC LIMIT ?"
        )

    def head(self, origin: str) -> tuple[tuple[int, ...], Lease] | None:
        """An origin's best URL, behind the key by which it compares with other origins' best."""
        row = self._db.execute(self._head, (origin,)).fetchone()
        return (row[:6], Lease._make(row[6:])) if row else None

    def trim(self) -> None:
        """Drop the worst pages beyond `max_queue`. Assets neither count nor go."""
        if not self._max or self._frontier.counts[State.QUEUED] <= self._max:
            return
        assets = self._db.value("SELECT count(*) FROM urls WHERE state = 'queued' AND budgeted = 0")
        excess = self._frontier.counts[State.QUEUED] - assets - self._max
        for url_id, origin in self._db.execute(self._worst, (max(excess, 0),)).fetchall():
            self._frontier.move(url_id, State.QUEUED, State.SKIPPED, reason=Skip.QUEUE_FULL)
            self._frontier.touched.add(origin)
