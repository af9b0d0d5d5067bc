"""Between Scrapy's requests and responses and the crawl's exchanges."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import SETTINGS_PRIORITIES
from scrapy.spidermiddlewares.referer import RefererMiddleware

from crawlproject.fetch.connections import MAX_STREAMS
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import BodyPolicy, Exchange, HttpRequest
from crawlproject.policy import limits, urls
from crawlproject.policy.statuses import status_name

_LONGEST_REFERRER = 4096  # Referrer Policy, section 8.3
# Requests that wait in the client for a stream. They bridge the time that the crawl takes to react.
_SPARE_REQUESTS = 48
_SLOT = {"concurrency": MAX_STREAMS + _SPARE_REQUESTS}


def status_text(status: int) -> str:
    return f"HTTP {status_name(status)}"


def cause_of(error: BaseException) -> str:
    if isinstance(error, IgnoreRequest):
        return f"a middleware ignored it{f': {error}' if str(error) else ''}"
    return str(error) if isinstance(error, FetchError) else f"{type(error).__name__}: {error}"


def conditions(etag: str | None, modified: str | None) -> dict[str, str]:
    return {
        name: value for name, value in (("If-None-Match", etag), ("If-Modified-Since", modified)) if value
    }


class Requester:
    """Makes the crawl's own requests. They pass Scrapy's downloader middlewares like any other."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        settings = crawler.settings
        self._responses_may_change = bool(
            settings["DOWNLOADER_MIDDLEWARES"] or settings.getbool("HTTPCACHE_ENABLED")
        )
        # Our own limits hold for each origin. A user's limit holds for the whole host name, as in Scrapy.
        limits_set = (
            settings.getpriority(it) or 0 for it in ("CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_DELAY")
        )
        self._slot_by_origin = (
            max(limits_set) < SETTINGS_PRIORITIES["project"] and not settings["DOWNLOAD_SLOTS"]
        )
        self.max_streams = MAX_STREAMS if self._slot_by_origin else 0  # on HTTP/2; 0 means as on HTTP/1
        # A cluster has many clients, and a user's middleware would see requests that were never sent.
        has_one_client = not (settings["DASK_SCHEDULER"] or self._responses_may_change)
        self.spare_requests = _SPARE_REQUESTS if self.max_streams and has_one_client else 0
        self._referrer_policy: Callable[[str, str], str | None] | None = None
        if settings.getbool("REFERER_ENABLED"):
            self._referrer_policy = lru_cache(1024)(RefererMiddleware(settings).default_policy().referrer)

    def exchange_of(self, response: Response, request: Request | None = None) -> Exchange:
        """The handler's record, with what a middleware or the HTTP cache has made of the response."""
        request = request or response.request
        recorded: Exchange | None = request.meta.get("exchange") if request else None
        if recorded and not self._responses_may_change:
            return recorded
        url = urls.bare(urls.resolve(response.url, response.url) or response.url)
        headers = tuple((name, value) for name, values in response.headers.items() for value in values)
        if recorded is None:
            return Exchange(HttpRequest(url), response.status, headers, response.body)
        return recorded._replace(
            request=recorded.request._replace(url=url),
            status=response.status,
            headers=headers,
            body=response.body,
            spooled=None if response.body else recorded.spooled,
        )

    def meta(self, url: str, body_policy: BodyPolicy) -> dict[str, Any]:
        """For one request and no more: the frontier sees to redirects and retries."""
        meta = {
            "body_policy": body_policy,
            "verbatim_url": True,
            "dont_redirect": True,
            "dont_retry": True,
            "handle_httpstatus_all": True,
        }
        if self._slot_by_origin:
            origin = meta["download_slot"] = urls.origin_of(url)
            # The host's throttle holds the limit, which depends on the protocol.
            self._crawler.engine.downloader.per_slot_settings[origin] = _SLOT
        return meta

    def referrer(self, page: str | None, url: str) -> str | None:
        """The `Referer` for a URL that `page` refers to. Some hosts serve no image without one."""
        if page is None or self._referrer_policy is None:
            return None
        if len(page) > _LONGEST_REFERRER:
            page = urls.origin_of(page) + "/"
        return self._referrer_policy(page, urls.origin_of(url) + "/")

    async def get(
        self,
        url: str,
        body_policy: BodyPolicy,
        headers: dict[str, str] | None = None,
        *,
        redirects: int = limits.REDIRECTS,
        cached: bool = False,
        method: str = "GET",
    ) -> Exchange:
        """Fetch outside the frontier. Past the number of `redirects`, the last of them is returned."""
        for _ in range(redirects + 1):
            meta = self.meta(url, body_policy) | {"dont_cache": not cached}
            request = Request(url, NO_CALLBACK, method, headers, meta=meta, dont_filter=True)
            exchange = self.exchange_of(await self._crawler.engine.download_async(request), request)
            if exchange.location is None:
                break
            url = urls.bare(exchange.location)
        return exchange
