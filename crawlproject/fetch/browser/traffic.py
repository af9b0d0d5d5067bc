"""Answers the requests of one tab, and notes what the page loads."""

import asyncio
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from playwright.async_api import Error, Request, Route

from crawlproject.fetch.browser.messages import BrowserRequest, Job, RefusedError, Rendering, Resource
from crawlproject.policy import urls
from crawlproject.policy.cachebusting import asks_for_news, without_cache_buster

BARRIER = "https://barrier.invalid/"  # page/watch.js asks for it
_MAX_REQUESTS = 5_000
_READ = ("fetch", "xhr")
_FETCHED = frozenset({"script", "stylesheet", "fetch", "xhr", "other"})
# No script can read these, so the crawl fetches them later and the page need not wait.
_NOTED = frozenset({"image", "font", "media", "texttrack", "manifest"})
_BLANK_IMAGE = Resource(
    200, "image/svg+xml", b'<svg xmlns="http://www.w3.org/2000/svg" width="64" height="64"/>', "*"
)
# The crawl sets these itself, or must have the whole body.
_OWN_HEADERS = (
    "cookie",
    "user-agent",
    "accept-encoding",
    "accept-language",
    "range",
    "if-",
    "sec-",
    "proxy-",
)


class Traffic:
    def __init__(self, job: Job, rendering: Rendering) -> None:
        self._job, self._rendering = job, rendering
        self._responses: dict[tuple[str, str], asyncio.Task[Resource | None]] = {}
        self._opened = False
        self.typed: set[str] = set()  # a request with one of these values is a search on the server

    @property
    def count(self) -> int:
        """Of distinct requests, so that a page that polls still comes to rest."""
        return len(self._responses)

    @property
    def pending(self) -> list[asyncio.Task[Resource | None]]:
        return [task for task in self._responses.values() if not task.done()]

    def close(self) -> None:
        for task in self.pending:
            task.cancel()

    async def handle(self, route: Route) -> None:
        with suppress(Error, asyncio.CancelledError):  # the tab has closed
            resource = await self._respond(route.request)
            if resource is None:
                await route.abort("blockedbyclient")
                return
            # Without this header, Playwright would let every origin read the response.
            headers = {"access-control-allow-origin": resource.allow_origin or "none"}
            headers["access-control-allow-credentials"] = "true"
            if resource.content_type:
                headers["content-type"] = resource.content_type
            await route.fulfill(status=resource.status, headers=headers, body=resource.body)

    async def _respond(self, request: Request) -> Resource | None:
        kind, url = request.resource_type, urls.resolve(request.url, request.url)
        if url == BARRIER:
            return Resource(204, allow_origin="*")
        if request.is_navigation_request():
            if request.frame.parent_frame:  # a frame is a page of its own
                return Resource(200, "text/html")
            is_first, self._opened = not self._opened, True
            return self._job.document if is_first else Resource(204)  # a 204 keeps the page in place
        if url is None or self._is_unwanted(request):
            return None
        if request.method not in ("GET", "HEAD"):
            if kind in _READ and len(self._rendering.refused) < _MAX_REQUESTS:
                self._rendering.refused[url] = f"the crawl sends no {request.method}"
            return None
        url = without_cache_buster(urls.bare(url))
        if kind in _NOTED:
            # Another site's image counts only if it stands in the page. The rest are tracking pixels.
            if kind != "image" or urls.site_of(url) == urls.site_of(self._job.url):
                self._note(url, kind)
            return _BLANK_IMAGE if kind == "image" else None
        if kind not in _FETCHED:
            return None
        if (request.method, url) not in self._responses:
            if self.count >= _MAX_REQUESTS:
                self._rendering.problem = f"it makes more than {_MAX_REQUESTS:,} requests"
                return None
            headers = {name: it for name, it in request.headers.items() if not name.startswith(_OWN_HEADERS)}
            loading = self._load(BrowserRequest(url, headers, request.method, kind in _READ), kind)
            self._responses[request.method, url] = asyncio.create_task(loading)
        return await self._responses[request.method, url]

    def _is_unwanted(self, request: Request) -> bool:
        """A prefetch is for another page. Browsers and routers each mark it with a header of their own."""
        marks = (f"{name} {value}" if "purpose" in name else name for name, value in request.headers.items())
        if any("prefetch" in mark for mark in marks):
            return True
        return bool(self.typed) and any(it in self.typed for _, it in parse_qsl(urlsplit(request.url).query))

    async def _load(self, request: BrowserRequest, kind: str) -> Resource | None:
        resource = None
        try:
            resource = await self._job.source(request)
        except RefusedError as error:
            if kind in ("script", "fetch", "xhr"):
                self._rendering.refused[request.url] = str(error)
        if kind == "other" and resource and "script" in resource.content_type:
            kind = "script"  # as importScripts loads it
        # Scripts try for files that may not exist. The crawl retries and reports any other failure.
        is_absent = resource and 400 <= resource.status < 500 and resource.status != 429
        if request.method == "GET" and not is_absent and not asks_for_news(request.url):
            self._note(request.url, kind)
        return resource

    def _note(self, url: str, kind: str) -> None:
        # What a script reads needs more of the copy than what is only shown, so that type wins.
        if len(self._rendering.loaded) < _MAX_REQUESTS and (
            kind in _READ or url not in self._rendering.loaded
        ):
            self._rendering.loaded[url] = kind
