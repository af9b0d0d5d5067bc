"""What a link check reads: failures, redirects, who refers to them, and what was never requested."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawlproject.policy.kinds import Kind, Role
from crawlproject.store import graph
from crawlproject.store.database import Database
from crawlproject.store.routes import CURRENT_REFS

# A file name in a script is only a guess, and a form's target is not meant to be fetched.
_REFERRED_TO = (
    f"roles & {Role.START | Role.PAGE | Role.LINKED | Role.ASSET | Role.LISTED | Role.RELATED | Role.NAMED}"
)


class Outcome(NamedTuple):
    id: int
    url: str
    state: str
    status: int | None
    reason: str


class Reference(NamedTuple):
    target: int
    source: str
    kind: int
    text: str
    repeats: bytes | None  # from the source's link notes


_OUTCOMES = f"SELECT {', '.join(Outcome._fields)} FROM urls WHERE"


def failures(db: Database) -> list[Outcome]:
    return list(map(Outcome._make, db.execute(f"{_OUTCOMES} state = 'failed' AND roles != {Role.GUESS}")))


def redirect_chains(db: Database) -> Iterator[list[Outcome]]:
    """From each URL that redirects, to where that ends."""
    redirects = db.execute(f"{_OUTCOMES} state = 'redirect' AND roles != {Role.GUESS} ORDER BY url")
    for first in map(Outcome._make, redirects):
        if steps := graph.redirect_chain(db, first.id):
            rows = (db.execute(f"{_OUTCOMES} id = ?", (it,)).fetchone() for it, _ in steps)
            yield [first, *map(Outcome._make, rows)]


def references_to(db: Database, targets: Iterable[int]) -> Iterator[Reference]:
    """Sorted by source. One query serves all, since an unfinished crawl has no index by target."""
    rows = db.execute(
        f"SELECT dst, url, kind, text, repeats FROM {CURRENT_REFS}"
        " LEFT JOIN link_notes ON link_notes.id = src WHERE dst IN (SELECT value FROM json_each(?))"
        f" AND kind NOT IN ({Kind.GUESS}, {Kind.REDIRECT}) ORDER BY url, dst, kind",
        (json.dumps(list(targets)),),
    )
    return map(Reference._make, rows)


def count_requested(db: Database) -> int:
    states = "'done', 'checked', 'redirect', 'failed'"
    return int(db.value(f"SELECT count(*) FROM urls WHERE state IN ({states}) AND {_REFERRED_TO}"))


def unrequested(db: Database) -> dict[str, int]:
    """The links and assets that have no outcome, by reason. The reason is empty for those that wait."""
    rows = db.execute(
        "SELECT CASE state WHEN 'skipped' THEN reason ELSE '' END, count(*) FROM urls"
        f" WHERE state IN ('skipped', 'queued', 'leased') AND {_REFERRED_TO} GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    return dict(rows)
