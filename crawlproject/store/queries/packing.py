"""What the exports that pack a whole crawl read from the store."""

from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy.kinds import Role
from crawlproject.store import files, graph
from crawlproject.store.database import Database
from crawlproject.store.queries import lookup

_FROM_THE_START = f"NOT (roles & {Role.START} AND state = 'done'), depth IS NULL, depth"


class SavedUrl(NamedTuple):
    id: int
    url: str
    path: str
    size: int
    content_type: str
    media_type: str
    encoding: str


def saved_urls(db: Database) -> list[SavedUrl]:
    """The files that came from the site: the start first, then by their distance from it."""
    query = (
        "SELECT id, url, path, files.size, content_type, media_type, encoding FROM files JOIN urls USING (id)"
        f" ORDER BY {_FROM_THE_START}, path"
    )
    return list(map(SavedUrl._make, db.execute(query)))


def file_of(db: Database, url: str) -> str | None:
    """The file that a link to this URL leads to."""
    if (url_id := lookup.id_of(db, url)) is None:
        return None
    steps = [url_id, *(step for step, _ in graph.redirect_chain(db, url_id))]
    return next(filter(None, (files.path_of(db, it) for it in reversed(steps))), None)


def mirror_paths(db: Database) -> list[str]:
    """Every file of the mirror, also those that the crawler made itself."""
    return [path for (path,) in db.execute("SELECT path FROM files ORDER BY path")]


def titles(db: Database) -> Iterator[tuple[str, str, str | None]]:
    """The URL, media type and title of all that was ever fetched, in the order of `saved_urls`."""
    query = "SELECT url, media_type, title FROM urls WHERE media_type NOT NULL AND state != 'redirect'"
    return db.execute(f"{query} ORDER BY {_FROM_THE_START}, url")
