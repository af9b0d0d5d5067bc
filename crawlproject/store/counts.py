"""The figures of a crawl's summary."""

from crawlproject.policy.kinds import Role
from crawlproject.store.database import Database


def failures(db: Database) -> int:
    return int(db.value(f"SELECT count(*) FROM urls WHERE state = 'failed' AND roles != {Role.GUESS}"))


def fetched(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM urls WHERE state = 'done'"))


def nodes(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM nodes"))


def skipped(db: Database) -> dict[str, int]:
    """By reason."""
    return dict(db.execute("SELECT reason, count(*) FROM urls WHERE state = 'skipped' GROUP BY reason"))


def unreachable(db: Database) -> int:
    """URLs that an earlier run fetched, and that nothing leads to now."""
    return int(db.value("SELECT count(*) FROM urls WHERE state = 'unreached' AND media_type NOT NULL"))


def listed(db: Database) -> int:
    return int(db.value(f"SELECT count(*) FROM urls WHERE roles & {Role.LISTED}"))


def orphans(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM nodes WHERE orphan"))
