"""What the store says of pages and their links, in the shapes that Neo4j is sent."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from crawlproject.policy import urls
from crawlproject.policy.kinds import Kind, State
from crawlproject.store.database import Database

type PageRow = tuple[Any, ...]  # in the order in which cypher.UPSERT_PAGES reads it

_PAGES = (
    "SELECT url, depth, priority, status, nullif(title, ''), state, nullif(reason, ''), media_type, size"
    " FROM nodes"
)
# SQLite joins each page's targets into one string, and leaves the interpreter to the crawl meanwhile.
_OUTGOING = f"""
SELECT id, url, state, (live AND page) OR state = '{State.REDIRECT}' OR coalesce(status IN (404, 410), 0),
    (SELECT group_concat(url, ' ') FROM edges JOIN urls ON id = dst WHERE src = own.id),
    (SELECT url FROM refs JOIN nodes ON id = dst
     WHERE src = own.id AND kind = {Kind.REDIRECT} AND own.state = '{State.REDIRECT}' AND dst != src)
FROM urls AS own WHERE node
"""
_LISTED = "(SELECT value FROM json_each(?))"


class Outgoing(NamedTuple):
    """Where a page leads, within the graph."""

    id: int
    url: str
    state: str
    known: bool  # its server has told what it links to, or that it is gone
    targets: tuple[list[str], list[str]]  # of its links, and of its redirect
    mark: int  # changes with `url` and `targets`


def all_pages(db: Database) -> Iterator[PageRow]:
    return db.execute(_PAGES)


def node_urls(db: Database) -> set[str]:
    return set(db.column("SELECT url FROM nodes"))


def edge_count(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM edges"))


def pages_at(db: Database, addresses: Iterable[str]) -> Iterator[PageRow]:
    keys = json.dumps([urls.identity(url) for url in addresses])
    return db.execute(f"{_PAGES} WHERE id IN (SELECT id FROM urls WHERE key IN {_LISTED})", (keys,))


def outgoing(db: Database, ids: list[int] | None = None) -> Iterator[Outgoing]:
    """Of the pages with these ids, or of all."""
    if ids is None:
        rows = db.execute(_OUTGOING)
    else:
        rows = db.execute(f"{_OUTGOING} AND id IN {_LISTED}", (json.dumps(ids),))
    for url_id, url, state, known, links, redirect in rows:
        targets = links.split(" ") if links else [], [redirect] if redirect else []
        yield Outgoing(url_id, url, state, bool(known), targets, hash((url, links, redirect)))


def still_links_to(db: Database, page: Outgoing, target: str) -> bool:
    """Also true of a link that this crawl did not follow, or whose target is outside its graph."""
    return bool(
        db.value(
            "SELECT 1 FROM urls AS source, urls AS target, refs WHERE source.id = ? AND source.live"
            " AND target.key = ? AND src = source.id AND dst = target.id"
            f" AND kind IN ({Kind.LINK}, {Kind.UNFOLLOWED}, {Kind.TRAPPED})",
            page.id,
            urls.identity(target),
        )
    )
