"""Scrapy's scheduler, over the SQLite frontier."""

from collections import deque
from typing import Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from crawlproject.engine.crawl import WAKE
from crawlproject.spiders.base import SiteSpider


class FrontierScheduler(BaseScheduler):
    """Links wait in the frontier. Only requests that a user's own code makes wait here, in memory."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        assert isinstance(crawler.spider, SiteSpider)
        self._spider, self._fingerprinter = crawler.spider, crawler.request_fingerprinter
        self._own: deque[Request] = deque()
        self._seen: set[bytes] = set()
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
        if not (request.dont_filter or request.meta.pop("skip_dupefilter_once", False)):
            fingerprint = self._fingerprinter.fingerprint(request)
            if fingerprint in self._seen:
                return False
            self._seen.add(fingerprint)
        self._own.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._own:
            return self._own.popleft()
        if crawl := self._spider.crawl:
            with crawl.guarded():
                if attempt := crawl.dispatcher.next_attempt():
                    return self._spider.request_for(attempt)
        return None

    def _idle(self) -> None:
        crawl = self._spider.crawl
        if crawl is None or crawl.complete:
            return
        with crawl.guarded():
            if not crawl.find_more():
                return
        crawl.wake()
        raise DontCloseSpider
