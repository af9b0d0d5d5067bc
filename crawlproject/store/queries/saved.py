"""The files of a mirror. The landing page has the id 0, and no URL."""

from collections.abc import Iterator

from crawlproject.policy import media
from crawlproject.store.database import Database

_DOCUMENTS = "files LEFT JOIN urls USING (id) WHERE link_digest NOT NULL OR id = 0"


def id_at(db: Database, path: str) -> int | None:
    url_id: int | None = db.value("SELECT id FROM files WHERE path = ?", path)
    return url_id


def documents(db: Database) -> Iterator[tuple[str, str, str, str]]:
    """The path, Content-Type header, media type and encoding of each file that holds links."""
    columns = f"path, content_type, coalesce(media_type, '{media.HTML}'), encoding"
    return db.execute(f"SELECT {columns} FROM {_DOCUMENTS} ORDER BY path")


def size_of_documents(db: Database) -> float:
    return float(db.value(f"SELECT total(files.size) FROM {_DOCUMENTS}"))


def current_urls(db: Database) -> dict[str, str]:
    """By path, the URL of each file whose links count in this run."""
    return dict(db.execute("SELECT path, url FROM files JOIN urls USING (id) WHERE live"))


def expected(db: Database, url_id: int) -> tuple[str, str, str | None] | None:
    """A file's path and SHA-256, and its URL's state."""
    query = "SELECT path, sha256, state FROM files LEFT JOIN urls USING (id) WHERE id = ?"
    row: tuple[str, str, str | None] | None = db.execute(query, (url_id,)).fetchone()
    return row
