"""Tells a fault of one URL from a fault of the whole site, by asking for a page that is known to be good."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING, NamedTuple

from scrapy.exceptions import DownloadCancelledError, IgnoreRequest

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.requests import cause_of, conditions, header, status_text
from crawlproject.engine.throttle import FIRST_CONNECTIONS
from crawlproject.errors import LimitError
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.parse import jobs
from crawlproject.parse.parser import Document
from crawlproject.policy import media, urls, walls

if TYPE_CHECKING:
    from crawlproject.engine.crawl import Crawl

# So many URLs in a row must fail, on one host or on all, before more than they are in doubt.
_STREAK_ON_HOST = FIRST_CONNECTIONS  # a silent host is asked for no more until these are given up
_STREAK_ANYWHERE = 20
_ALIKE_IN_A_ROW = 8
_MOST_RECOVERIES = 3  # with no good answer between them


class _Witness(NamedTuple):
    url: str
    wall: bytes | None
    etag: str | None
    modified: str | None


class OutageMonitor:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        self._patience = crawl.crawler.settings.getfloat("OUTAGE_PATIENCE")
        self._failing: dict[str, dict[str, float]] = {}  # by origin and URL: when it first failed
        self._read_timeout = crawl.crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._probe: asyncio.Task[bool] | None = None
        self._recoveries = 0
        self._last_alike: tuple[bytes | None, int] = None, 0
        self.walls: set[bytes] = set()
        self._verdicts: dict[bytes, asyncio.Task[bool]] = {}

    def is_home(self, url: str) -> bool:
        return urls.site_of(url) == self._crawl.config.scope.site

    def answered(self, origin: str) -> None:
        self._recoveries = 0
        if self._failing:
            self._failing.pop(origin, None)
            self._failing.pop("", None)

    def failed(self, origin: str, url: str) -> None:
        for place in (origin, ""):
            self._failing.setdefault(place, {}).setdefault(url, time.monotonic())

    def is_failing(self, origin: str) -> bool:
        return len(self._failing.get(origin, ())) >= _STREAK_ON_HOST

    def is_dead(self, origin: str) -> bool:
        """It has failed for as long as one URL's retries could take, so its other URLs get none."""
        patience = self._read_timeout * self._crawl.asker.retries
        return self.is_failing(origin) and time.monotonic() - min(self._failing[origin].values()) >= patience

    async def was_outage(self, origin: str, url: str, *, unreachable: bool) -> bool:
        """A URL has used up its retries. True if the start's site was down too, so that it gets new ones."""
        self.failed(origin, url)
        if not self._crawl.start_answered:
            return False
        at_home = origin == urls.origin_of(self._crawl.config.scope.home) and (
            unreachable or self.is_failing(origin)
        )
        if not at_home and len(self._failing[""]) < _STREAK_ANYWHERE:
            return False
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._wait_out_outage())
        return await self._probe

    async def _wait_out_outage(self) -> bool:
        crawl = self._crawl
        home = crawl.config.scope.home
        throttle = crawl.dispatcher.host(urls.origin_of(home)).throttle
        deadline, wait = time.monotonic() + self._patience, 0.5
        first = cause = await self._trouble_with(home)
        while cause and not crawl.stopping and time.monotonic() < deadline:
            until = max(min(time.monotonic() + wait, deadline), throttle.not_before)
            throttle.pause(until)
            while time.monotonic() < until and not crawl.stopping:
                await asyncio.sleep(0.05)
            cause, wait = await self._trouble_with(home), min(wait * 2, 60)
        self._recoveries += bool(first)
        if cause or self._recoveries > _MOST_RECOVERIES:
            crawl.stop(f"{urls.authority_of(home)} has stopped answering ({cause or first})")
        elif first:
            crawl.dispatcher.forget_failures()
            crawl.recorder.retry_failures()
        # If the start's site was well all along, other hosts' failures are their own and still count.
        for origin in list(self._failing) if first else (urls.origin_of(home), ""):
            self._failing.pop(origin, None)
        return bool(first)

    async def _trouble_with(self, url: str) -> str | None:
        try:
            response = await self._crawl.asker.get(url, BodyPolicy.NOTHING)
        except Exception as error:
            return cause_of(error)
        return status_text(response.status) if response.status >= 500 or response.status == 429 else None

    async def is_wall(self, attempt: Attempt) -> bool:
        """Whether this answer is a bot check that stands in for every page of the site."""
        wall = attempt.parsed.page.wall
        if not self.is_home(attempt.lease.url):
            return False
        mark = wall.fingerprint if wall else None
        self._last_alike = mark, self._last_alike[1] + 1 if mark == self._last_alike[0] else 1
        if wall is None:
            return False
        if wall.fingerprint not in self._verdicts:
            replaces_a_copy = attempt.lease.media_type is not None and attempt.lease.wall != wall.fingerprint
            if not (wall.worded or replaces_a_copy or self._last_alike[1] >= _ALIKE_IN_A_ROW):
                return False
            self._verdicts[wall.fingerprint] = asyncio.create_task(self._ask_witness(attempt, wall))
        if await self._verdicts[wall.fingerprint]:
            self.walls.add(wall.fingerprint)
        return wall.fingerprint in self.walls

    async def _ask_witness(self, attempt: Attempt, wall: walls.Wall) -> bool:
        crawl = self._crawl
        row = crawl.db.execute(
            "SELECT url, wall, etag, modified FROM urls WHERE origin = ? AND id != ? AND wall IS NOT ?"
            " AND media_type = 'text/html' AND state != 'failed' ORDER BY id LIMIT 1",
            (attempt.lease.origin, attempt.lease.id, wall.fingerprint),
        ).fetchone()
        if row is None:
            return wall.worded
        witness = _Witness(*row)
        try:
            response = await crawl.asker.get(
                witness.url, BodyPolicy.PAGES, conditions(witness.etag, witness.modified)
            )
            if response.status == 304 or not response.body or len(response.body) > walls.MOST_BYTES:
                return False
            document = Document(response.url, response.body, header(response, "Content-Type"), media.HTML)
            parsed, _ = await crawl.pool.run(jobs.parse, document, len(document.body))
        except (FetchError, LimitError, IgnoreRequest, DownloadCancelledError):
            return wall.worded
        now = parsed.page.wall
        if now is None or now.fingerprint == witness.wall:
            return False
        return now.fingerprint == wall.fingerprint or (now.worded and wall.worded)
