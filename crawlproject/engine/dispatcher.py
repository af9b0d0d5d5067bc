"""Hands out the best URL of the hosts that can take one now."""

from __future__ import annotations

import asyncio
import heapq
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crawlproject.engine.attempt import Attempt, Tries
from crawlproject.engine.robots import Robots, fetch_robots
from crawlproject.engine.throttle import Throttle
from crawlproject.policy.kinds import Role, Skip, State
from crawlproject.store.queue import Lease

if TYPE_CHECKING:
    from crawlproject.engine.crawl import Crawl

_BACKLOG = 64
_BACKLOG_BYTES = 8_000_000


@dataclass(slots=True)
class Host:
    throttle: Throttle
    head: tuple[tuple[int, ...], Lease] | None = None
    robots: Robots | None = None
    robots_task: asyncio.Task[None] | None = None
    asleep: bool = False
    down: str | None = None  # why all its URLs fail without being tried


class Dispatcher:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl
        settings = crawl.crawler.settings
        self._total = settings.getint("CONCURRENT_REQUESTS") or 1 << 30
        self._max = settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._delay = settings.getfloat("DOWNLOAD_DELAY")
        self._obeys = settings.getbool("ROBOTSTXT_OBEY")
        self._agent = settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"].partition("/")[0]
        self._hosts: dict[str, Host] = {}
        self._heads: list[tuple[tuple[int, ...], str]] = []
        self._timers: set[asyncio.TimerHandle] = set()
        self._robots_tasks = 0
        self.tries: dict[int, Tries] = {}
        self.open: dict[int, Attempt] = {}
        self._downloading = self._budgeted = self._backlog_bytes = 0

    @property
    def is_waiting(self) -> bool:
        """Whether more may come without any answer to a lease."""
        return bool(self._timers or self._robots_tasks)

    def host(self, origin: str) -> Host:
        if origin not in self._hosts:
            self._hosts[origin] = Host(Throttle(self._max, self._delay))
        return self._hosts[origin]

    def next_attempt(self) -> Attempt | None:
        crawl = self._crawl
        while self._has_room():
            self._refresh_heads()
            if not self._heads:
                return None
            key, origin = self._heads[0]
            host = self._hosts[origin]
            lease = host.head[1] if host.head and host.head[0] == key else None
            if lease and lease.budgeted and self._budgeted >= crawl.recorder.budget_left:
                return None
            heapq.heappop(self._heads)
            if lease is None:
                continue
            host.head = None
            crawl.frontier.touched.add(origin)
            if self._needs_robots(host):
                self._load_robots(origin, host)
                continue
            attempt = self._lease(lease, host)
            if attempt.state is None:
                return attempt
            crawl.settle(attempt)
        return None

    def downloaded(self, attempt: Attempt) -> None:
        """Its connection is free."""
        if not attempt.downloading:
            return
        attempt.downloading = False
        self._downloading -= 1
        self._backlog_bytes += attempt.body_bytes
        throttle = self._hosts[attempt.lease.origin].throttle
        throttle.busy -= 1
        if throttle.delay:
            throttle.pause(time.monotonic() + throttle.delay)
        self._crawl.frontier.touched.add(attempt.lease.origin)

    def close_attempt(self, attempt: Attempt) -> None:
        self.downloaded(attempt)
        url_id = attempt.lease.id
        del self.open[url_id]
        self._budgeted -= attempt.lease.budgeted
        self._backlog_bytes -= attempt.body_bytes
        if attempt.state == State.QUEUED:
            self.tries[url_id] = attempt.tries
            if attempt.wait:
                self._later(attempt.wait, lambda: self._crawl.frontier.requeue(url_id))
            else:
                self._crawl.frontier.requeue(url_id)

    async def robots_of(self, origin: str) -> Robots | None:
        """For a request that does not come from the frontier."""
        host = self.host(origin)
        if self._needs_robots(host):
            await asyncio.shield(host.robots_task or self._load_robots(origin, host))
        return host.robots if self._obeys else None

    def forget_failures(self) -> None:
        """The network is back, so every host gets another chance."""
        for host in self._hosts.values():
            host.down = None
            if host.robots and host.robots.transient:
                host.robots = None

    def close(self) -> None:
        for timer in self._timers:
            timer.cancel()
        for host in self._hosts.values():
            if host.robots_task:
                host.robots_task.cancel()

    def _has_room(self) -> bool:
        crawl = self._crawl
        if crawl.stopping or self._downloading + self._robots_tasks >= self._total:
            return False
        answered = len(self.open) - self._downloading
        if answered + crawl.uncommitted >= _BACKLOG and crawl.uncommitted:
            crawl.commit()
        # One at a time means each after the last page's links are in.
        return answered < (1 if self._total == 1 else _BACKLOG) and self._backlog_bytes < _BACKLOG_BYTES

    def _refresh_heads(self) -> None:
        touched = self._crawl.frontier.touched
        while touched:
            origin = touched.pop()
            host = self._hosts.get(origin)
            if host and (host.robots_task or host.asleep or not host.throttle.has_room):
                host.head = None
                continue
            head = self._crawl.queue.head(origin)
            if head is None:
                if host:
                    host.head = None
                continue
            host = host or self.host(origin)
            old, host.head = host.head, head
            wait = host.throttle.not_before - time.monotonic()
            if (
                wait > 0
                and not host.down
                and not (head[1].budgeted and self._crawl.recorder.budget_left <= 0)
            ):
                self._sleep(origin, host, wait)
            elif old is None or old[0] != head[0]:
                heapq.heappush(self._heads, (head[0], origin))

    def _lease(self, lease: Lease, host: Host) -> Attempt:
        attempt = Attempt(lease, self.tries.pop(lease.id, Tries()), time.monotonic(), downloading=False)
        self._crawl.frontier.move(lease.id, State.QUEUED, State.LEASED)
        self.open[lease.id] = attempt
        self._budgeted += lease.budgeted
        robots = host.robots if self._obeys else None
        if robots and robots.private:
            attempt.end(State.SKIPPED, Skip.PRIVATE)
        elif cause := host.down or (robots and robots.failure):
            attempt.end(State.FAILED, cause)
            attempt.transient = bool(host.down or (robots and robots.transient))
        elif robots and not robots.allows(attempt.url):
            attempt.end(State.SKIPPED, Skip.ROBOTS)
        elif not lease.roles & Role.START and self._crawl.frontier.repeated_page(lease.url):
            attempt.end(State.SKIPPED, Skip.TRAP)
        else:
            attempt.downloading = True
            self._downloading += 1
            host.throttle.started(attempt.started)
        return attempt

    def _needs_robots(self, host: Host) -> bool:
        if not (self._obeys or self._crawl.options.sitemap) or host.down:
            return False
        return host.robots is None or host.robots.expires < time.monotonic()

    def _load_robots(self, origin: str, host: Host) -> asyncio.Task[None]:
        async def load() -> None:
            with self._crawl.guarded():
                robots = await fetch_robots(self._crawl.asker, origin, self._agent)
                if robots.transient and await self._crawl.outages.was_outage(
                    origin, origin, unreachable=True
                ):
                    return
                host.robots = robots
                if self._obeys and robots.allows(f"{origin}/robots.txt"):
                    host.throttle.delay = max(self._delay, robots.delay)
                    host.throttle.pause(time.monotonic() + host.throttle.delay)

        def loaded(_task: object) -> None:
            self._robots_tasks -= 1
            host.robots_task = None
            self._crawl.frontier.touched.add(origin)
            self._crawl.wake()

        self._robots_tasks += 1
        host.robots_task = asyncio.create_task(load())
        host.robots_task.add_done_callback(loaded)
        return host.robots_task

    def _sleep(self, origin: str, host: Host, wait: float) -> None:
        def rise() -> None:
            host.asleep = False
            self._crawl.frontier.touched.add(origin)

        host.head, host.asleep = None, True
        self._later(wait, rise)

    def _later(self, wait: float, action: Callable[[], None]) -> None:
        def ring() -> None:
            self._timers.discard(timer)
            with self._crawl.guarded():
                action()
            self._crawl.wake()

        timer = asyncio.get_running_loop().call_later(max(wait, 0.001), ring)
        self._timers.add(timer)
