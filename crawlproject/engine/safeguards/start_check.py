"""Tells a redesign from a parked domain or a login form, when an update's start has lost its links."""

import asyncio
from collections.abc import Sequence

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.control import Control
from crawlproject.engine.safeguards.holdback import ADVICE
from crawlproject.engine.site import Site
from crawlproject.engine.witnesses import STAND_IN, Testimony, Witnesses
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy import evidence, urls
from crawlproject.policy.kinds import Role, State
from crawlproject.store import history
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

_SAMPLE = 3
# A start with fewer links than this may lose them all in an ordinary edit.
_LEAST_LINKS = 3


class StartCheck:
    def __init__(
        self, control: Control, site: Site, db: Database, frontier: Frontier, witnesses: Witnesses
    ) -> None:
        self._control, self._site, self._db = control, site, db
        self._frontier, self._witnesses = frontier, witnesses

    async def review(self, attempt: Attempt, _exchange: Exchange) -> None:
        site, content = self._site, attempt.content
        if site.start_answered or not attempt.lease.roles & Role.START or attempt.state != State.DONE:
            return
        if site.has_list and attempt.lease.url != site.home:
            return
        former = self._frontier.find(site.former_home) if site.former_home else None
        if former is None or (
            former.id == attempt.lease.id and attempt.outcome and attempt.outcome.unchanged
        ):
            return
        old = [
            it
            for it in history.linked_pages(self._db, former.id)
            if urls.site_of(it) == urls.site_of(former.url)
        ]
        links = content.parsed.links if content else history.linked_pages(self._db, attempt.lease.id)
        new = [it for it in links if site.is_home(it)]
        if not evidence.lost_nearly_all(list(map(_place, old)), set(map(_place, new))):
            return
        if seen := await self._fault(old, new, content.signature if content else attempt.lease.signature):
            self._control.stop(
                f"the start has lost nearly all of its {len(old):,} links, and {seen}."
                f" The crawl was left as it was. {ADVICE}"
            )
            attempt.outcome = Outcome(State.QUEUED)

    async def _fault(self, old: list[str], new: list[str], signature: bytes | None) -> str | None:
        own = [signature] if signature else []
        # Pages that were alike before prove nothing by being alike now.
        changed = [
            it.signature for url, it in (await self._ask(old)).items() if not self._is_as_before(url, it)
        ]
        if evidence.any_are_one(own + changed):
            return f"the pages behind them give one response, {STAND_IN}"
        if len(old) < _LEAST_LINKS:
            return None
        admission = self._frontier.admission
        followed = [
            it for it in new if admission.judge(it, Role.PAGE | Role.LINKED, 0, 0).state == State.QUEUED
        ]
        if new and not followed:  # the options keep the crawl from finding out
            return None
        found = (await self._ask(followed)).values()
        has_pages = len(found) > 1 and not evidence.any_are_one(own + [it.signature for it in found])
        if has_pages or any(len(it.links) >= len(old) / 2 for it in found):
            return None
        return "it leads to no pages in their place"

    async def _ask(self, links: Sequence[str]) -> dict[str, Testimony]:
        sample = links[:: max(len(links) // _SAMPLE, 1)][:_SAMPLE]
        found = await asyncio.gather(*map(self._witnesses.ask, sample))
        return {url: it for url, it in zip(sample, found, strict=True) if it}

    def _is_as_before(self, url: str, now: Testimony) -> bool:
        entry = self._frontier.find(url)
        before = history.signature(self._db, entry.id) if entry else None
        return before is not None and evidence.are_one(before, now.signature)


def _place(url: str) -> str:
    """A site that has moved to another origin keeps its links."""
    return urls.identity(url)[len(urls.origin_of(url)) :]
