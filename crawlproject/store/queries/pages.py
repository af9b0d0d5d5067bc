"""The pages and links of the graph, in bulk. They are sorted, so that two crawls of one site agree."""

from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy.kinds import Kind, State
from crawlproject.store import routes
from crawlproject.store.database import Database

LINK_COLUMNS = ("source", "target", "text")
HEAD_COLUMNS = ("canonical", "robots", "description", "heading")


class PageRow(NamedTuple):
    url: str
    depth: int | None
    in_degree: int
    orphan: bool
    priority: int
    status: int | None
    title: str | None
    state: str
    reason: str | None
    media_type: str | None
    size: int | None
    redirects_to: str | None
    file: str | None
    canonical: str | None
    robots: str | None
    description: str | None
    heading: str | None


class Node(NamedTuple):
    id: int
    url: str
    title: str
    depth: int | None
    state: str
    status: int | None
    reason: str
    media_type: str | None
    size: int | None
    referrer: int | None
    canonical: str
    robots: str
    description: str
    heading: str


def page_rows(db: Database) -> Iterator[PageRow]:
    in_degrees = routes.in_degrees(db)
    head = ", ".join(f"nullif({it}, '') AS {it}" for it in HEAD_COLUMNS)
    rows = db.execute(
        "SELECT id, url, depth, priority, status, nullif(title, ''), state, nullif(reason, ''), media_type,"
        " nodes.size, (SELECT url FROM refs JOIN urls ON urls.id = dst"
        f"  WHERE nodes.state = '{State.REDIRECT}' AND src = nodes.id AND kind = {Kind.REDIRECT}), path,"
        f" {', '.join(HEAD_COLUMNS)} FROM nodes JOIN (SELECT id, {head} FROM urls) USING (id)"
        " LEFT JOIN files USING (id) ORDER BY depth NULLS LAST, url"
    )
    for url_id, url, depth, *rest in rows:
        yield PageRow(url, depth, in_degrees.get(url_id, 0), depth is None, *rest)


def link_rows(db: Database) -> Iterator[tuple[str, str, str]]:
    return db.execute("SELECT source, target, text FROM links ORDER BY source, target")


def nodes(db: Database) -> list[Node]:
    head = ", ".join(f"coalesce({it}, '')" for it in HEAD_COLUMNS)
    rows = db.execute(
        "SELECT id, url, coalesce(title, ''), depth, state, status, reason, media_type, size, referrer,"
        f" {head} FROM urls WHERE node ORDER BY url"
    )
    return list(map(Node._make, rows))


def links_and_redirects(db: Database) -> Iterator[tuple[int, int]]:
    """The ids of each one's source and target."""
    return db.execute(
        f"SELECT src, dst FROM edges UNION ALL SELECT src, dst FROM {routes.CURRENT_REFS}"
        f" WHERE source.state = '{State.REDIRECT}' AND kind = {Kind.REDIRECT}"
    )


def count_links(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM edges"))
