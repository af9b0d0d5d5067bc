"""What the commands that read a crawl ask of its store. Nothing here writes."""

from crawlproject.store.database import Database


def hold_snapshot(db: Database) -> None:
    db.execute("BEGIN")


def release_snapshot(db: Database) -> None:
    db.execute("COMMIT")
