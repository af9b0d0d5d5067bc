"""Keeps an update from replacing good copies with what a site gives when it has gone wrong.

A response that is held back counts as a 304. The first few of one kind are taken before there is evidence
against them, and are taken back from the history.
"""

import os
from collections import Counter

from crawlproject.console import Console, counted
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Fault, Outcome
from crawlproject.engine.site import Site
from crawlproject.engine.witnesses import STAND_IN
from crawlproject.fetch.exchange import Exchange
from crawlproject.outputs.history import History
from crawlproject.policy import evidence, media, signatures
from crawlproject.policy.kinds import Role, State
from crawlproject.policy.statuses import PERMANENT
from crawlproject.store import graph, history
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Lease

ADVICE = (
    "If a login has ended, pass a new -a cookies=FILE; for a bot check, try later or with"
    " -s DOWNLOAD_DELAY=2; if the change is real, -a force=yes accepts it"
)
_ONE_PAGE = f"it gives the same response as other URLs, {STAND_IN}"
_NOT_ASKED = "it was not requested, since so many in a row were held back"
# After this many responses in a row were held back, a host's other saved URLs are not requested.
_MAX_IN_A_ROW = 200


class HoldBack:
    def __init__(
        self, site: Site, db: Database, frontier: Frontier, versions: History, console: Console
    ) -> None:
        self._db, self._frontier, self._history, self._console = db, frontier, versions, console
        self._site = site
        self._saved_pages = history.saved_pages(db)
        # The signature halves that stand in for pages, each with what to say of it.
        self._stand_ins = {it.signature: it.cause for it in history.held(db) if it.signature}
        self._in_a_row: Counter[str] = Counter()

    def known_outcome(self, lease: Lease) -> Outcome | None:
        if self._in_a_row[lease.origin] < _MAX_IN_A_ROW or lease.media_type is None or lease.check_only:
            return None
        return self._hold(lease, _NOT_ASKED, None)

    async def review(self, attempt: Attempt, _exchange: Exchange) -> None:
        lease, outcome = attempt.lease, attempt.outcome
        if outcome is None or outcome.state == State.QUEUED or lease.check_only:
            return
        cause, half = None, None
        if not outcome.unchanged:
            half = self._stand_in(attempt, outcome)
            cause = _loss(attempt, outcome) or (self._stand_ins[half] if half else None)
        if cause is None:
            self._in_a_row.pop(lease.origin, None)
            return
        self._in_a_row[lease.origin] += 1
        if attempt.content and attempt.content.staged:
            os.unlink(attempt.content.staged.path)
        attempt.content = None
        if lease.roles & Role.START and not self._site.start_answered:
            attempt.outcome = Outcome(State.FAILED, f"{cause}; if that is right, -a force=yes accepts it")
        else:
            attempt.outcome = self._hold(lease, cause, half)

    def take_back(self) -> bool:
        """Undo the replacements that came before the evidence against them. True if there were any."""
        taken = False
        for half, cause in self._stand_ins.items():
            for url_id in history.replaced_by(self._db, half):
                if self._history.take_back(url_id):
                    history.hold(self._db, url_id, cause, half)
                else:
                    self._frontier.requeue(url_id)
                taken = True
        return taken

    def fail_strays(self) -> None:
        """The frontier is empty. Too few faults to speak of the site are failures of their URLs."""
        held = history.held(self._db)
        if self._stand_ins or len(held) >= evidence.group_size(self._saved_pages):
            return
        for url_id, url, cause, _ in held:
            history.release(self._db, url_id)
            self._frontier.move(url_id, self._frontier.entry(url_id).state, State.FAILED, reason=cause)
            self._console.failure(
                url, f"{cause}; the saved copy was kept", graph.linking_page(self._db, url_id)
            )

    def problem(self) -> str | None:
        held = history.held(self._db)
        if not held:
            return None
        cause = Counter(it.cause for it in held if it.cause != _NOT_ASKED).most_common(1)[0][0]
        example = next(it.url for it in held if it.cause == cause)
        return (
            f"{counted(len(held), 'URL')} held back and kept as before, such as {example}: {cause}. {ADVICE}"
        )

    def _hold(self, lease: Lease, cause: str, half: bytes | None) -> Outcome:
        """Gives the outcome that the URL had before."""
        earlier = self._history.earlier_outcome(lease.id)
        if earlier and earlier.state == State.REDIRECT and earlier.location:
            history.hold(self._db, lease.id, cause, half)
            return Outcome(State.REDIRECT, status=earlier.status, location=earlier.location)
        if lease.media_type is None or lease.gone:
            if earlier and earlier.state == State.FAILED:
                return Outcome(State.FAILED, earlier.reason, earlier.status)
            return Outcome(State.FAILED, cause)
        history.hold(self._db, lease.id, cause, half)
        return Outcome(State.DONE, cause, 200, unchanged=True)

    def _stand_in(self, attempt: Attempt, outcome: Outcome) -> bytes | None:
        """The half of this response's signature that several URLs give in place of what they gave before."""
        lease, content, cause = attempt.lease, attempt.content, _ONE_PAGE
        if outcome.state == State.REDIRECT:
            signature: bytes | None = signatures.redirect_signature(lease.url, outcome.location)
            cause = f"it redirects to {outcome.location.partition('?')[0]} like other URLs, {STAND_IN}"
        else:
            signature = content.signature if content else None
        if signature is None:
            return None
        halves = signatures.halves(signature)
        old = _old_halves(attempt)
        if old and old[0] == halves[0]:
            return None
        title = _new_title(attempt)
        known = next((it for it in (*halves, title) if it in self._stand_ins), None)
        if known:
            return known
        if title:
            history.add_replacement(self._db, lease.id, title, b"")
        needed = evidence.group_size(self._saved_pages, permanent=outcome.status in PERMANENT)
        for new, before in zip(halves, old or (b"", b""), strict=True):
            if new != before and history.add_replacement(self._db, lease.id, new, before) >= needed:
                self._stand_ins |= dict.fromkeys(filter(None, (new, title)), cause)
                return new
        return None


def _new_title(attempt: Attempt) -> bytes | None:
    """A title is no evidence, but it finds the copies of a proven stand-in that vary in other ways."""
    title = attempt.parsed.page.title
    return signatures.fingerprint(title) if title and attempt.lease.title not in (title, None, "") else None


def _old_halves(attempt: Attempt) -> tuple[bytes, bytes] | None:
    """None for a URL that never had a good response."""
    lease, content = attempt.lease, attempt.content
    if lease.media_type is None:
        return None
    if lease.signature:
        return signatures.halves(lease.signature)
    # Format 1 has no signatures, so the title and the size must tell two responses apart.
    if (
        content
        and content.signature
        and (content.size, content.parsed.page.title or None) == (lease.size, lease.title or None)
    ):
        return signatures.halves(content.signature)
    return (signatures.fingerprint(str(lease.title), str(lease.size), "" if lease.title else lease.url),) * 2


def _loss(attempt: Attempt, outcome: Outcome) -> str | None:
    """What a response lacks that the URL's last good one had, seen by itself."""
    return (
        outcome.reason if outcome.fault in (Fault.NO_CONTENT, Fault.CHALLENGE) else _loss_of_content(attempt)
    )


def _loss_of_content(attempt: Attempt) -> str | None:
    lease, content = attempt.lease, attempt.content
    if content is None or lease.media_type is None or (content.digest and content.digest == lease.digest):
        return None
    parsed = content.parsed
    is_blank = content.media_type in media.PAGES and not (
        parsed.page.text_length or parsed.links or parsed.others
    )
    if content.digest and lease.size and (not content.size or (is_blank and content.size * 2 < lease.size)):
        return "it came empty"
    if evidence.is_other_type(lease.media_type, content.media_type):
        came = "a page" if content.media_type in media.PAGES else content.media_type
        return f"{came} came in place of {lease.media_type}"
    return None
