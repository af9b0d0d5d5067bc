"""Requests URLs that cannot exist, to learn whether the site answers them with a page (a soft 404)."""

import asyncio
from collections.abc import Awaitable, Callable

from scrapy.exceptions import DownloadCancelledError, IgnoreRequest

from crawlproject.engine.requests import Requester
from crawlproject.engine.robots import Robots
from crawlproject.engine.site import Site
from crawlproject.errors import LimitError
from crawlproject.fetch.content import Purpose, content_of
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.parse.pool import Pool
from crawlproject.policy import limits, media, urls
from crawlproject.policy.soft404 import Probe, probe_beside
from crawlproject.store import notes
from crawlproject.store.database import Database

_MAX_PROBES = 10


class Prober:
    def __init__(
        self,
        db: Database,
        site: Site,
        requester: Requester,
        pool: Pool,
        robots_of: Callable[[str], Awaitable[Robots | None]],
    ) -> None:
        self._db, self._site, self._requester, self._pool = db, site, requester, pool
        self._robots_of = robots_of
        self._task: asyncio.Task[None] | None = None

    def pending(self) -> asyncio.Task[None] | None:
        """The frontier is empty. Returns the task that probes, until that is done."""
        if self._task is None and (probe_urls := self._wanted()):
            self._task = asyncio.create_task(self._run(probe_urls))
        return None if self._task is None or self._task.done() else self._task

    def _wanted(self) -> list[str]:
        """Outside a link check, a site is probed only if one of its pages speaks of being missing."""
        self._db.set(probes=[])
        suspects = notes.pages_that_say_missing(self._db)
        if self._site.config.check_links:
            suspects = [self._site.home, *suspects, *notes.urls_with_one_answer(self._db)]
        return list(dict.fromkeys(probe_beside(it) for it in suspects if self._site.is_home(it)))[
            :_MAX_PROBES
        ]

    async def _run(self, probe_urls: list[str]) -> None:
        found = [await self._probe(url) for url in probe_urls]
        self._db.set(probes=[it for it in found if it])

    async def _probe(self, url: str) -> Probe | None:
        try:
            for _ in range(limits.REDIRECTS):
                if not await self._may_request(url):
                    return None
                exchange = await self._requester.get(url, BodyPolicy.PAGES, redirects=0)
                if exchange.location is None:
                    break
                url = urls.bare(exchange.location)
            if exchange.status != 200 or exchange.media_type not in media.PAGES:
                return None
            content = await content_of(exchange, Purpose(), self._pool)
        except FetchError, LimitError, IgnoreRequest, DownloadCancelledError:
            return None  # the site does not answer such a URL with a page, which is all that was asked
        page, url = content.parsed.page, self._site.config.query.clean(url)
        digest, signature = ((it or b"").hex() for it in (content.digest, page.signature))
        return Probe(
            url, digest, signature, page.title, page.heading, page.text_length, page.notes.missing_sign
        )

    async def _may_request(self, url: str) -> bool:
        if not self._site.is_home(url) or self._site.config.scope.denies(url):
            return False
        robots = await self._robots_of(urls.origin_of(url))
        return robots is None or (not robots.failure and robots.allows(url))
