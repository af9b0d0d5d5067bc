"""Hands a page's link requests to the frontier, once every other spider middleware has had its say."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from crawlproject.component import Component
from crawlproject.spiders.rules import take_link


class LinksMiddleware(Component):
    async def process_spider_output(
        self, response: Response | None, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        query = self.spider.options.query
        async for output in result:
            if take_link(output, query) is None:
                yield output
