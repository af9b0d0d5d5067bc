"""Hands a page's link requests to the frontier, once every other spider middleware has had its say."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request
from scrapy.http import Response

from crawlproject.component import Component
from crawlproject.spiders.rules import frontier_url

_PLAIN_META = {"verbatim_url", "rule", "link_text"}


class LinksMiddleware(Component):
    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        async for output in result:
            if isinstance(output, Request) and "link_of" in output.meta and self.spider.crawl:
                self._take(output)
            else:
                yield output

    def _take(self, request: Request) -> None:
        attempt, rule = request.meta.pop("link_of")
        url: str | None = request.url
        if url not in attempt.parsed.links:
            url = frontier_url(request.url, attempt.url, self.spider.options.query)
        if url is None:
            return
        attempt.followed[url] = rule
        if request.headers or request.cookies or request.cb_kwargs or request.meta.keys() - _PLAIN_META:
            attempt.requests[url] = request
