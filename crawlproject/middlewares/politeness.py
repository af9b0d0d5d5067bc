"""Tells each host's pace how its requests went, and holds a user's own requests to robots.txt."""

import time
from collections.abc import Awaitable

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawlproject.component import Component
from crawlproject.engine.crawl import Crawl
from crawlproject.engine.requests import SLOW_DOWN, retry_after
from crawlproject.fetch.errors import NetworkError
from crawlproject.policy import limits, urls


class PolitenessMiddleware(Component):
    def process_request(self, request: Request) -> Awaitable[None] | None:
        crawl = self.spider.crawl
        if "body_policy" in request.meta or request.meta.get("dont_obey_robotstxt") or crawl is None:
            return None
        return _check_robots(crawl, request)

    def process_response(self, request: Request, response: Response) -> Response:
        crawl, attempt = self.spider.crawl, request.meta.get("attempt")
        if crawl and attempt and attempt.downloading:
            throttle, now = crawl.dispatcher.host(attempt.lease.origin).throttle, time.monotonic()
            if response.status in SLOW_DOWN:
                throttle.refused(
                    attempt.started, now, min(retry_after(response) or 0, limits.RETRY_AFTER_SECONDS)
                )
            else:
                throttle.answered(attempt.started, request.meta.get("download_latency", 0), now)
            attempt.body_bytes = len(response.body)
            crawl.dispatcher.downloaded(attempt)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        crawl, attempt = self.spider.crawl, request.meta.get("attempt")
        if crawl and attempt and attempt.downloading:
            if isinstance(exception, NetworkError):
                crawl.dispatcher.host(attempt.lease.origin).throttle.refused(
                    attempt.started, time.monotonic()
                )
            crawl.dispatcher.downloaded(attempt)


async def _check_robots(crawl: Crawl, request: Request) -> None:
    url = urls.resolve(request.url, request.url)
    robots = await crawl.dispatcher.robots_of(urls.origin_of(urls.bare(url))) if url else None
    if robots and (robots.failure or not robots.allows(request.url)):
        raise IgnoreRequest(robots.failure or "robots.txt forbids it")
