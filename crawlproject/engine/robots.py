"""An origin's robots.txt, by RFC 9309."""

import asyncio
import time
from dataclasses import dataclass, field

from protego import Protego

from crawlproject.engine import throttle
from crawlproject.engine.requests import Asker, cause_of, retry_after, status_text
from crawlproject.errors import UserError
from crawlproject.fetch.errors import NetworkError, PrivateAddressError
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.policy import limits
from crawlproject.policy.limits import MIB

_LIFETIME = 24 * 3600
_PARSED_BYTES = 1 * MIB


@dataclass(slots=True)
class Robots:
    agent: str
    rules: Protego | None = None  # none means that all is allowed
    failure: str | None = None  # why nothing may be fetched
    transient: bool = False
    private: bool = False
    expires: float = field(default_factory=lambda: time.monotonic() + _LIFETIME)

    def allows(self, url: str) -> bool:
        return not self.rules or (
            self.delay <= limits.RETRY_AFTER_SECONDS and self.rules.can_fetch(url, self.agent)
        )

    @property
    def delay(self) -> float:
        return max(self.rules.crawl_delay(self.agent) or 0, 0) if self.rules else 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self.rules.sitemaps) if self.rules else []


async def fetch_robots(asker: Asker, origin: str, agent: str) -> Robots:
    robots, wait = await _try(asker, origin, agent)
    for attempt in range(1, asker.retries + 1):
        if not robots.transient or wait > limits.RETRY_AFTER_SECONDS:
            break
        await asyncio.sleep(max(wait, throttle.backoff(attempt)))
        robots, wait = await _try(asker, origin, agent)
    return robots


async def _try(asker: Asker, origin: str, agent: str) -> tuple[Robots, float]:
    try:
        response = await asker.get(f"{origin}/robots.txt", BodyPolicy.MEMORY)
    except UserError:
        raise
    except Exception as error:
        transient, private = isinstance(error, NetworkError), isinstance(error, PrivateAddressError)
        return Robots(agent, failure=cause_of(error), transient=transient, private=private), 0
    if response.status >= 500 or response.status == 429:
        # Section 2.3.1.4: while it cannot be read, everything is forbidden.
        failure = f"its robots.txt answers {status_text(response.status)}, which forbids crawling"
        return Robots(agent, failure=failure, transient=True), retry_after(response) or 0
    if response.status >= 300:
        return Robots(agent), 0
    return Robots(agent, Protego.parse(response.body[:_PARSED_BYTES].decode("utf-8-sig", "replace"))), 0
