"""Scrapy's scheduler, over the SQLite frontier."""

import heapq
import itertools
from functools import cached_property
from typing import Self

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from crawlproject.engine.control import WAKE
from crawlproject.engine.runner import Runner
from crawlproject.spiders.base import SiteSpider
from crawlproject.spiders.rules import frontier_url


class FrontierScheduler(BaseScheduler):
    """Links wait in the frontier. Only requests that a user's own code makes wait here, in memory."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, SiteSpider)
        self._spider, self._fingerprinter = crawler.spider, crawler.request_fingerprinter
        self._own: list[tuple[int, int, Request]] = []
        self._arrivals = itertools.count()
        self._seen: set[bytes] = set()
        self._for_rules: list[str] = []
        crawler.signals.connect(self._idle, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def has_pending_requests(self) -> bool:
        crawl = self._spider.crawl
        return bool(self._own) or (crawl is not None and crawl.dispatcher.is_waiting)

    def enqueue_request(self, request: Request) -> bool:
        if request is WAKE:
            return True
        options = self._spider.options
        url = frontier_url(request.url, request.url, options.query)
        if url and not request.dont_filter and not self._spider.parse_context.config.scope.allows_domain(url):
            return False
        if url and request.callback is None and request.method == "GET" and "attempt" not in request.meta:
            self._for_rules.append(url)  # as in any CrawlSpider, a request without a callback is the rules'
            return True
        if not (request.dont_filter or request.meta.pop("skip_dupefilter_once", False)):
            fingerprint = self._fingerprinter.fingerprint(request)
            if fingerprint in self._seen:
                return False
            self._seen.add(fingerprint)
        heapq.heappush(self._own, (-request.priority, next(self._arrivals), request))
        return True

    def next_request(self) -> Request | None:
        if self._own:
            return heapq.heappop(self._own)[2]
        if crawl := self._spider.crawl:
            with crawl.control.guarded():
                while self._for_rules and crawl.site.start_answered:
                    crawl.recorder.offer_page(self._for_rules.pop())
                while attempt := crawl.next_attempt():
                    request = self._spider.request_for(attempt)
                    if self._runner is None:
                        return request
                    self._runner.start(request)
        return None

    @cached_property
    def _runner(self) -> Runner | None:
        engine = self._spider.crawler.engine
        is_plain = type(engine.downloader) is Downloader and not self._spider.shows_requests
        return Runner(engine) if is_plain else None

    def _idle(self) -> None:
        crawl = self._spider.crawl
        if crawl is None or crawl.complete:
            return
        with crawl.control.guarded():
            if not crawl.find_more():
                return
        crawl.control.wake()
        raise DontCloseSpider
