"""Gives the frontier a response that was fetched ahead of it for rendering, so that none comes twice."""

from collections.abc import Awaitable

from scrapy import Request
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes

from crawlproject.component import Component
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.crawl import Crawl


class HandoverMiddleware(Component):
    def process_request(self, request: Request) -> Awaitable[Response | None] | None:
        crawl, attempt = self.spider.crawl, request.meta.get("attempt")
        if crawl and attempt and crawl.downloads.has(request.url):
            return _hand_over(crawl, attempt, request)
        return None


async def _hand_over(crawl: Crawl, attempt: Attempt, request: Request) -> Response | None:
    conditional = "If-None-Match" in request.headers or "If-Modified-Since" in request.headers
    exchange = await crawl.downloads.claim(request.url, as_page=attempt.lease.page, conditional=conditional)
    if exchange is None:
        return None
    # The host's throttle has already learnt from this response.
    crawl.dispatcher.downloaded(attempt, None)
    headers = Headers(exchange.headers)
    response_class = responsetypes.from_content_type(exchange.content_type)
    return response_class(request.url, exchange.status, headers, exchange.body)
