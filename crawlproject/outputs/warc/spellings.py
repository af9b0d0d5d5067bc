"""`/guide/` and `/guide/index.html` are one page to the crawl. A replay needs each linked spelling."""

from collections.abc import Iterable

from crawlproject.policy import urls
from crawlproject.store import captures
from crawlproject.store.database import Database

_ENDINGS = ("/", "/index.html")
_MAX_REMEMBERED = 50_000


class Spellings:
    """`run_start` is where this run's records begin in the WARC."""

    def __init__(self, db: Database, run_start: int) -> None:
        self._db, self._run_start = db, run_start
        self._noted: set[str] = set()
        self._taken: set[str] = set()

    def note(self, links: Iterable[str]) -> None:
        if new := [url for url in links if url.endswith(_ENDINGS) and url not in self._noted]:
            if len(self._noted) > _MAX_REMEMBERED:
                self._noted.clear()
            self._noted.update(new)
            captures.add_spellings(self._db, [(url, urls.other_spelling(url)) for url in new])

    def take_missing(self) -> list[str]:
        """The linked spellings that this run has fetched only in their other form. Each is given once."""
        missing = [
            it for it in captures.unfetched_spellings(self._db, self._run_start) if it not in self._taken
        ]
        self._taken.update(missing)
        return missing
