"""The pages whose rendering found something that reading had not."""

import json
import zlib
from typing import NamedTuple

from crawlproject.policy.kinds import Kind
from crawlproject.store.database import Database


class StoredRendering(NamedTuple):
    html: str
    built: bool  # scripts make the page's content
    routes: dict[str, str]


def rendered_html(db: Database, url_id: int) -> str | None:
    """What a reader sees of a page whose content scripts build, with its links as the site wrote them."""
    stored = get(db, url_id)
    return stored.html if stored and stored.built else None


def rendered_routes(db: Database, url_id: int) -> dict[str, str]:
    """As `rendered_html`, for each further route of the page, by its hash: "#/guide"."""
    stored = get(db, url_id)
    return stored.routes if stored else {}


def get(db: Database, url_id: int) -> StoredRendering | None:
    packed = db.value("SELECT packed FROM renderings WHERE id = ?", url_id)
    return StoredRendering(**json.loads(zlib.decompress(packed))) if packed else None


def put(db: Database, url_id: int, rendering: StoredRendering | None) -> None:
    if rendering is None:
        db.execute("DELETE FROM renderings WHERE id = ?", (url_id,))
    else:
        packed = zlib.compress(json.dumps(rendering._asdict()).encode())
        db.execute("INSERT OR REPLACE INTO renderings (id, packed) VALUES (?, ?)", (url_id, packed))


def loaded_by(db: Database, url_id: int) -> dict[str, str]:
    """The URL and the resource type of all that the page loaded when it was last rendered."""
    query = f"SELECT url, text FROM refs JOIN urls ON id = dst WHERE src = ? AND kind = {Kind.LOADED}"
    return dict(db.execute(query, (url_id,)))


def last_response(db: Database, url_id: int) -> tuple[int | None, str | None]:
    """A URL's status in this run, and where it redirects to."""
    target = f"SELECT url FROM refs JOIN urls ON id = dst WHERE src = ?1 AND kind = {Kind.REDIRECT}"
    status, location = db.execute(f"SELECT status, ({target}) FROM urls WHERE id = ?1", (url_id,)).fetchone()
    return status, location


def validators(db: Database, url_id: int) -> tuple[str | None, str | None]:
    """The ETag and Last-Modified of a file that a page asks for ahead of the frontier."""
    etag, modified = db.execute("SELECT etag, modified FROM urls WHERE id = ?", (url_id,)).fetchone()
    return etag, modified
