"""Requests that are the crawl's own business, and what is common to all of its requests."""

import time
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.settings import SETTINGS_PRIORITIES

from crawlproject.engine import throttle
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.policy import limits, urls
from crawlproject.policy.statuses import status_name

REDIRECTS = frozenset({301, 302, 303, 307, 308})
SLOW_DOWN = frozenset({429, 503})


def header(response: Response, name: str) -> str:
    return (response.headers.get(name) or b"").decode("utf-8", "surrogateescape")


def location_of(response: Response) -> str | None:
    """Where a redirect leads, with its fragment; None if it leads to no http(s) URL."""
    location = header(response, "Location")
    return urls.resolve(location, response.url) if location else None


def retry_after(response: Response) -> float | None:
    return throttle.retry_after(header(response, "Retry-After"), time.time())


def status_text(status: int) -> str:
    return f"HTTP {status_name(status)}"


def cause_of(error: BaseException) -> str:
    if isinstance(error, IgnoreRequest):
        return f"a middleware ignored it{f': {error}' if str(error) else ''}"
    return str(error) if isinstance(error, FetchError) else f"{type(error).__name__}: {error}"


class Asker:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        settings = crawler.settings
        self.retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self.retry_statuses = frozenset(map(int, settings.getlist("RETRY_HTTP_CODES")))
        # Our own limits hold for each origin. A user's limit holds for the whole host name, as in Scrapy.
        limits_set = (
            settings.getpriority(it) or 0 for it in ("CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_DELAY")
        )
        self._slot_by_origin = (
            max(limits_set) < SETTINGS_PRIORITIES["project"] and not settings["DOWNLOAD_SLOTS"]
        )

    def meta(self, url: str, body_policy: BodyPolicy) -> dict[str, Any]:
        """One request and no more: the frontier sees to redirects and retries."""
        meta = {
            "body_policy": body_policy,
            "verbatim_url": True,
            "dont_redirect": True,
            "dont_retry": True,
            "handle_httpstatus_all": True,
        }
        if self._slot_by_origin:
            meta["download_slot"] = urls.origin_of(url)
        return meta

    async def get(self, url: str, body_policy: BodyPolicy, headers: dict[str, str] | None = None) -> Response:
        """Fetch outside the frontier, through its redirects. Past their limit, the last one is returned."""
        for _ in range(limits.REDIRECTS + 1):
            request = Request(
                url, NO_CALLBACK, headers=headers, meta=self.meta(url, body_policy), dont_filter=True
            )
            response = await self._crawler.engine.download_async(request)
            location = location_of(response) if response.status in REDIRECTS else None
            if location is None:
                break
            url = urls.bare(location)
        return response


def conditions(etag: str | None, modified: str | None) -> dict[str, str]:
    return {
        name: value for name, value in (("If-None-Match", etag), ("If-Modified-Since", modified)) if value
    }


def referrer_for(referrer: str | None, url: str) -> str | None:
    """As browsers send it ("strict-origin-when-cross-origin"). Some hosts serve no image without."""
    if referrer is None or (referrer.startswith("https:") and url.startswith("http:")):
        return None
    origin = urls.origin_of(referrer)
    return referrer if origin == urls.origin_of(url) and len(referrer) <= 4096 else origin + "/"
