"""How a run begins and ends in the store: a first crawl, a resumed one or an update."""

from datetime import UTC, datetime
from enum import Enum

from crawlproject.policy.kinds import Skip
from crawlproject.store import graph
from crawlproject.store.database import Database

PAGES_SPENT = (
    "SELECT count(*) FROM urls WHERE state = 'done' AND budgeted"
    " AND media_type IN ('text/html', 'application/xhtml+xml')"
)


class Run(Enum):
    FIRST = "first"
    RESUMED = "resumed"
    UPDATE = "update"


def begin(db: Database, admission: object, reading: object, max_pages: int | None) -> Run:
    """`gate` stands for the options that decide what is fetched, `reading` for those that shape links."""
    if db.get("finished") is None:
        run = Run.FIRST
    elif [db.get("gate"), db.get("reading")] != [admission, reading]:
        run = Run.UPDATE
    else:
        run = Run.RESUMED if not db.get("finished") or _budget_grew(db, max_pages) else Run.UPDATE
    if run is Run.RESUMED:
        db.execute(
            "UPDATE urls SET state = 'queued', reason = '', transient = 0, live = 0"
            " WHERE state = 'leased' OR (state = 'failed' AND transient)"
            " OR (state = 'skipped' AND reason = ?)",
            (Skip.BUDGET,),
        )
    elif run is Run.UPDATE:
        _forget_routes(db)
        if db.get("reading") != reading:
            db.execute("UPDATE urls SET etag = NULL, modified = NULL")
    db.set(admission=admission, reading=reading, finished=False, began=_now())
    return run


def _budget_grew(db: Database, max_pages: int | None) -> bool:
    cut_short = db.value("SELECT 1 FROM urls WHERE state = 'skipped' AND reason = ?", Skip.BUDGET)
    return bool(cut_short) and (max_pages is None or max_pages > db.value(PAGES_SPENT))


def _forget_routes(db: Database) -> None:
    """An update is a crawl from the start that remembers answers, so it counts every depth afresh."""
    db.execute(
        "UPDATE urls SET state = 'unreached', reason = '', roles = 0, depth = NULL, node = 0, page = 0,"
        " status = NULL, transient = 0, live = 0, in_degree = 0"
    )
    db.execute("DELETE FROM likenesses")
    db.execute("DELETE FROM traps")


def close_frontier(db: Database) -> None:
    """Nothing more will be fetched: what still waits is over the budget."""
    db.execute("UPDATE urls SET state = 'skipped', reason = ? WHERE state = 'queued'", (Skip.BUDGET,))
    graph.count_in_degrees(db)


def finish(db: Database) -> None:
    """Every result is written."""
    db.set(finished=True, ended=_now())


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
