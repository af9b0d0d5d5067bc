"""What an update has changed, found by comparing the store with its snapshot from before."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from crawlproject.policy.kinds import Kind, Role, Skip
from crawlproject.policy.signatures import without_query_tokens
from crawlproject.store.database import Database


class ChangeKind(StrEnum):
    NEW = "new"
    CHANGED = "changed"
    GONE = "gone"
    MOVED = "moved"
    BROKEN = "newly broken"
    MENDED = "mended"
    LINK_WON = "link won"
    LINK_LOST = "link lost"


class Change(NamedTuple):
    kind: ChangeKind
    url: str
    title: str | None
    other: str | None  # a link's target, or where the page has moved to
    reason: str  # why it is broken or gone


class _Row(NamedTuple):
    id: int
    url: str
    exists: bool
    existed: bool
    state: str
    old_state: str | None
    reason: str
    gone: bool
    was_gone: bool
    differs: bool
    content: bytes | None
    target: int | None


def _exists(table: str) -> str:
    """A page that has failed for now is still there, and so is one on the last level, though unfetched."""
    return (
        f"coalesce({table}.state = 'done' OR ({table}.state = 'failed' AND {table}.live)"
        f" OR ({table}.state = 'skipped' AND {table}.reason = '{Skip.LAST_LEVEL}'), 0)"
    )


# Each pair of columns is compared only if both runs know it. Format 1 has no digests.
_DIFFERS = """CASE
    WHEN now.state != 'done' OR old.media_type IS NULL THEN 0
    WHEN now.digest = old.digest THEN 0
    WHEN now.content_digest NOT NULL AND old.content_digest NOT NULL
        THEN now.content_digest != old.content_digest
    WHEN now.digest NOT NULL AND old.digest NOT NULL THEN 1
    WHEN now.etag = old.etag THEN 0
    ELSE now.size IS NOT old.size OR now.title IS NOT old.title OR now.etag IS NOT old.etag
END"""
_ROWS = f"""
SELECT * FROM (
    SELECT now.id, now.url, {_exists("now")} AS is_there, {_exists("old")} AS was_there,
        now.state AS state, old.state AS old_state, now.reason,
        now.gone AS gone, coalesce(old.gone, 0) AS was_gone,
        {_DIFFERS} AS differs, coalesce(now.content_digest, now.digest),
        (SELECT dst FROM refs WHERE src = now.id AND kind = {Kind.REDIRECT} AND now.state = 'redirect')
    FROM urls AS now LEFT JOIN before.urls AS old USING (id)
    WHERE NOT (now.state IN ('failed', 'redirect') AND now.roles = {Role.GUESS})
) WHERE differs OR is_there != was_there OR state IS NOT old_state OR gone != was_gone
"""
_LINKS = (
    "SELECT dst, url FROM {0}.refs JOIN {0}.urls ON id = dst WHERE src = ?1"
    f" AND kind IN ({Kind.LINK}, {Kind.TRAPPED}, {Kind.UNFOLLOWED})"
)
_UNKNOWN = (Skip.BUDGET, Skip.QUEUE_FULL)

_Found = tuple[ChangeKind, int, int | None]


def record(db: Database, snapshot: Path) -> None:
    """This commits, since SQLite attaches a database only between transactions."""
    with db.attached(snapshot, "before"):
        rows = list(map(_Row._make, db.execute(_ROWS)))
        found = list(_of_urls(rows))
        linking = {ChangeKind.NEW, ChangeKind.CHANGED, ChangeKind.GONE}
        found += [it for kind, url_id, _ in found if kind in linking for it in _of_links(db, url_id, kind)]
        db.execute("DELETE FROM changes")
        db.executemany("INSERT INTO changes VALUES (?, ?, ?)", found)


def counts(db: Database) -> dict[ChangeKind, int]:
    """Of the kinds that occur, in the order of `ChangeKind`."""
    found = dict(db.execute("SELECT kind, count(*) FROM changes GROUP BY kind"))
    return {kind: found[kind] for kind in ChangeKind if kind in found}


def told(found: dict[ChangeKind, int]) -> str:
    """
    >>> told({ChangeKind.NEW: 2, ChangeKind.LINK_WON: 3, ChangeKind.LINK_LOST: 1})
    '2 new, 3 links won, 1 link lost'
    """
    return ", ".join(
        f"{count:,} {kind if count == 1 else kind.replace('link', 'links')}" for kind, count in found.items()
    )


def listed(db: Database, url_id: int | None = None) -> Iterator[Change]:
    """All changes of the last update, or one URL's, sorted within each kind."""
    for kind in ChangeKind:
        rows = db.execute(
            "SELECT own.url, own.title, other.url, own.reason FROM changes JOIN urls AS own USING (id)"
            " LEFT JOIN urls AS other ON other.id = changes.other"
            " WHERE kind = ?1 AND (?2 IS NULL OR changes.id = ?2) ORDER BY 1, 3",
            (kind, url_id),
        )
        yield from (Change(kind, *row) for row in rows)


def _of_urls(rows: list[_Row]) -> Iterator[_Found]:
    new: dict[int, _Row] = {}
    gone: dict[int, _Row] = {}
    for row in rows:
        if row.state == "failed" and row.old_state != "failed":
            yield ChangeKind.BROKEN, row.id, None
        elif row.old_state == "failed" and row.state in ("done", "redirect", "checked"):
            yield ChangeKind.MENDED, row.id, None
        if row.existed and row.target:
            yield ChangeKind.MOVED, row.id, row.target
        elif row.existed and not row.exists and row.reason not in _UNKNOWN:
            gone[row.id] = row
        elif row.exists and not row.existed and row.old_state != "failed":
            new[row.id] = row
        elif row.differs:
            yield ChangeKind.CHANGED, row.id, None
    for row in rows:
        if row.existed and row.target:
            new.pop(row.target, None)
    # A URL that differs only in a token is the same one, and the same content at another URL has moved.
    list(_take_pairs(gone, new, lambda row: without_query_tokens(row.url)))
    yield from ((ChangeKind.MOVED, *pair) for pair in _take_pairs(gone, new, lambda row: row.content))
    yield from ((ChangeKind.NEW, url_id, None) for url_id in new)
    yield from ((ChangeKind.GONE, url_id, None) for url_id in gone)


def _of_links(db: Database, url_id: int, kind: ChangeKind) -> Iterator[_Found]:
    old = {} if kind is ChangeKind.NEW else dict(db.execute(_LINKS.format("before"), (url_id,)))
    new = {} if kind is ChangeKind.GONE else dict(db.execute(_LINKS.format("main"), (url_id,)))
    lost, won = ({it: one[it] for it in one.keys() - other.keys()} for one, other in ((old, new), (new, old)))
    list(_take_pairs(lost, won, without_query_tokens))
    yield from ((ChangeKind.LINK_WON, url_id, target) for target in won)
    yield from ((ChangeKind.LINK_LOST, url_id, target) for target in lost)


def _take_pairs(
    old: dict[int, Any], new: dict[int, Any], key: Callable[[Any], Hashable]
) -> Iterator[tuple[int, int]]:
    """Remove and yield the ids of each old and new value that are the only ones with their key."""
    groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for side, values in enumerate((old, new)):
        for url_id, value in values.items():
            groups[key(value)][side].append(url_id)
    for shared, (before, after) in groups.items():
        if shared is not None and len(before) == len(after) == 1:
            del old[before[0]], new[after[0]]
            yield before[0], after[0]
