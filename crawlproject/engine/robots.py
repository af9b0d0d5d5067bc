"""An origin's robots.txt, by RFC 9309."""

import asyncio
import codecs
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from scrapy.robotstxt import RobotParser

from crawlproject.engine.requests import Requester, cause_of, status_text
from crawlproject.engine.retries import RetryPolicy
from crawlproject.errors import UserError
from crawlproject.fetch.errors import NetworkError, PrivateAddressError
from crawlproject.fetch.exchange import BodyPolicy, Exchange
from crawlproject.policy import limits, media
from crawlproject.policy.limits import MIB

_LIFETIME = 24 * 3600
_PARSED_BYTES = 1 * MIB
_CONTACT = re.compile(r"\S*(?:://|@|www\.)\S*")


def robot_names(user_agent: str) -> str:
    """What a group of robots.txt may name. An address in a user agent names no robot.

    >>> robot_names("Mozilla/5.0 (compatible; MyBot/1.0; +https://example.org/googlebot)").split()
    ['Mozilla/5.0', '(compatible;', 'MyBot/1.0;']
    """
    return _CONTACT.sub("", user_agent)


@dataclass(slots=True)
class Robots:
    agent: str
    rules: RobotParser | None = None  # none means that all is allowed
    failure: str | None = None  # why nothing may be fetched
    transient: bool = False
    private: bool = False
    page: Exchange | None = None  # what came in its place from a site that gives one page for every URL
    expires: float = field(default_factory=lambda: time.monotonic() + _LIFETIME)

    def allows(self, url: str) -> bool:
        return not self.rules or (
            self.delay <= limits.RETRY_AFTER_SECONDS and self.rules.allowed(url, self.agent)
        )

    @property
    def delay(self) -> float:
        return max(self.rules.crawl_delay(self.agent) or 0, 0) if self.rules else 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self.rules.sitemaps()) if self.rules else []


@dataclass(frozen=True)
class RobotsLoader:
    requester: Requester
    retry: RetryPolicy
    agent: str
    parse: Callable[[bytes], RobotParser]

    async def load(self, origin: str, *, keep_page: bool = False) -> Robots:
        retries = 0
        while True:
            robots, exchange = await self._try(origin)
            wait = self.retry.wait(retries, exchange) if robots.transient else None
            if wait is None or wait > limits.RETRY_AFTER_SECONDS:
                break
            await asyncio.sleep(wait)
            retries += 1
        if keep_page and robots.rules and exchange and exchange.media_type in media.PAGES:
            robots.page = exchange
        return robots

    async def _try(self, origin: str) -> tuple[Robots, Exchange | None]:
        try:
            exchange = await self.requester.get(f"{origin}/robots.txt", BodyPolicy.MEMORY, cached=True)
        except UserError:
            raise
        except Exception as error:
            transient, private = isinstance(error, NetworkError), isinstance(error, PrivateAddressError)
            return Robots(self.agent, failure=cause_of(error), transient=transient, private=private), None
        if exchange.status >= 500 or exchange.status == 429:
            # Section 2.3.1.4: while it cannot be read, everything is forbidden.
            failure = f"its robots.txt answers {status_text(exchange.status)}, which forbids crawling"
            return Robots(self.agent, failure=failure, transient=True), exchange
        if exchange.status >= 300:
            return Robots(self.agent), exchange
        text = exchange.body[:_PARSED_BYTES].removeprefix(codecs.BOM_UTF8).decode(errors="replace")
        return Robots(self.agent, self.parse(text.encode())), exchange
