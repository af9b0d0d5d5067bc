"""Scrapy's HTTP cache, for whole responses only."""

from scrapy import Request
from scrapy.downloadermiddlewares import httpcache
from scrapy.http import Response

from crawlproject.fetch.content import was_read


class HttpCacheMiddleware(httpcache.HttpCacheMiddleware):
    """A 304, a body that went to disk and one that was not read would all be replayed as the content."""

    def _cache_response(self, response: Response, request: Request) -> None:
        exchange = request.meta.get("exchange")
        is_partial = (
            exchange and 200 <= exchange.status < 300 and (exchange.spooled or not was_read(exchange))
        )
        if response.status != 304 and not is_partial:
            super()._cache_response(response, request)

    def _retrieve(self, request: Request) -> Response | None:
        """The cache may have been filled without this care."""
        cached = super()._retrieve(request)
        if cached is None or cached.status == 304:
            return None
        lacks_body = cached.status == 200 and not cached.body and cached.headers.get("Content-Length") != b"0"
        return None if lacks_body else cached
