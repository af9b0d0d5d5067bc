"""Tells a fault of one URL from an outage of the site or the network, by asking for the start again."""

import asyncio
import time

from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.requests import Requester, cause_of, status_text
from crawlproject.engine.site import Site
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.policy import urls
from crawlproject.store.frontier import Frontier

# After this many failures in a row on any hosts, the network is in doubt.
_STREAK_ANYWHERE = 20
_MAX_RECOVERIES = 3  # with no good response between them


class OutageMonitor:
    def __init__(
        self,
        control: Control,
        site: Site,
        hosts: Hosts,
        requester: Requester,
        frontier: Frontier,
        patience: float,
    ) -> None:
        self._control, self._site, self._hosts = control, site, hosts
        self._requester, self._frontier, self._patience = requester, frontier, patience
        self._probe: asyncio.Task[bool] | None = None
        self._recoveries = 0

    def answered(self) -> None:
        self._recoveries = 0

    async def was_outage(self, origin: str, *, unreachable: bool) -> bool:
        """A URL has used up its retries. True if the start's site was down too, so that it gets new ones."""
        if not (self._site.start_answered and self._site.home_answered):
            return False
        at_home = origin == urls.origin_of(self._site.home) and (
            unreachable or self._hosts[origin].is_failing
        )
        if not at_home and len(self._hosts.failures_in_a_row) < _STREAK_ANYWHERE:
            return False
        if self._probe is None or self._probe.done():
            self._probe = asyncio.create_task(self._wait_out_outage())
        return await self._probe

    async def _wait_out_outage(self) -> bool:
        control, home = self._control, self._site.home
        throttle = self._hosts[urls.origin_of(home)].throttle
        deadline, wait = time.monotonic() + self._patience, 0.5
        first = cause = await self._trouble_with(home)
        while cause and not control.stopping and time.monotonic() < deadline:
            until = max(min(time.monotonic() + wait, deadline), throttle.not_before)
            throttle.pause(until)
            while time.monotonic() < until and not control.stopping:
                await asyncio.sleep(0.05)
            cause, wait = await self._trouble_with(home), min(wait * 2, 60)
        self._recoveries += bool(first)
        if cause or self._recoveries > _MAX_RECOVERIES:
            control.stop(f"{urls.authority_of(home)} has stopped answering ({cause or first})")
        elif first:
            self._hosts.recover()
            for url_id in self._frontier.transient_failures():
                self._frontier.requeue(url_id)
        # If the start's site was well all along, other hosts' failures are their own and still count.
        self._hosts.forget_failures(urls.origin_of(home))
        return bool(first)

    async def _trouble_with(self, url: str) -> str | None:
        try:
            status = (await self._requester.get(url, BodyPolicy.NOTHING)).status
        except Exception as error:
            return cause_of(error)
        return status_text(status) if status >= 500 or status == 429 else None
