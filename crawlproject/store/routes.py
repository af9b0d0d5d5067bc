"""How a URL is reached. All of it holds on an unfinished crawl too."""

from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy.kinds import Kind, State
from crawlproject.store.database import Database

# Joins `refs` to its `source`. Rows that an earlier run left, and that no longer hold, stay out.
CURRENT_REFS = (
    "refs JOIN urls AS source ON source.id = src"
    f" AND CASE kind WHEN {Kind.REDIRECT} THEN source.state = '{State.REDIRECT}' ELSE source.live END"
)


class Step(NamedTuple):
    """A URL on a route, and how the step before refers to it."""

    id: int
    url: str
    kind: int | None  # None for the first step, and for a sitemap that robots.txt names
    text: str


class Referrer(NamedTuple):
    """A document or a redirect, and how it refers to some URL."""

    id: int
    url: str
    depth: int | None
    kind: int
    text: str  # a link's text, a guess's spelling or a redirect's fragment


def referrers(db: Database, url_id: int) -> Iterator[Referrer]:
    """All that refers to this URL directly, the nearest to the start first."""
    rows = db.execute(
        f"SELECT src, url, depth, kind, text FROM {CURRENT_REFS} WHERE dst = ?"
        " ORDER BY depth NULLS LAST, url, kind",
        (url_id,),
    )
    return map(Referrer._make, rows)


def shortest_route(db: Database, url_id: int) -> list[Step]:
    """From the start to this URL, redirects included. Empty for a URL that only an earlier run knew.

    An orphan's route may begin at the sitemap that lists it.
    """
    steps: dict[int, Step] = {}
    current: int | None = url_id
    while current is not None and current not in steps:
        url, state, depth, before = db.execute(
            "SELECT url, state, depth, referrer FROM urls WHERE id = ?", (current,)
        ).fetchone()
        if state == State.UNREACHED:
            break
        if depth is None:
            # Only links have a depth to improve, so an asset's `referrer` is merely the first that was read.
            nearest = next(referrers(db, current), None)
            before = nearest.id if nearest and nearest.depth is not None else before
        how = db.execute(
            f"SELECT kind, text FROM {CURRENT_REFS} WHERE src = ? AND dst = ? ORDER BY kind",
            (before, current),
        ).fetchone()
        steps[current] = Step(current, url, *(how or (None, "")))
        current = before
    return list(reversed(steps.values()))


def in_degrees(db: Database) -> dict[int, int]:
    """By id, for each URL with a link to it. The column `in_degree` is filled only when a crawl ends."""
    if db.get("finished"):
        return dict(db.execute("SELECT id, in_degree FROM urls WHERE in_degree"))
    return dict(db.execute("SELECT dst, count(*) FROM edges GROUP BY dst"))
