"""Hands out the best URL of the hosts that can take one now."""

import asyncio
import heapq
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome, Tries
from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Host, Hosts
from crawlproject.engine.outages import OutageMonitor
from crawlproject.engine.robots import Robots, RobotsLoader
from crawlproject.engine.site import Site
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy.kinds import Skip, State
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Lease, Queue

_LEAST_BACKLOG = 64
_BACKLOG_BYTES = 16_000_000
# The bodies in flight may all come at once, so heavy pages get fewer requests.
_IN_FLIGHT_BYTES = 64_000_000
_BODIES_AVERAGED = 16

# An attempt that the host's record holds, and that no timer queues again.
_SET_ASIDE = Outcome(State.QUEUED, wait=math.inf)

_Key = tuple[int, ...]
_KnownOutcome = Callable[[Lease], Outcome | None]


@dataclass(frozen=True)
class DispatchRules:
    max_requests: int  # in flight, over all hosts
    obey_robots: bool
    needs_robots: bool  # for its rules or for its sitemaps


class Dispatcher:
    def __init__(
        self,
        rules: DispatchRules,
        control: Control,
        site: Site,
        frontier: Frontier,
        queue: Queue,
        hosts: Hosts,
        robots: RobotsLoader,
        outages: OutageMonitor,
    ) -> None:
        self._rules, self._control, self._site = rules, control, site
        self._frontier, self._queue, self._hosts = frontier, queue, hosts
        self._robots, self._outages = robots, outages
        self._heads: dict[str, tuple[_Key, Lease]] = {}  # the best URL of each origin that has room
        self._heap: list[tuple[_Key, str]] = []  # may hold keys that are no longer heads
        self._asleep: set[str] = set()
        self._robots_tasks: dict[str, asyncio.Task[None]] = {}
        # Leasing pauses while this many responses wait to be recorded or committed, so a crash repeats no
        # more. It grows with the requests in flight, whose responses may all come at once.
        self.backlog = _LEAST_BACKLOG
        self.open: dict[int, Attempt] = {}
        self.tries: dict[int, Tries] = {}  # for the next attempt at each URL
        self._downloading = self._budgeted = self._backlog_bytes = 0
        self._usual_body_bytes = 0.0

    @property
    def is_waiting(self) -> bool:
        """Whether more may come without any response to a lease."""
        return self._control.is_waiting or bool(self._robots_tasks)

    @property
    def answered(self) -> int:
        """The attempts that have their response and are not yet recorded."""
        return len(self.open) - self._downloading

    def next_attempt(self, budget_left: int, known_outcome: _KnownOutcome) -> Attempt | None:
        """An attempt that comes with an outcome, such as one that `known_outcome` gives, needs no request."""
        while self._has_room():
            self._refresh_heads(budget_left)
            if not self._heap:
                return None
            key, origin = self._heap[0]
            head = self._heads.get(origin)
            lease = head[1] if head and head[0] == key else None
            if lease and lease.budgeted and self._budgeted >= budget_left:
                return None
            heapq.heappop(self._heap)
            if lease is None:
                continue
            del self._heads[origin]
            self._frontier.touched.add(origin)
            if not self._needs_robots(self._hosts[origin]):
                return self._lease(lease, known_outcome)
            self._load_robots(origin)
        return None

    def downloaded(self, attempt: Attempt, result: Exchange | BaseException | None) -> None:
        """The attempt's connection is free."""
        if not attempt.downloading:
            return
        attempt.downloading = False
        attempt.body_bytes = len(result.body) if isinstance(result, Exchange) else 0
        self._downloading -= 1
        self._backlog_bytes += attempt.body_bytes
        self._usual_body_bytes += (attempt.body_bytes - self._usual_body_bytes) / _BODIES_AVERAGED
        self._hosts.downloaded(
            attempt.lease.origin, attempt.started, result, is_retry=attempt.tries.retries > 0
        )
        self._frontier.touched.add(attempt.lease.origin)

    def close_attempt(self, attempt: Attempt) -> None:
        self.downloaded(attempt, None)
        url_id, outcome = attempt.lease.id, attempt.outcome
        del self.open[url_id]
        self._budgeted -= bool(attempt.lease.budgeted)
        self._backlog_bytes -= attempt.body_bytes
        if outcome and outcome.state == State.QUEUED:
            self.tries[url_id] = outcome.tries
            if outcome.wait == _SET_ASIDE.wait:
                return
            if outcome.wait:
                self._control.later(outcome.wait, lambda: self._frontier.requeue(url_id))
            else:
                self._frontier.requeue(url_id)

    def requeue_untried(self) -> bool:
        """Call this when the frontier is idle. True if it no longer is."""
        untried = self._hosts.take_untried()
        for url_id in untried:
            self._frontier.requeue(url_id)
        return bool(untried)

    async def robots_of(self, origin: str) -> Robots | None:
        """The rules for a request that does not come from the frontier; None if they are not obeyed."""
        host = self._hosts[origin]
        if self._needs_robots(host):
            await asyncio.shield(self._robots_tasks.get(origin) or self._load_robots(origin))
        return host.robots if self._rules.obey_robots else None

    def close(self) -> None:
        for task in self._robots_tasks.values():
            task.cancel()

    def _has_room(self) -> bool:
        total = self._rules.max_requests
        if self._control.stopping or self._downloading + len(self._robots_tasks) >= total:
            return False
        if self._downloading * self._usual_body_bytes > _IN_FLIGHT_BYTES:
            return False
        # With one request at a time, each waits until the last page's links are in.
        return self.answered < (1 if total == 1 else self.backlog) and self._backlog_bytes < _BACKLOG_BYTES

    def _refresh_heads(self, budget_left: int) -> None:
        touched = self._frontier.touched
        while touched:
            origin = touched.pop()
            host, old = self._hosts.get(origin), self._heads.pop(origin, None)
            if host and (not host.has_room or origin in self._robots_tasks or origin in self._asleep):
                continue
            if (head := self._queue.head(origin)) is None:
                continue
            host = host or self._hosts[origin]
            wait = host.throttle.not_before - time.monotonic()
            if wait > 0 and not (host.down or host.to_pass_over or (head[1].budgeted and budget_left <= 0)):
                self._sleep(origin, wait)
                continue
            self._heads[origin] = head
            if old is None or old[0] != head[0]:
                heapq.heappush(self._heap, (head[0], origin))

    def _lease(self, lease: Lease, known_outcome: _KnownOutcome) -> Attempt:
        host = self._hosts[lease.origin]
        attempt = Attempt(lease, self.tries.pop(lease.id, Tries()), time.monotonic())
        self._frontier.move(lease.id, State.QUEUED, State.LEASED)
        self.open[lease.id] = attempt
        self._budgeted += bool(lease.budgeted)
        attempt.outcome = self._refusal(attempt, host) or known_outcome(lease)
        if attempt.outcome is None:
            attempt.downloading = True
            self._downloading += 1
            self.backlog = max(self.backlog, self._downloading * 3 // 2)
            host.throttle.started(attempt.started)
        return attempt

    def _refusal(self, attempt: Attempt, host: Host) -> Outcome | None:
        lease, robots = attempt.lease, host.robots if self._rules.obey_robots else None
        if robots and robots.private:
            return Outcome(State.SKIPPED, Skip.PRIVATE)
        if host.down:
            return Outcome(State.FAILED, host.down, transient=True)
        if robots and robots.failure:
            return Outcome(State.FAILED, robots.failure, transient=robots.transient)
        if robots and not robots.allows(attempt.url):
            return Outcome(State.SKIPPED, Skip.ROBOTS)
        if host.passes_over(lease.id):
            return _SET_ASIDE._replace(tries=attempt.tries)
        return None

    def _needs_robots(self, host: Host) -> bool:
        if not self._rules.needs_robots or host.down:
            return False
        return host.robots is None or host.robots.expires < time.monotonic()

    def _load_robots(self, origin: str) -> asyncio.Task[None]:
        async def load() -> None:
            with self._control.guarded():
                robots = await self._robots.load(origin, keep_page=not self._site.start_answered)
                if robots.transient:
                    self._hosts.failed(origin, origin)
                    if await self._outages.was_outage(origin, unreachable=True):
                        return
                self._hosts.set_robots(origin, robots, obey=self._rules.obey_robots)

        def loaded(_task: object) -> None:
            del self._robots_tasks[origin]
            self._frontier.touched.add(origin)
            self._control.wake()

        task = self._robots_tasks[origin] = asyncio.create_task(load())
        task.add_done_callback(loaded)
        return task

    def _sleep(self, origin: str, wait: float) -> None:
        def rise() -> None:
            self._asleep.discard(origin)
            self._frontier.touched.add(origin)

        self._asleep.add(origin)
        self._control.later(wait, rise)
