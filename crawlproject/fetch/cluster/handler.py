"""The download handler that has workers do the fetching."""

import asyncio

from scrapy import Request
from scrapy.crawler import Crawler

from crawlproject.fetch.cluster.extension import Cluster
from crawlproject.fetch.cluster.messages import Fetched, Job, Undone
from crawlproject.fetch.errors import FetchError, UnreachableError
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.fetch.handler import HttpHandler
from crawlproject.policy import urls

_REPEATABLE = frozenset({"GET", "HEAD"})
_WORKERS_TRIED = 3


class ClusterHandler(HttpHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        cluster, settings = crawler.get_extension(Cluster), crawler.settings
        assert cluster
        self._cluster = cluster
        self._needs_bodies = bool(
            cluster.spider.needs_bodies
            or settings.getbool("HTTPCACHE_ENABLED")
            or settings["DOWNLOADER_MIDDLEWARES"]
            or settings["SPIDER_MIDDLEWARES"]
        )

    async def fetch(self, request: Request, outgoing: HttpRequest) -> Exchange:
        request.meta.pop("content", None)
        slot = request.meta.get("download_slot") or urls.host_of(outgoing.url)
        delay = self._delay(request, slot)
        if not delay:
            return await self._fetch_anywhere(request, outgoing, 0)
        # Requests that leave here a delay apart may start together, so each waits for the last one's end.
        turn = self._cluster.turns.setdefault(slot, asyncio.Lock())
        await turn.acquire()
        try:
            return await self._fetch_anywhere(request, outgoing, delay)
        finally:
            asyncio.get_running_loop().call_later(delay, turn.release)

    async def _fetch_anywhere(self, request: Request, outgoing: HttpRequest, delay: float) -> Exchange:
        job = Job(outgoing, request.meta.get("purpose"), self._needs_bodies, paced=delay > 0)
        outcome = None
        for _ in range(_WORKERS_TRIED if outgoing.method in _REPEATABLE else 0):
            outcome = await self._cluster.batches.run(job)
            if isinstance(outcome, Fetched):
                return self._deliver(request, outcome)
            if isinstance(outcome, UnreachableError):
                break  # it may be the worker that is cut off from the web
            if isinstance(outcome, FetchError):
                raise outcome
            await asyncio.sleep(delay)
            if outcome is Undone.TOO_LARGE:
                break
        exchange = await super().fetch(request, outgoing)
        self.crawler.stats.inc_value("cluster/fetched_by_coordinator")
        if isinstance(outcome, UnreachableError) and not self._cluster.stood_in:
            self._cluster.stood_in = True
            self._cluster.spider.console.say(
                f"A worker cannot reach {urls.authority_of(outgoing.url)} ({outcome});"
                " the coordinator fetches what workers cannot."
            )
        return exchange

    def _deliver(self, request: Request, fetched: Fetched) -> Exchange:
        stats = self.crawler.stats
        stats.inc_value("cluster/fetched_by_workers")
        stats.inc_value("cluster/body_bytes_returned", len(fetched.exchange.body))
        request.meta["content"] = fetched.content
        return fetched.exchange

    def _delay(self, request: Request, slot_name: str) -> float:
        """The longer of Scrapy's, from the user's settings, and the frontier's, from robots.txt."""
        slot = self.crawler.engine.downloader.slots.get(slot_name)
        return max(slot.delay if slot else 0.0, float(request.meta.get("host_delay", 0)))
