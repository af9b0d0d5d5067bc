"""Learns from the server whether `/folder/` and `/folder/index.html` are one page, as they mostly are."""

import asyncio
from collections.abc import Iterator

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.site import Site
from crawlproject.engine.witnesses import Witnesses
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy import signatures, urls
from crawlproject.policy.evidence import are_one
from crawlproject.policy.kinds import State
from crawlproject.store.frontier import Frontier

# A server that has made one page of so many pairs is taken to do so with all.
_ENOUGH_PAIRS = 3
_REMEMBERED = 10_000


class IndexPages:
    def __init__(self, site: Site, frontier: Frontier, witnesses: Witnesses) -> None:
        self._site, self._frontier, self._witnesses = site, frontier, witnesses
        self._probes: dict[str, asyncio.Future[None]] = {}
        self._settled: set[str] = set()  # links that were probed, or are spelt as their page was requested

    async def review(self, attempt: Attempt, _exchange: Exchange) -> None:
        """A page is probed when a link first spells it otherwise than it was fetched."""
        if not (attempt.content and attempt.state == State.DONE and attempt.lease.page):
            return
        for link, signature in self._other_spellings(attempt):
            if link not in self._probes and self._is_worth_probing(link):
                self._probes[link] = asyncio.ensure_future(self._probe(link, signature))
            if link in self._probes:
                await asyncio.shield(self._probes[link])
                self._settled.add(link)
        own, apart = attempt.parsed.page.other_spelling, self._frontier.apart
        if own and urls.identity(own, apart) != urls.identity(urls.other_spelling(own) or own, apart):
            # The parser took this link for one to the page itself.
            attempt.outcome = Outcome(State.QUEUED)

    def _other_spellings(self, attempt: Attempt) -> Iterator[tuple[str, bytes]]:
        """Each with the signature of what the spelling that was fetched gave."""
        assert attempt.content
        own, home = attempt.parsed.page.other_spelling, urls.other_spelling(self._site.home)
        if own and attempt.content.signature and attempt.url == attempt.lease.url:
            yield own, attempt.content.signature
        for link in attempt.parsed.links:
            if (link.endswith("/index.html") or link == home) and link not in self._settled:
                fetched, signature = self._frontier.fetched_as(link)
                if signature and fetched == urls.other_spelling(link):
                    yield link, signature
                elif fetched and len(self._settled) < _REMEMBERED:
                    self._settled.add(link)

    def _is_worth_probing(self, link: str) -> bool:
        is_home = urls.identity(link) == urls.identity(self._site.home)
        is_open = is_home or len(self._probes) < _ENOUGH_PAIRS or bool(self._frontier.apart)
        return is_open and not self._site.config.scope.denies(link)

    async def _probe(self, link: str, signature: bytes) -> None:
        fetched = urls.other_spelling(link)
        assert fetched
        other = await self._witnesses.ask(link)
        if other is None or other.signature == signatures.redirect_signature(link, fetched):
            return
        if are_one(other.signature, signature):
            return
        # A page with a clock or a random quote differs even from itself.
        again = await self._witnesses.ask(fetched)
        if again and are_one(again.signature, signature):
            self._site.tell_apart(fetched)
