"""Ends a crawl at `max_bytes`."""

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy.kinds import Skip, State
from crawlproject.store import runs
from crawlproject.store.database import Database


class ByteBudget:
    """The response that reaches the limit is the last one to be kept."""

    def __init__(self, db: Database, max_bytes: int | None) -> None:
        self._db, self._max_bytes = db, max_bytes
        self._largest = 0
        self.recount()

    def recount(self) -> None:
        """Call this whenever no attempt is open and responses may have been taken back."""
        self._left = self._max_bytes - runs.bytes_spent(self._db) if self._max_bytes else 1 << 62

    def has_room(self, in_flight: int) -> bool:
        """Near the limit fewer requests go at once, so that few are downloaded in vain."""
        return in_flight * self._largest < self._left

    async def review(self, attempt: Attempt, _exchange: Exchange) -> None:
        if not self._max_bytes or attempt.state != State.DONE:
            return
        if self._left <= 0:
            attempt.outcome = Outcome(State.SKIPPED, Skip.BUDGET)
            return
        response = attempt.content or attempt.lease
        size = (response.size or 0) if response.digest else 0
        self._left -= size
        self._largest = max(self._largest, size)
