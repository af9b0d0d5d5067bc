"""Fetches a URL ahead of the frontier, at its host's pace, and keeps the response for when its turn comes."""

import asyncio
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from itertools import count

from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.requests import Requester, cause_of
from crawlproject.engine.retries import RetryPolicy
from crawlproject.fetch.browser.messages import BrowserRequest
from crawlproject.fetch.errors import FetchError, NetworkError, UnreachableError
from crawlproject.fetch.exchange import BodyPolicy, Exchange
from crawlproject.policy import urls
from crawlproject.policy.limits import MIB
from crawlproject.store.frontier import Frontier

POLL_SECONDS = 0.02
_KEPT_BYTES = 128 * MIB
_MAX_RETRY_WAIT = 60
_BYTES_A_RECORD = 2_000
_USUAL_HEADERS = {"accept", "referer", "origin", "if-none-match", "if-modified-since"}


class Downloads:
    def __init__(
        self, control: Control, requester: Requester, hosts: Hosts, frontier: Frontier, retry: RetryPolicy
    ) -> None:
        self._control, self._requester, self._hosts = control, requester, hosts
        self._frontier, self._retry = frontier, retry
        self._kept: OrderedDict[str, Exchange] = OrderedDict()
        self._kept_bytes = 0
        self._unclaimed: dict[str, bool] = {}  # URL: whether it was requested as a page would be
        self._running: dict[str, asyncio.Event] = {}
        self._next_in_line: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def has(self, url: str) -> bool:
        return url in self._kept or url in self._running

    async def kept(self, url: str) -> Exchange | None:
        while running := self._running.get(url):
            await running.wait()
        if url in self._kept:
            self._kept.move_to_end(url)
        return self._kept.get(url)

    async def claim(self, url: str, *, as_page: bool, conditional: bool) -> Exchange | None:
        """The response for the frontier's first request for this URL, if it can stand for that."""
        exchange = await self.kept(url)
        as_asked = self._unclaimed.pop(url, None)
        if exchange is None or as_asked is None or (as_page and not as_asked):
            return None
        return exchange if conditional or exchange.status != 304 else None

    async def _fetch_once(self, request: BrowserRequest, is_needed: Callable[[], bool]) -> Exchange | None:
        url, origin = request.url, urls.origin_of(request.url)
        await self.kept(url)
        await self._turn(origin)
        if url in self._running or not is_needed():
            self._hosts[origin].throttle.busy -= 1
            self._offer_host(origin)
            return None
        self._running[url] = done = asyncio.Event()
        try:
            exchange = await self._send(request)
            if request.method == "GET" and exchange.status not in self._retry.statuses:
                self._keep(request, exchange)
            return exchange
        finally:
            del self._running[url]
            done.set()

    async def fetch(self, request: BrowserRequest, is_needed: Callable[[], bool]) -> Exchange | None:
        """None if the request was no longer needed when its turn came."""
        for retries in count():
            try:
                exchange = await self._fetch_once(request, is_needed)
            except NetworkError as error:
                if isinstance(error, UnreachableError) or (wait := self._retry.wait(retries)) is None:
                    raise
            else:
                if exchange is None or exchange.status not in self._retry.statuses:
                    break
                if (wait := self._retry.wait(retries, exchange)) is None or wait > _MAX_RETRY_WAIT:
                    break
            await asyncio.sleep(wait)
        return exchange

    async def _turn(self, origin: str) -> None:
        """Waits for one of the host's connections, and keeps the frontier from taking it first."""
        throttle = self._hosts[origin].throttle
        async with self._next_in_line[origin]:
            while not (throttle.has_room and time.monotonic() >= throttle.not_before):
                throttle.busy += 1
                self._frontier.touched.add(origin)
                try:
                    await asyncio.sleep(POLL_SECONDS)
                except asyncio.CancelledError:
                    self._offer_host(origin)
                    raise
                finally:
                    throttle.busy -= 1
            throttle.started(time.monotonic())
            self._frontier.touched.add(origin)

    async def _send(self, request: BrowserRequest) -> Exchange:
        origin, started = urls.origin_of(request.url), time.monotonic()
        result: Exchange | BaseException | None = None
        try:
            result = await self._requester.get(
                request.url, BodyPolicy.MEMORY, request.headers, redirects=0, method=request.method
            )
            return result
        except NetworkError as error:
            result = error
            raise
        except Exception as error:
            raise FetchError(cause_of(error)) from error
        finally:
            self._hosts.downloaded(origin, started, result, is_retry=False)
            self._offer_host(origin)

    def _offer_host(self, origin: str) -> None:
        self._frontier.touched.add(origin)
        self._control.wake()

    def _keep(self, request: BrowserRequest, exchange: Exchange) -> None:
        self._drop(request.url)
        self._kept[request.url] = exchange._replace(wire=None)
        self._kept_bytes += len(exchange.body) + _BYTES_A_RECORD
        headers = {name.lower(): value for name, value in request.headers.items()}
        self._unclaimed[request.url] = (
            headers.keys() <= _USUAL_HEADERS and headers.get("accept", "*/*") == "*/*"
        )
        while self._kept_bytes > _KEPT_BYTES:
            self._drop(next(iter(self._kept)))

    def _drop(self, url: str) -> None:
        if exchange := self._kept.pop(url, None):
            self._kept_bytes -= len(exchange.body) + _BYTES_A_RECORD
            self._unclaimed.pop(url, None)
