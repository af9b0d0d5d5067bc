"""One run of a crawl, from its first lease to its last commit."""

import asyncio
import time
from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler

from crawlproject.console import Console
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.options import Options
from crawlproject.engine.parts import Parts
from crawlproject.fetch.exchange import Exchange
from crawlproject.fetch.partial import drop_untouched
from crawlproject.policy import urls
from crawlproject.policy.kinds import Skip, State
from crawlproject.store import guesses, runs
from crawlproject.store.queue import Lease

_COMMIT_SECONDS = 0.1


class Crawl(Parts):
    """Only Scrapy's components see this whole."""

    def __init__(
        self, crawler: Crawler, options: Options, console: Console, rules: str, *, dry: bool = False
    ) -> None:
        self.began = time.monotonic()
        # Listeners. Those of an exchange are called before its spooled files are moved or removed.
        self.on_exchange: list[Callable[[Exchange], None]] = []
        self.on_failure: list[Callable[[Request, Exception], None]] = []
        self.before_finish: list[Callable[[], bool]] = []  # True if it has begun more work
        self.before_commit: list[Callable[[], None]] = []
        self.after_commit: list[Callable[[], None]] = []
        self._finished = self._announced = False
        self._uncommitted = 0
        self._commit_timer: asyncio.TimerHandle | None = None
        super().__init__(crawler, options, console, rules, dry=dry)

    @property
    def complete(self) -> bool:
        """The frontier is empty and nothing has stopped the run, so the results may be finished."""
        return self._finished and not self.control.stopped

    def next_attempt(self) -> Attempt | None:
        """The next one that needs a request."""
        self.pool.max_waiting = self.dispatcher.backlog * 3 // 4
        self.pool.expect(self.frontier.counts[State.QUEUED])
        while True:
            if self._uncommitted and self.dispatcher.answered + self._uncommitted >= self.dispatcher.backlog:
                self.commit()
            if not self._bytes.has_room(len(self.dispatcher.open)):
                return None
            attempt = self.dispatcher.next_attempt(self.recorder.budget_left, self._known_outcome)
            if attempt is None or attempt.outcome is None:
                return attempt
            self.record(attempt)

    def _known_outcome(self, lease: Lease) -> Outcome | None:
        outcome = self._safeguards.known_outcome(lease) or self._guesses.known_outcome(lease)
        if outcome is None and self._traps and not self._traps.admits(lease):
            return Outcome(State.SKIPPED, Skip.TRAP)
        return outcome

    def record(self, attempt: Attempt) -> None:
        """End an attempt that has its outcome. Doing so twice does no harm."""
        if self.dispatcher.open.get(attempt.lease.id) is not attempt or self.control.broken:
            return
        with self.control.guarded():
            self.dispatcher.close_attempt(attempt)
            self.recorder.record(attempt)
            self._queue.trim()
            self._uncommitted += 1
            if self._commit_timer is None:
                self._commit_timer = asyncio.get_running_loop().call_later(_COMMIT_SECONDS, self.commit)

    def commit(self) -> bool:
        """Returns False once nothing can be committed any more."""
        if self._commit_timer:
            self._commit_timer.cancel()
        self._commit_timer, self._uncommitted = None, 0
        if self.control.broken or not self.site.start_answered:
            return False
        with self.control.guarded():
            if not self._announced and self.is_update:
                self.history.begin_update()
            for listener in self.before_commit:
                listener()
            self.db.commit()
            if not self._announced:
                self._announce()
            if self.tree:
                self.tree.journal.carry_out()
            self.console.flush()
            for listener in self.after_commit:
                listener()
        return not self.control.broken

    def find_more(self) -> bool:
        """Scrapy's engine has nothing to do. Returns False if the crawl is complete."""
        lost = list(self.dispatcher.open.values())
        for attempt in lost:
            attempt.outcome = attempt.outcome or Outcome(State.FAILED, "a middleware dropped its request")
            self.record(attempt)
        if lost or self.control.stopping or self._safeguards.is_checking():
            return True
        if self.dispatcher.requeue_untried():
            return True
        if not self.site.start_answered and self.site.has_list:
            self.control.stop(f"none of the {len(self.options.starts):,} starts could be fetched")
            return True
        self.take_back()
        if self._safeguards.begin_recount():
            self._bytes.recount()
            self.recorder.offer_start()
            return True
        queued = self.frontier.counts[State.QUEUED]
        self.recorder.offer_sitemaps()
        if self.tree:
            guesses.guess_again(self.db, self.frontier)
            self._asset_hosts.admit_documents()
        if self.frontier.counts[State.QUEUED] > queued or any(it() for it in self.before_finish):
            return True
        if probing := self._prober.pending():
            self.control.wait_for(probing)
            return True
        if queued and self.recorder.budget_left > 0 and self._bytes.has_room(0):
            if self.frontier.touched:
                return True
            raise RuntimeError(f"{queued} URLs are queued, and no host takes them")
        self._safeguards.conclude()
        runs.close_frontier(self.db)
        self._finished = True
        self.commit()
        return False

    def take_back(self) -> None:
        """Undo the responses that have turned out to be stand-ins for the real ones."""
        if self.commit():
            with self.control.guarded():
                self._safeguards.take_back()
            self.commit()

    async def close(self) -> None:
        self.control.close()
        self.dispatcher.close()
        await self._renderer.close()
        await self.pool.close()
        if not self.complete:
            self.take_back()
        elif self.commit():
            with self.control.guarded():
                self.history.compare()
                runs.finish(self.db, self.run)
        # The second commit stores that the first one's moves are made.
        if self.commit() and self.commit():
            with self.control.guarded():
                if self.complete:
                    self.history.end_update(self.options.history)
                if self.tree and self.complete:
                    drop_untouched(self.tree.journal.scratch, time.monotonic() - self.began)
                if self.tree:
                    self.tree.journal.clear_scratch()

    def release(self) -> None:
        if self._commit_timer:
            self._commit_timer.cancel()
        self._workspace.close(keep=self._announced)

    def _announce(self) -> None:
        self._announced = True
        self._workspace.announce()
        if urls.origin_of(self.options.start) != urls.origin_of(self.site.home):
            self.console.say(f"The start redirects to {self.site.home}, so the scope follows it.")
