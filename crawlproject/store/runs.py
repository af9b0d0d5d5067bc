"""How a run begins and ends in the store: a first crawl, a resumed one or an update."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from crawlproject.policy.kinds import Skip
from crawlproject.store import graph
from crawlproject.store.database import Database


class RunKind(StrEnum):
    FIRST = "first"
    UPDATE = "update"


class Recount(StrEnum):
    """A second pass over a run's stored responses, after some were taken back."""

    NONE = "none"
    DUE = "due"
    RUNNING = "running"


class Run(NamedTuple):
    """One pass over the site, however often it is interrupted."""

    id: int
    kind: RunKind
    resumed: bool


def begin(
    db: Database,
    selection: Mapping[str, object],
    parsing: Mapping[str, object],
    max_pages: int | None,
    max_bytes: int | None = None,
) -> Run:
    """`selection` holds the options that decide what is fetched, and `parsing` those that shape links.

    Both are plain JSON values. An option that is off equals one that is absent, so a new one changes nothing.
    """
    last = last_run(db)
    parsing_changed = last is not None and _differ(db, "parsing", parsing)
    changed = parsing_changed or (last is not None and _differ(db, "selection", selection))
    if last and not changed and (not db.get("finished") or _budget_grew(db, max_pages, max_bytes)):
        run = last._replace(resumed=True)
        graph.drop_referrer_index(db)
        db.execute(
            "UPDATE urls SET state = 'queued', reason = '', transient = 0, live = 0"
            " WHERE state = 'leased' OR (state = 'failed' AND transient)"
            " OR (state = 'skipped' AND reason = ?)",
            (Skip.BUDGET,),
        )
    else:
        # An unfinished update begins again as the same run, so that it compares with the same snapshot.
        is_open_update = last is not None and last.kind is RunKind.UPDATE and not db.get("finished")
        run = last if last and is_open_update else _add_run(db, RunKind.UPDATE if last else RunKind.FIRST)
        forget_routes(db)
        db.execute("DELETE FROM held")
        db.execute("DELETE FROM changes")
        db.execute("DELETE FROM replacements")
        db.set(begun_with={}, recount=Recount.NONE)
    if parsing_changed:
        # A saved file can be parsed again after a 304. Without one, the server must send the body.
        db.execute("UPDATE urls SET parser = 0")
        db.execute("UPDATE urls SET etag = NULL, modified = NULL WHERE id NOT IN (SELECT id FROM files)")
    db.set(selection=selection, parsing=parsing, partly_known=False, finished=False, began=_now())
    return run


def last_run(db: Database) -> Run | None:
    row = db.execute("SELECT id, kind FROM runs ORDER BY id DESC LIMIT 1").fetchone()
    return Run(row[0], RunKind(row[1]), resumed=False) if row else None


def recount(db: Database) -> Recount:
    return Recount(db.get("recount") or Recount.NONE)


def set_recount(db: Database, state: Recount) -> Recount:
    db.set(recount=state)
    return state


def pages_spent(db: Database) -> int:
    """What counts against `max_pages`."""
    spent: int = db.value(
        "SELECT count(*) FROM urls WHERE state = 'done' AND budgeted"
        " AND media_type IN ('text/html', 'application/xhtml+xml')"
    )
    return spent


def bytes_spent(db: Database) -> int:
    """What counts against `max_bytes`: the bodies that were read, in this run or, if unchanged, before."""
    return int(db.value("SELECT total(size) FROM urls WHERE state = 'done' AND digest NOT NULL"))


def forget_routes(db: Database) -> None:
    """An update is a crawl from the start that remembers responses, so it counts every depth afresh."""
    db.execute(
        "UPDATE urls SET state = 'unreached', reason = '', roles = 0, depth = NULL, node = 0, page = 0,"
        " status = NULL, transient = 0, live = 0, in_degree = 0"
    )


def close_frontier(db: Database) -> None:
    """Nothing more will be fetched: what still waits is over the budget."""
    db.execute("UPDATE urls SET state = 'skipped', reason = ? WHERE state = 'queued'", (Skip.BUDGET,))
    graph.count_in_degrees(db)


def finish(db: Database, run: Run) -> None:
    """Every result is written."""
    db.execute("UPDATE runs SET ended = ? WHERE id = ?", (_now(), run.id))
    db.set(finished=True, ended=_now(), begun_with={})


def _add_run(db: Database, kind: RunKind) -> Run:
    run_id = db.execute("INSERT INTO runs (kind, began) VALUES (?, ?)", (kind, _now())).lastrowid
    return Run(run_id or 0, kind, resumed=False)


def _differ(db: Database, name: str, options: Mapping[str, object]) -> bool:
    stored, given = db.get(name), json.loads(json.dumps(options))
    names = stored.keys() if db.get("partly_known") else stored.keys() | given.keys()
    return any((stored.get(it) or None) != (given.get(it) or None) for it in names)


def _budget_grew(db: Database, max_pages: int | None, max_bytes: int | None) -> bool:
    cut_short = db.value("SELECT 1 FROM urls WHERE state = 'skipped' AND reason = ?", Skip.BUDGET)
    has_pages_left = max_pages is None or max_pages > pages_spent(db)
    return bool(cut_short) and has_pages_left and (max_bytes is None or max_bytes > bytes_spent(db))


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
