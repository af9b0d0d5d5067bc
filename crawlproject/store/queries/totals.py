"""A crawl's URLs, counted by outcome."""

from crawlproject.policy.kinds import Role
from crawlproject.store.database import Database


def by_status(db: Database) -> list[tuple[int | None, bool, int]]:
    """Each status, whether those URLs failed, and their count."""
    return db.execute(
        "SELECT status, state = 'failed', count(*) FROM urls WHERE state IN ('done', 'checked')"
        f" OR (state IN ('redirect', 'failed') AND roles != {Role.GUESS})"
        " GROUP BY 1, 2 ORDER BY 1 NULLS LAST, 2"
    ).fetchall()


def by_media_type(db: Database) -> list[tuple[str | None, int, float]]:
    """Each type that was fetched, with its count and bytes."""
    return db.execute(
        "SELECT media_type, count(*), total(size) FROM urls WHERE state = 'done'"
        " GROUP BY 1 ORDER BY 2 DESC, 1"
    ).fetchall()


def skipped_examples(db: Database, reason: str, maximum: int) -> list[str]:
    query = "SELECT url FROM urls WHERE state = 'skipped' AND reason = ? ORDER BY url LIMIT ?"
    return [url for (url,) in db.execute(query, (reason, maximum))]


def waiting(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM urls WHERE state IN ('queued', 'leased')"))


def no_longer_reached(db: Database) -> list[str]:
    """What an earlier run fetched, and this one found no way to."""
    query = "SELECT url FROM urls WHERE state = 'unreached' AND media_type NOT NULL ORDER BY url"
    return [url for (url,) in db.execute(query)]
