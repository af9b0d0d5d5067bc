"""The hosts of a site's assets, and what pages link to outside the scope."""

from crawlproject.policy.kinds import Role, Skip
from crawlproject.store.database import Database


def asset_origins(db: Database) -> list[str]:
    return db.column(f"SELECT DISTINCT origin FROM urls WHERE state = 'done' AND roles & {Role.ASSET}")


def left_outside(db: Database) -> list[tuple[int, str, str]]:
    """The id, URL and origin of each."""
    return db.execute(
        "SELECT id, url, origin FROM urls WHERE state IN ('skipped', 'checked') AND reason IN (?, ?)"
        f" AND roles & {Role.PAGE | Role.GUESS}",
        (Skip.SCOPE, Skip.UNFOLLOWED),
    ).fetchall()
