"""Tells the crawl of each finished download, and holds a user's own requests to robots.txt."""

from collections.abc import Awaitable

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawlproject.component import Component
from crawlproject.engine.dispatcher import Dispatcher
from crawlproject.policy import urls


class PolitenessMiddleware(Component):
    def process_request(self, request: Request) -> Awaitable[None] | None:
        crawl = self.spider.crawl
        if "body_policy" in request.meta or request.meta.get("dont_obey_robotstxt") or crawl is None:
            return None
        return _check_robots(crawl.dispatcher, request)

    def process_response(self, request: Request, response: Response) -> Response:
        if crawl := self.spider.crawl:
            if crawl.on_exchange and (exchange := request.meta.get("exchange")):
                with crawl.control.guarded():
                    for listener in crawl.on_exchange:
                        listener(exchange)
            if attempt := request.meta.get("attempt"):
                crawl.dispatcher.downloaded(attempt, crawl.requester.exchange_of(response, request))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        for listener in self.spider.crawl.on_failure if self.spider.crawl else ():
            listener(request, exception)
        if self.spider.crawl and (attempt := request.meta.get("attempt")):
            self.spider.crawl.dispatcher.downloaded(attempt, exception)


async def _check_robots(dispatcher: Dispatcher, request: Request) -> None:
    url = urls.resolve(request.url, request.url)
    robots = await dispatcher.robots_of(urls.origin_of(urls.bare(url))) if url else None
    if robots and (robots.failure or not robots.allows(request.url)):
        raise IgnoreRequest(robots.failure or "robots.txt forbids it")
