"""The index of the crawl's WARC file."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from crawlproject.policy.urls import identity
from crawlproject.store.database import Database


class Payload(StrEnum):
    WHOLE = "whole"
    TRUNCATED = "truncated"
    REVISIT = "revisit"  # an earlier record holds it


class Capture(NamedTuple):
    """A response or revisit record."""

    position: int
    length: int
    url: str
    date: str
    record_id: str
    payload: str
    status: int | None  # None for the revisit that stands for a 304
    media_type: str
    digest: str
    etag: str
    modified: str


class Extent(NamedTuple):
    """The part of a file that the index covers."""

    path: str  # from the database's folder
    size: int
    ending: str  # a digest of the last bytes, which tells this file from any other
    run: int
    run_start: int  # where that run's records begin


def extent(db: Database) -> Extent | None:
    stored = db.get("warc")
    return Extent(*stored) if stored else None


def set_extent(db: Database, covered: Extent) -> None:
    db.set(warc=covered)


def add(db: Database, captures: Iterable[Capture]) -> None:
    db.executemany("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", captures)


def clear(db: Database) -> None:
    db.execute("DELETE FROM captures")


def everything(db: Database) -> Iterator[Capture]:
    return map(Capture._make, db.execute("SELECT * FROM captures ORDER BY position"))


def original(db: Database, url: str, etag: str = "", modified: str = "") -> Capture | None:
    """The record that holds the payload of a URL's last 200, or of the last that had these validators."""
    row = db.execute(
        f"SELECT * FROM captures WHERE url = ?1 AND payload = '{Payload.WHOLE}' AND status = 200 AND digest ="
        f" (SELECT digest FROM captures WHERE url = ?1 AND payload != '{Payload.TRUNCATED}' AND status = 200"
        "  AND ?2 IN ('', etag) AND ?3 IN ('', modified) ORDER BY position DESC)",
        (url, etag, modified),
    ).fetchone()
    return Capture._make(row) if row else None


def missing(db: Database, since: int) -> list[int]:
    """The URLs that have had their response in this run, and have no record from this position on."""
    recorded = set(map(identity, db.column("SELECT url FROM captures WHERE position >= ?", since)))
    query = "SELECT id, url FROM urls WHERE state IN ('done', 'redirect', 'failed') AND status NOT NULL"
    return [url_id for url_id, url in db.execute(query) if identity(url) not in recorded]


def add_spellings(db: Database, pairs: Iterable[tuple[str, str | None]]) -> None:
    db.executemany("INSERT OR IGNORE INTO linked_spellings VALUES (?, ?)", pairs)


def unfetched_spellings(db: Database, since: int) -> list[str]:
    recorded = "EXISTS (SELECT 1 FROM captures WHERE url = linked.{} AND position >= ?1 {})"
    return db.column(
        f"SELECT url FROM linked_spellings AS linked WHERE NOT {recorded.format('url', '')}"
        f" AND {recorded.format('other', 'AND coalesce(status, 200) = 200')}",
        since,
    )
