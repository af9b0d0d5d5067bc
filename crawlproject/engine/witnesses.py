"""Asks the site for another page, to learn whether a strange response stands in for all of them."""

from collections.abc import Awaitable, Callable, Collection
from typing import NamedTuple

from scrapy.exceptions import DownloadCancelledError, IgnoreRequest

from crawlproject.engine.requests import Requester
from crawlproject.engine.robots import Robots
from crawlproject.errors import LimitError
from crawlproject.fetch.content import Purpose, content_of
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import BodyPolicy, Exchange
from crawlproject.parse.pool import Pool
from crawlproject.policy import signatures, urls

STAND_IN = "as a login form or a bot check does"


class Testimony(NamedTuple):
    signature: bytes
    links: Collection[str] = ()


class Witnesses:
    def __init__(
        self, requester: Requester, pool: Pool, robots_of: Callable[[str], Awaitable[Robots | None]]
    ) -> None:
        self._requester, self._pool, self._robots_of = requester, pool, robots_of

    async def ask(self, url: str) -> Testimony | None:
        """None if the URL gives neither a page nor a redirect."""
        robots = await self._robots_of(urls.origin_of(url))
        if robots and (robots.failure or not robots.allows(url)):
            return None
        try:
            return await self.testimony(await self._requester.get(url, BodyPolicy.PAGES, redirects=0))
        except FetchError, IgnoreRequest, DownloadCancelledError:
            return None

    async def testimony(self, exchange: Exchange) -> Testimony | None:
        if exchange.location:
            return Testimony(signatures.redirect_signature(exchange.url, exchange.location))
        if not 200 <= exchange.status < 300:
            return None
        try:
            content = await content_of(exchange, Purpose(), self._pool)
        except LimitError:
            return None
        return Testimony(content.signature, content.parsed.links) if content.signature else None
