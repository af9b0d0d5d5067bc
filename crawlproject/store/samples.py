"""Patterns of URLs that are judged by their first samples, and skipped if all of those are marked."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from crawlproject.policy.shapes import shape_of
from crawlproject.policy.traps import Cause, Family, is_spot_check, samples_speak_for
from crawlproject.store.database import Database
from crawlproject.store.refusals import Refusals

_CACHED = 20_000
_MOST_SAMPLES = 64


@dataclass(slots=True)
class _Record:
    cleared: bool = False  # a sample was a real page, so nothing is skipped
    marked: int = 0
    doubted: bool = False  # a sample that the site marks has brought something new all the same
    skipped: int = 0
    first: int | None = None  # the first marked sample, and its digest
    digest: int | None = None
    urls: list[str] = field(default_factory=list)  # of the marked samples


class Samples:
    def __init__(self, db: Database, refusals: Refusals) -> None:
        self._db, self._refusals = db, refusals
        self._records: dict[Family, _Record] = {}
        self._in_flight: dict[Family, dict[int, str]] = {}

    def forget_sessions(self) -> None:
        """An update meets new session ids, and must fetch each page under one of them."""
        self._db.execute("DELETE FROM samples WHERE cause = ?", (Cause.SESSION.name,))

    def admits(self, url_id: int, url: str, families: Sequence[Family], *, is_known: bool) -> bool:
        """Whether to fetch a URL. One that `is_known` from an earlier run always is."""
        undecided = [(it, record) for it in families if not (record := self._record(it)).cleared]
        for family, record in () if is_known else undecided:
            in_flight = self._in_flight.get(family, {})
            if not record.marked or url_id in in_flight:
                continue
            if not samples_speak_for(url, family, [*record.urls, *in_flight.values()][:_MOST_SAMPLES]):
                continue
            if not self._refusals.has(url_id):
                record.skipped += 1
                self._save(family, record)
                if is_spot_check(record.skipped):
                    break
            self._refusals.add_for_samples(url_id, family.pattern, family.cause)
            return False
        for family, _ in undecided:
            self._in_flight.setdefault(family, {})[url_id] = url
        return True

    def is_clean(self, url: str) -> bool:
        """Whether a URL's shape has given real pages and no marked ones."""
        record = self._record(Family(shape_of(url), Cause.MARKED))
        return record.cleared and not record.marked

    def first_digest(self, family: Family) -> int | None:
        return self._record(family).digest

    def mark(self, family: Family, url_id: int, url: str, digest: int | None) -> None:
        record = self._record(family)
        self._land(family, url_id)
        if url in record.urls or (record.marked and record.cleared):
            return
        if not record.marked:
            record.first, record.digest = url_id, digest
        record.marked += 1
        record.urls = [*record.urls, url][:_MOST_SAMPLES]
        self._save(family, record)

    def clear(self, family: Family, url_id: int) -> None:
        record = self._record(family)
        self._land(family, url_id)
        if not record.cleared:
            record.cleared = True
            self._save(family, record)
            self._refusals.release_pattern(family.pattern, with_links=not record.marked)

    def doubt(self, family: Family, url_id: int) -> None:
        """The first login form or sorted list has new words too, so only a second such page clears."""
        record = self._record(family)
        if record.doubted:
            self.clear(family, url_id)
        else:
            record.doubted = True
            self._save(family, record)
            self.discard(family, url_id)

    def discard(self, family: Family, url_id: int) -> None:
        """A failure or a redirect tells nothing, so another URL takes its place."""
        if self._land(family, url_id) and self._record(family).marked:
            self._refusals.release_pattern(family.pattern, 1)

    def start_again(self, family: Family) -> None:
        """A marked sample has led to something new, so others may."""
        record = self._record(family)
        if not record.cleared:
            record.urls = []
            self._save(family, record)
            self._refusals.release_pattern(family.pattern, family.samples)

    def _land(self, family: Family, url_id: int) -> bool:
        in_flight = self._in_flight.get(family, {})
        was_in_flight = in_flight.pop(url_id, None) is not None
        if not in_flight:
            self._in_flight.pop(family, None)
        return was_in_flight

    def _record(self, family: Family) -> _Record:
        record = self._records.get(family)
        if record is None:
            row = self._db.execute(
                "SELECT cleared, marked, doubted, skipped, first, digest, urls FROM samples"
                " WHERE pattern = ? AND cause = ?",
                (family.pattern, family.cause.name),
            ).fetchone()
            if len(self._records) >= _CACHED:
                self._records.clear()
            record = self._records[family] = _Record(*row[:-1]) if row else _Record()
            record.urls = json.loads(row[-1]) if row else []
        return record

    def _save(self, family: Family, record: _Record) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(family.pattern, family.cause.name, record.cleared, record.marked, record.doubted),
                *(record.skipped, record.first, record.digest, json.dumps(record.urls)),
            ),
        )
