"""The rows of an export. They are sorted, so that two crawls of one site give the same file."""

from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy.kinds import Kind, State
from crawlproject.store import routes
from crawlproject.store.database import Database

LINK_COLUMNS = ("source", "target", "text")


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


def pages(db: Database) -> Iterator[PageRow]:
    in_degrees = routes.in_degrees(db)
    rows = db.execute(
        "SELECT id, url, depth, priority, status, nullif(title, ''), state, nullif(reason, ''), media_type,"
        " nodes.size, (SELECT url FROM refs JOIN urls ON urls.id = dst"
        f"  WHERE nodes.state = '{State.REDIRECT}' AND src = nodes.id AND kind = {Kind.REDIRECT}), path"
        " FROM nodes LEFT JOIN files USING (id) ORDER BY depth NULLS LAST, url"
    )
    for url_id, url, depth, *rest in rows:
        yield PageRow(url, depth, in_degrees.get(url_id, 0), depth is None, *rest)


def links(db: Database) -> Iterator[tuple[str, str, str]]:
    return db.execute("SELECT source, target, text FROM links ORDER BY source, target")
