"""Notices a login form or a bot check among URLs that have no saved copy to compare with.

Many URLs that give one response are the sign. The proof is that a page which differed now gives it too.
"""

import asyncio
from dataclasses import dataclass

from crawlproject.console import counted
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.site import Site
from crawlproject.engine.witnesses import STAND_IN, Witnesses
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy import evidence, media, signatures, urls
from crawlproject.policy.kinds import Role, State
from crawlproject.policy.statuses import PERMANENT

_PAGES_IN_DOUBT = 8
_REDIRECTS_IN_DOUBT = 3
_DOUBT_GROWTH = 4  # a response that was cleared is checked again once it is this many times as common
_REMEMBERED = 2_000
# Many small real pages are alike, so a page without a script needs this much text to be a suspect.
_LEAST_TEXT = 30
_LONGEST_CHALLENGE = 2_000
_ADVICE = (
    "Pass your browser's current -a cookies=FILE, or wait and slow down with -s DOWNLOAD_DELAY=2;"
    " if the site is meant to be so, add -a force=yes"
)


@dataclass(slots=True)
class _Suspect:
    signature: bytes
    example: str
    witness: tuple[str, bytes] | None  # the last page before it that gave something else, with its signature
    location: str
    count: int = 0
    checked_at: int = 0
    proof: asyncio.Task[bool] | None = None


class ChallengeMonitor:
    def __init__(
        self,
        control: Control,
        site: Site,
        hosts: Hosts,
        witnesses: Witnesses,
        last_page: tuple[str, bytes] | None,
    ) -> None:
        """`last_page` is the URL and the signature of one that was fetched before a resume."""
        self._control, self._site, self._hosts, self._witnesses = control, site, hosts, witnesses
        self._suspects: dict[bytes, _Suspect] = {}  # the one that was seen last comes last
        self._last_page = last_page
        self.proven: set[bytes] = set()  # the second halves of signatures

    async def review(self, attempt: Attempt, exchange: Exchange) -> None:
        lease, outcome, content = attempt.lease, attempt.outcome, attempt.content
        if outcome is None or not self._site.is_home(lease.url):
            return
        is_page = content is not None and content.media_type in media.PAGES
        signature = (
            content.signature if content and is_page else lease.signature if outcome.unchanged else None
        )
        if outcome.state == State.REDIRECT and outcome.status not in PERMANENT:
            signature = signatures.redirect_signature(lease.url, outcome.location)
        if signature is None:
            return
        if lease.media_type:  # the update's own guard has a copy to compare with
            if outcome.state == State.DONE and lease.media_type in media.PAGES:
                self._last_page = attempt.url, signature
        elif lease.roles & Role.START and not self._site.start_answered:
            if is_page and await self._is_catch_all(attempt, exchange, signature):
                self._control.stop(
                    f"{urls.authority_of(lease.url)} gives one page for every URL, {STAND_IN}. {_ADVICE}"
                )
                attempt.outcome = Outcome(State.QUEUED)
            self._last_page = (attempt.url, signature) if is_page else None
        elif await self._is_challenge(attempt, exchange, signature):
            attempt.outcome = Outcome(State.QUEUED)

    def check_last(self) -> asyncio.Task[bool] | None:
        """The frontier is empty. The last responses may have been too few to raise a doubt."""
        suspect = next(reversed(self._suspects.values()), None)
        if suspect and suspect.count >= _REDIRECTS_IN_DOUBT and suspect.count > suspect.checked_at:
            return self._check(suspect)
        return None

    def note(self, fetched: int) -> str | None:
        """For a site of which little but one response was seen."""
        suspect = max(self._suspects.values(), key=lambda it: it.count, default=None)
        if suspect is None or suspect.count < max(_PAGES_IN_DOUBT, fetched / 2):
            return None
        what = f"redirect to {suspect.location}" if suspect.location else "give one page"
        return (
            f"{counted(suspect.count, 'URL')} {what}, {suspect.example} among them."
            " If they need a login, pass -a cookies=FILE."
        )

    async def _is_challenge(self, attempt: Attempt, exchange: Exchange, signature: bytes) -> bool:
        half, location = signatures.halves(signature)[1], attempt.outcome.location if attempt.outcome else ""
        if half in self.proven:
            return True
        suspect = self._suspects.pop(half, None)
        if suspect is None:
            suspect = _Suspect(signature, attempt.lease.url, self._last_page, location.partition("?")[0])
            if not location:
                self._last_page = attempt.url, signature
                if attempt.parsed.page.text_length < _LEAST_TEXT and b"<script" not in exchange.body.lower():
                    return False
            if len(self._suspects) >= _REMEMBERED:
                del self._suspects[next(iter(self._suspects))]
        self._suspects[half] = suspect
        suspect.count += 1
        in_doubt = _REDIRECTS_IN_DOUBT if location else _PAGES_IN_DOUBT
        if suspect.count >= max(in_doubt, suspect.checked_at * _DOUBT_GROWTH):
            self._check(suspect)
        return suspect.proof is not None and await asyncio.shield(suspect.proof)

    def _check(self, suspect: _Suspect) -> asyncio.Task[bool]:
        suspect.checked_at, suspect.proof = suspect.count, asyncio.create_task(self._prove(suspect))
        return suspect.proof

    async def _prove(self, suspect: _Suspect) -> bool:
        if suspect.witness is None or evidence.are_one(suspect.witness[1], suspect.signature):
            return False
        now = await self._witnesses.ask(suspect.witness[0])
        if now is None or not evidence.are_one(now.signature, suspect.signature):
            return False
        self.proven.add(signatures.halves(suspect.signature)[1])
        host = urls.authority_of(suspect.example)
        self._control.stop(
            f"{host} now sends its pages to {suspect.location}: the login has ended, or this is a bot check."
            f" {_ADVICE}"
            if suspect.location
            else f"{host} now gives one page in place of its pages, {STAND_IN}; it was not saved. {_ADVICE}"
        )
        return True

    async def _is_catch_all(self, attempt: Attempt, exchange: Exchange, signature: bytes) -> bool:
        """A short start without links that robots.txt gave too, and with a fresh token or a lone script."""
        robots, parsed = self._hosts[attempt.lease.origin].robots, attempt.parsed
        if robots is None or robots.page is None or not 0 < parsed.page.text_length < _LONGEST_CHALLENGE:
            return False
        if any(map(self._site.is_home, parsed.links)):
            return False
        only_a_script = b"<script" in exchange.body.lower() and not parsed.others
        if robots.page.body == exchange.body and not only_a_script:
            return False
        other = await self._witnesses.testimony(robots.page)
        return other is not None and evidence.are_one(other.signature, signature)
