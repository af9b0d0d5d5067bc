"""The table `link_notes`, and the answers to probes for soft 404s."""

import json
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy import media
from crawlproject.policy.notes import LinkNotes
from crawlproject.policy.soft404 import Probe
from crawlproject.store.database import Database

_CURRENT = "link_notes JOIN urls USING (id) WHERE live"
_PAGES = f"state = 'done' AND media_type IN {tuple(sorted(media.PAGES))}"


class Candidate(NamedTuple):
    """A page that answered 200."""

    id: int
    url: str
    digest: bytes | None
    signature: bytes | None
    title: str
    heading: str
    missing_sign: int


def save(db: Database, url_id: int, notes: LinkNotes) -> None:
    if any(notes):
        db.execute("INSERT OR REPLACE INTO link_notes VALUES (?, ?, ?, ?, ?)", (url_id, *notes))
    else:
        db.execute("DELETE FROM link_notes WHERE id = ?", (url_id,))


def malformed(db: Database) -> Iterator[tuple[str, str, int, str]]:
    """The page, spelling, kind and text of each reference that is no URL."""
    for page, listed in db.execute(
        f"SELECT url, malformed FROM {_CURRENT} AND malformed NOT NULL ORDER BY url"
    ):
        yield from ((page, spelling, kind, text) for spelling, kind, text in json.loads(listed))


def anchors(db: Database) -> Iterator[tuple[str, list[str], dict[str, dict[str, str]]]]:
    """Each page's key and anchors, and by target and fragment the text of its links to anchors."""
    for key, packed in db.execute(f"SELECT key, anchors FROM {_CURRENT} AND anchors NOT NULL"):
        own, wanted = json.loads(zlib.decompress(packed))
        yield key, own, wanted


def urls_by_key(db: Database) -> dict[str, str]:
    return dict(db.execute(f"SELECT key, url FROM {_CURRENT}"))


def candidates(db: Database) -> Iterator[Candidate]:
    rows = db.execute(
        "SELECT id, url, digest, signature, coalesce(title, ''), coalesce(heading, ''),"
        f" coalesce(missing_sign, 0) FROM urls LEFT JOIN link_notes USING (id) WHERE {_PAGES}"
    )
    return map(Candidate._make, rows)


def pages_that_say_missing(db: Database) -> list[str]:
    return db.column(f"SELECT url FROM {_CURRENT} AND missing_sign ORDER BY missing_sign DESC, url")


def urls_with_one_answer(db: Database) -> list[str]:
    """One from each set of pages or redirects that answer alike, the largest sets first."""
    return db.column(
        f"SELECT max(url) FROM urls WHERE signature NOT NULL AND (state = 'redirect' OR {_PAGES})"
        " GROUP BY substr(signature, 9) HAVING count(*) > 1 ORDER BY count(*) DESC, 1"
    )


def probes(db: Database) -> list[Probe]:
    return [Probe(*it) for it in db.get("probes") or ()]
