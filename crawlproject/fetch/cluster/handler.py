"""The download handler that has workers do the fetching."""

import asyncio

from scrapy import Request
from scrapy.crawler import Crawler

from crawlproject.engine.crawl import describe
from crawlproject.fetch.cluster.extension import Cluster
from crawlproject.fetch.cluster.messages import Fetched, Job, Outcome, Page, Undone
from crawlproject.fetch.errors import FetchError, UnreachableError
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.fetch.handler import HttpHandler
from crawlproject.policy import names, urls
from crawlproject.policy.kinds import Role

_REPEATABLE = frozenset({"GET", "HEAD"})
_WORKERS_TRIED = 3


class ClusterHandler(HttpHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        cluster, settings = crawler.get_extension(Cluster), crawler.settings
        assert cluster
        self._cluster, self._site_spider = cluster, cluster.spider
        self._needs_bodies = bool(
            cluster.spider.needs_bodies
            or settings.getbool("HTTPCACHE_ENABLED")
            or settings["DOWNLOADER_MIDDLEWARES"]
            or settings["SPIDER_MIDDLEWARES"]
        )

    async def fetch(self, request: Request, ask: HttpRequest) -> Exchange:
        request.meta.pop("parsed_ahead", None)
        slot = request.meta.get("download_slot") or urls.host_of(ask.url)
        delay = self._delay(request, slot)
        if not delay:
            return await self._fetch_anywhere(request, ask, 0)
        # Requests that leave here a delay apart may start together, so each waits for the last one's end.
        turn = self._cluster.turns.setdefault(slot, asyncio.Lock())
        await turn.acquire()
        try:
            return await self._fetch_anywhere(request, ask, delay)
        finally:
            asyncio.get_running_loop().call_later(delay, turn.release)

    async def _fetch_anywhere(self, request: Request, ask: HttpRequest, delay: float) -> Exchange:
        job = Job(ask, self._page(request), paced=delay > 0)
        outcome = None
        for _ in range(_WORKERS_TRIED if ask.method in _REPEATABLE else 0):
            outcome = await self._on_cluster(job)
            if isinstance(outcome, Fetched):
                return self._deliver(request, outcome)
            if isinstance(outcome, UnreachableError):
                break  # it may be the worker that is cut off from the web
            if isinstance(outcome, FetchError):
                raise outcome
            await asyncio.sleep(delay)
            if outcome is Undone.TOO_LARGE:
                break
        answer = await super().fetch(request, ask)
        self.crawler.stats.inc_value("cluster/fetched_by_coordinator")
        if isinstance(outcome, UnreachableError) and not self._cluster.stood_in:
            self._cluster.stood_in = True
            self._site_spider.console.say(
                f"A worker cannot reach {urls.authority_of(ask.url)} ({outcome});"
                " the coordinator fetches what workers cannot."
            )
        return answer

    async def _on_cluster(self, job: Job) -> Outcome:
        try:
            return await self._cluster.batches.run(job)
        except Exception as error:
            # A crawl that is stopping records no failures, so the URL waits for the next run.
            crawl = self._site_spider.crawl
            if crawl and not crawl.stopping:
                crawl.stop(describe(error, crawl.options))
            raise FetchError(str(error)) from None

    def _deliver(self, request: Request, fetched: Fetched) -> Exchange:
        stats = self.crawler.stats
        stats.inc_value("cluster/fetched_by_workers")
        stats.inc_value("cluster/body_bytes_returned", len(fetched.answer.body))
        if fetched.parsed_ahead:
            request.meta.update(
                parsed_ahead=fetched.parsed_ahead, read_from=(request.url, fetched.answer.body)
            )
        return fetched.answer

    def _delay(self, request: Request, slot_name: str) -> float:
        """The longer of Scrapy's, from the user's settings, and the frontier's, from robots.txt."""
        slot = self.crawler.engine.downloader.slots.get(slot_name)
        crawl, attempt = self._site_spider.crawl, request.meta.get("attempt")
        asked = crawl.dispatcher.host(attempt.lease.origin).throttle.delay if crawl and attempt else 0
        return max(slot.delay if slot else 0, asked)

    def _page(self, request: Request) -> Page | None:
        crawl, attempt = self._site_spider.crawl, request.meta.get("attempt")
        if not (crawl and attempt):
            return None
        lease, key, kept_names = attempt.lease, None, {}
        if crawl.tree and lease.roles != Role.SITEMAP:
            key = urls.identity(lease.url)
            if lease.media_type:
                wanted = names.file_name(key, lease.media_type, crawl.config.scope.site)
                kept_names[wanted] = crawl.tree.path_of(lease.id, wanted) or wanted
        return Page(request.url, key, kept_names, bool(lease.roles & Role.SITEMAP), self._needs_bodies)
