"""Counts pages that look alike, and so finds traps."""

from collections.abc import Iterable

from crawlproject.policy.traps import Likeness
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier


def trapped_links(db: Database, frontier: Frontier, url_id: int, likenesses: Iterable[Likeness]) -> set[str]:
    """Count a page's likenesses, and return those of its links that only lead further into a trap."""
    trapped: set[str] = set()
    entry = None
    for likeness in likenesses:
        entry = entry or frontier.entry(url_id)
        measure = likeness.measure(entry.url, entry.discovery.rank)
        row = db.execute(
            "SELECT count, nearest, first, url FROM likenesses JOIN urls ON id = first WHERE fingerprint = ?",
            (likeness.fingerprint,),
        ).fetchone()
        count, nearest, first, first_url = row or (0, measure, url_id, entry.url)
        if measure < nearest:
            nearest, first, first_url = measure, url_id, entry.url
        db.execute(
            "INSERT OR REPLACE INTO likenesses VALUES (?, ?, ?, ?)",
            (likeness.fingerprint, count + 1, nearest, first),
        )
        if not likeness.springs(entry.url, count + 1, measure - nearest, first_url):
            continue
        if likeness.bans_pattern:
            frontier.banned[likeness.pattern] = first
            db.execute("INSERT OR REPLACE INTO traps VALUES (?, ?)", (likeness.pattern, first))
        else:
            db.execute("INSERT OR IGNORE INTO traps VALUES (?, NULL)", (likeness.pattern,))
        trapped.update(likeness.suspects)
    return trapped
