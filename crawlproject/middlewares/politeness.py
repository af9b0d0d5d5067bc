"""Tells each host's pace how its requests went, and holds a user's own requests to robots.txt."""

import time
from collections.abc import Awaitable

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawlproject.component import Component
from crawlproject.core import limits, urls
from crawlproject.net.messages import NetworkError
from crawlproject.session.asking import SLOW_DOWN, retry_after
from crawlproject.session.crawl import Crawl


class PolitenessMiddleware(Component):
    def process_request(self, request: Request) -> Awaitable[None] | None:
        crawl = self.spider.crawl
        if "want" in request.meta or request.meta.get("dont_obey_robotstxt") or crawl is None:
            return None
        return _check_robots(crawl, request)

    def process_response(self, request: Request, response: Response) -> Response:
        crawl, visit = self.spider.crawl, request.meta.get("visit")
        if crawl and visit and visit.downloading:
            pace, now = crawl.dispatcher.host(visit.lease.origin).pace, time.monotonic()
            if response.status in SLOW_DOWN:
                pace.refused(visit.started, now, min(retry_after(response) or 0, limits.RETRY_AFTER_SECONDS))
            else:
                pace.answered(visit.started, request.meta.get("download_latency", 0), now)
            visit.body_bytes = len(response.body)
            crawl.dispatcher.downloaded(visit)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        crawl, visit = self.spider.crawl, request.meta.get("visit")
        if crawl and visit and visit.downloading:
            if isinstance(exception, NetworkError):
                crawl.dispatcher.host(visit.lease.origin).pace.refused(visit.started, time.monotonic())
            crawl.dispatcher.downloaded(visit)


async def _check_robots(crawl: Crawl, request: Request) -> None:
    url = urls.resolve(request.url, request.url)
    robots = await crawl.dispatcher.robots_of(urls.origin_of(urls.bare(url))) if url else None
    if robots and (robots.failure or not robots.allows(request.url)):
        raise IgnoreRequest(robots.failure or "robots.txt forbids it")
