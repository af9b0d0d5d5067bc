"""The one owner of each host's health: its throttle, its robots.txt, its failures, and giving it up."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from crawlproject.engine.retries import retry_after
from crawlproject.engine.robots import Robots
from crawlproject.engine.throttle import Throttle
from crawlproject.fetch.errors import NetworkError, PartialDownloadError
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy import limits
from crawlproject.policy.statuses import GATEWAY_ERRORS, SLOW_DOWN

# After this many different URLs have failed in a row, the host is in doubt and not just the URLs.
_FAILING_STREAK = 4
# Once a host has failed for twice its patience, this many URLs are passed over before each further trial.
_PASSED_OVER = (16, 256, 4096)
_NOT_TRIED = "not tried: its host has stopped answering"


@dataclass(slots=True)
class Host:
    throttle: Throttle
    robots: Robots | None = None
    failures: dict[str, float] = field(default_factory=dict)  # in a row, by URL: when it first failed
    down: str | None = None  # why none of its URLs is tried
    # While it is on trial, it gets one request at a time, each without retries.
    is_on_trial: bool = False
    gaps: int = 0  # how often it has had URLs passed over
    to_pass_over: int = 0
    untried: list[int] = field(default_factory=list)  # those URLs; they stay leased
    had_last_trial: bool = False

    @property
    def has_room(self) -> bool:
        return not self.throttle.busy if self.is_on_trial else self.throttle.has_room

    @property
    def is_failing(self) -> bool:
        return len(self.failures) >= _FAILING_STREAK

    @property
    def failing_for(self) -> float:
        return time.monotonic() - next(iter(self.failures.values())) if self.is_failing else -1

    def passes_over(self, url_id: int) -> bool:
        """Whether a URL that is next in turn is set aside until the host has answered another."""
        if not self.to_pass_over or self.down:
            return False
        self.to_pass_over -= 1
        self.untried.append(url_id)
        return True

    def acquit(self) -> None:
        self.failures, self.gaps, self.to_pass_over = {}, 0, 0
        self.is_on_trial = self.had_last_trial = False


class Hosts:
    """Hosts are known by their origins."""

    def __init__(self, new_throttle: Callable[[], Throttle], patience: float) -> None:
        """`patience` is how long one URL's retries can take."""
        self._new_throttle, self._delay, self._patience = new_throttle, new_throttle().delay, patience
        self._hosts: dict[str, Host] = {}
        self.failures_in_a_row: set[str] = set()  # the URLs, on whatever hosts

    def __getitem__(self, origin: str) -> Host:
        host = self._hosts.get(origin)
        if host is None:
            host = self._hosts[origin] = Host(self._new_throttle())
        return host

    def get(self, origin: str) -> Host | None:
        return self._hosts.get(origin)

    def set_robots(self, origin: str, robots: Robots, *, obey: bool) -> None:
        host = self[origin]
        host.robots = robots
        if obey and robots.allows(f"{origin}/robots.txt"):
            host.throttle.delay = max(self._delay, robots.delay)
            host.throttle.pause(time.monotonic() + host.throttle.delay)

    def downloaded(
        self, origin: str, started: float, result: Exchange | BaseException | None, *, is_retry: bool
    ) -> None:
        """A request has given its connection back. Without a `result`, it says nothing of the host."""
        throttle, now = self[origin].throttle, time.monotonic()
        if isinstance(result, Exchange):
            # A URL that fails again is more likely broken than its host overloaded.
            if result.status in SLOW_DOWN or (result.status in GATEWAY_ERRORS and not is_retry):
                throttle.refused(started, now, min(retry_after(result) or 0, limits.RETRY_AFTER_SECONDS))
            elif result.status not in GATEWAY_ERRORS:
                throttle.answered(started, result.latency, now, result.protocol == "HTTP/2")
        elif isinstance(result, NetworkError) and not isinstance(result, PartialDownloadError):
            if not is_retry or self[origin].is_failing:
                throttle.failed(started, now)
        throttle.busy -= 1
        if throttle.delay:
            throttle.pause(now + throttle.delay)

    def answered(self, origin: str) -> list[int]:
        """The host works. Returns the URLs that were passed over while it seemed not to."""
        self.failures_in_a_row.clear()
        host = self[origin]
        if not (host.failures or host.is_on_trial):
            return []
        host.acquit()
        untried, host.untried = host.untried, []
        return untried

    def failed(self, origin: str, url: str) -> None:
        self.failures_in_a_row.add(url)
        self[origin].failures.setdefault(url, time.monotonic())

    def deserves_retries(self, origin: str) -> bool:
        host = self[origin]
        return not host.is_on_trial and host.failing_for < self._patience

    def put_on_trial(self, origin: str) -> None:
        """For a host that takes connections, but whose URLs keep failing. Just a few may be broken."""
        host = self[origin]
        if host.is_on_trial and host.failing_for >= 2 * self._patience and not host.to_pass_over:
            host.to_pass_over = _PASSED_OVER[min(host.gaps, len(_PASSED_OVER) - 1)]
            host.gaps += 1
        host.is_on_trial = True

    def take_untried(self) -> list[int]:
        """What to queue again once nothing else is left: a host's newest as a last trial, then the rest."""
        taken = []
        for host in self._hosts.values():
            if host.untried and host.is_on_trial and not host.had_last_trial:
                host.had_last_trial, host.to_pass_over = True, 0
                host.untried.sort()
                taken.append(host.untried.pop())
            elif host.untried:
                host.down = host.down or (_NOT_TRIED if host.is_on_trial else None)
                taken += host.untried
                host.untried = []
        return taken

    def give_up(self, origin: str, cause: str) -> None:
        self[origin].down = cause

    def forget_failures(self, origin: str) -> None:
        self.failures_in_a_row.clear()
        self[origin].failures.clear()

    def recover(self) -> None:
        """The network is back, so every host gets another chance."""
        self.failures_in_a_row.clear()
        for host in self._hosts.values():
            host.acquit()
            host.down = None
            if host.robots and host.robots.transient:
                host.robots = None
