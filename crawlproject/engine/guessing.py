"""Keeps the file names that scripts hold from flooding a site with wrong guesses."""

from collections import Counter

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.control import Control
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy import limits, media, urls
from crawlproject.policy.kinds import Kind, Role, Skip, State
from crawlproject.store.queue import Lease

_Group = tuple[str | None, str, str]


class GuessMonitor:
    """The names of one script with one folder and ending are mostly all right or all wrong."""

    def __init__(self, control: Control) -> None:
        self._control = control
        self._wrong: Counter[_Group] = Counter()
        self._right: set[_Group] = set()

    def known_outcome(self, lease: Lease) -> Outcome | None:
        if lease.roles != Role.GUESS or lease.media_type:
            return None
        group = _group_of(lease)
        is_unlikely = self._wrong[group] >= limits.WRONG_GUESSES and group not in self._right
        return Outcome(State.SKIPPED, Skip.UNLIKELY_GUESS) if is_unlikely else None

    async def review(self, attempt: Attempt, _exchange: Exchange) -> None:
        lease, outcome = attempt.lease, attempt.outcome
        if lease.roles == Role.GUESS and outcome:
            if outcome.state == State.DONE:
                self._right.add(_group_of(lease))
            elif outcome.state in (State.FAILED, State.SKIPPED) and not outcome.transient:
                self._wrong[_group_of(lease)] += 1
        if attempt.content is None:
            return
        others = attempt.parsed.others
        if attempt.content.media_type in media.DATA and not lease.roles & ~(Role.PAGE | Role.LINKED):
            others.clear()  # a data set to download, which no script reads
        elif sum(kind == Kind.GUESS for kind, _ in others) >= limits.GUESSES:
            self._control.notes.append(
                f"{lease.url} names {limits.GUESSES:,} files or more, the limit; any others were not sought."
            )


def _group_of(lease: Lease) -> _Group:
    return lease.referrer, urls.folder_of(lease.url), urls.extension_of(lease.url)
