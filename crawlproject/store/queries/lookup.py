"""Single URLs: finding one, and what the store holds on it."""

from typing import NamedTuple

from crawlproject.policy.kinds import State
from crawlproject.policy.urls import identities, identity, origin_of
from crawlproject.store.database import Database

_LAST_CHARACTER = "\U0010ffff"


class UrlRecord(NamedTuple):
    id: int
    url: str
    state: State
    reason: str
    status: int | None
    roles: int
    depth: int | None
    transient: bool
    media_type: str | None
    size: int | None
    title: str | None


def id_of(db: Database, url: str) -> int | None:
    url_id: int | None = db.value(
        "SELECT id FROM urls WHERE key IN (?, ?) ORDER BY length(key) DESC", *identities(url)
    )
    return url_id


def record(db: Database, url_id: int) -> UrlRecord:
    query = f"SELECT {', '.join(UrlRecord._fields)} FROM urls WHERE id = ?"
    return UrlRecord._make(db.execute(query, (url_id,)).fetchone())


def priority_and_in_degree(db: Database, url_id: int) -> tuple[int, int] | None:
    """None for a URL outside the graph."""
    node = db.execute("SELECT priority, in_degree FROM nodes WHERE id = ?", (url_id,)).fetchone()
    if node is None:
        return None
    is_counted = db.get("finished")
    return node[0], node[1] if is_counted else db.value("SELECT count(*) FROM edges WHERE dst = ?", url_id)


def sorted_beside(db: Database, url: str, count: int) -> list[tuple[str, str]]:
    """The key and spelling of the URLs of this origin that sort just before and just after `url`."""
    key, origin = identity(url), origin_of(url) + "/"
    query = "SELECT key, url FROM urls WHERE key BETWEEN ? AND ? ORDER BY key {} LIMIT ?"
    before = db.execute(query.format("DESC"), (origin, key, count)).fetchall()
    return before + db.execute(query.format("ASC"), (key, origin + _LAST_CHARACTER, count)).fetchall()
