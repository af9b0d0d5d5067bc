"""What `serve` looks up."""

from typing import Any

from crawlproject.store.database import Database


def id_of(db: Database, key: str) -> int | None:
    url_id: int | None = db.value("SELECT id FROM urls WHERE key = ?", key)
    return url_id


def key_and_url(db: Database, url_id: int) -> tuple[str, str]:
    key, url = db.execute("SELECT key, url FROM urls WHERE id = ?", (url_id,)).fetchone()
    return key, url


def answer(db: Database, url_id: int) -> tuple[Any, ...]:
    """A URL's outcome, and then what is known of its file."""
    row: tuple[Any, ...] = db.execute(
        "SELECT state, status, url, link_digest NOT NULL, scripted, sha256, undo,"
        " path, content_type, media_type, encoding FROM urls LEFT JOIN files USING (id) WHERE id = ?",
        (url_id,),
    ).fetchone()
    return row
