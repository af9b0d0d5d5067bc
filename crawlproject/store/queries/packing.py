"""What the exports that pack a whole crawl read from the store."""

from typing import NamedTuple

from crawlproject.policy.kinds import Role
from crawlproject.store.database import Database


class SavedUrl(NamedTuple):
    url: str
    path: str
    size: int
    content_type: str
    media_type: str
    encoding: str


def saved_urls(db: Database) -> list[SavedUrl]:
    """The files that came from the site: the start first, then by their distance from it."""
    query = (
        "SELECT url, path, files.size, content_type, media_type, encoding FROM files JOIN urls USING (id)"
        f" ORDER BY NOT (roles & {Role.START} AND state = 'done'), depth IS NULL, depth, path"
    )
    return list(map(SavedUrl._make, db.execute(query)))


def mirror_paths(db: Database) -> list[str]:
    """Every file of the mirror, also those that the crawler made itself."""
    return [path for (path,) in db.execute("SELECT path FROM files ORDER BY path")]
