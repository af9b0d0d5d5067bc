"""What each page contributed, and how far each run of pages that bring nothing new has come."""

from collections.abc import Iterable
from typing import NamedTuple

from crawlproject.policy import novelty
from crawlproject.policy.kinds import Kind
from crawlproject.policy.traps import ALLOWANCES, Cause
from crawlproject.store.database import Database
from crawlproject.store.refusals import Refusals


class Contribution(NamedTuple):
    first: int | None = None  # the page that began its stale run; None for one that brought something new
    digest: int | None = None
    unlisted: bool = False


class Progress(NamedTuple):
    links: int  # followed since the run's last new page
    steps: int  # from that page


class StaleRuns:
    """A run is named by its first page's shape, so a section that all pages link to is one run."""

    def __init__(self, db: Database, refusals: Refusals) -> None:
        self._db, self._refusals = db, refusals

    def contribution(self, url_id: int | None) -> Contribution | None:
        query = "SELECT first, digest, unlisted FROM contributions WHERE id = ?"
        row = self._db.execute(query, (url_id,)).fetchone()
        return Contribution._make(row) if row else None

    def set_contribution(self, url_id: int, contribution: Contribution) -> None:
        self._db.execute("INSERT OR REPLACE INTO contributions VALUES (?, ?, ?, ?)", (url_id, *contribution))

    def stale_digests(self) -> list[int]:
        """What stale pages showed. A later run knows these, and so does not take the same trap for news."""
        return self._db.column("SELECT digest FROM stale_digests LIMIT ?", novelty.REMEMBERED // 2)

    def add_stale_digests(self, digests: Iterable[int]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO stale_digests VALUES (?)", zip(digests))

    def followed_before(self, page_id: int) -> set[str]:
        query = f"SELECT url FROM refs JOIN urls ON id = dst WHERE src = ? AND kind = {Kind.LINK}"
        return set(self._db.column(query, page_id))

    def progress(self, run: str, cause: Cause, rank: int, *, is_first: bool) -> Progress:
        """`rank` is that of the page whose links are judged."""
        ((links, base),) = self._db.execute(
            "SELECT coalesce(sum(links) FILTER (WHERE cause = ?), 0), max(rank)"
            " FROM stale_runs WHERE run = ?",
            (cause.name, run),
        )
        if base is None or (is_first and rank > base):
            base = rank
        self._db.execute(
            "INSERT INTO stale_runs VALUES (?, ?, 0, ?)"
            " ON CONFLICT (run, cause) DO UPDATE SET rank = excluded.rank",
            (run, cause.name, base),
        )
        return Progress(links, rank - base)

    def spend(self, run: str, cause: Cause, links: int) -> None:
        query = "UPDATE stale_runs SET links = links + ? WHERE run = ? AND cause = ?"
        self._db.execute(query, (links, run, cause.name))

    def end(self, run: str, rank: int) -> None:
        """A page of this rank has brought something new. What the run had refused gets another allowance."""
        self._db.execute("UPDATE stale_runs SET links = 0, rank = max(rank, ?) WHERE run = ?", (rank, run))
        for name in self._db.column("SELECT cause FROM stale_runs WHERE run = ?", run):
            cause = Cause[name]
            self.spend(run, cause, self._refusals.release_run(run, cause, ALLOWANCES[cause].links // 2))

    def add_nofollow(self, url_ids: Iterable[int]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO nofollow VALUES (?)", zip(url_ids))

    def is_nofollow(self, url_id: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM nofollow WHERE id = ?", url_id))

    def defer(self, url_id: int) -> None:
        self._db.execute("UPDATE urls SET deferred = 1 WHERE id = ?", (url_id,))
