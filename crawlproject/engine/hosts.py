"""The one owner of each host's health: its throttle, its robots.txt, its failures, and giving it up."""

import time
from dataclasses import dataclass, field

from crawlproject.engine.retries import SLOW_DOWN, retry_after
from crawlproject.engine.robots import Robots
from crawlproject.engine.throttle import Throttle
from crawlproject.fetch.errors import NetworkError, PartialDownloadError
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy import limits

# After this many different URLs have failed in a row, the host is in doubt and not just the URLs.
_FAILING_STREAK = 4
# A failing host gets this many trials in a row. From then on, ever more URLs are passed over between trials.
_TRIALS_IN_A_ROW = 4
# What a proxy answers when the server behind it has no worker free.
_GATEWAY_ERRORS = frozenset({502, 504})


@dataclass(slots=True)
class Host:
    throttle: Throttle
    robots: Robots | None = None
    failures: dict[str, float] = field(default_factory=dict)  # in a row, by URL: when it first failed
    down: str | None = None  # why none of its URLs is tried
    # While it is on trial, it gets one request at a time, each without retries.
    trials: int | None = None
    to_pass_over: int = 0
    untried: list[int] = field(default_factory=list)

    @property
    def has_room(self) -> bool:
        return self.throttle.has_room if self.trials is None else not self.throttle.busy

    @property
    def is_failing(self) -> bool:
        return len(self.failures) >= _FAILING_STREAK

    def refusal(self, url_id: int) -> str | None:
        """Why a URL that is next in turn fails without a request, if it does."""
        if self.to_pass_over and not self.down:
            self.to_pass_over -= 1
            self.untried.append(url_id)
            return "not tried: its host has stopped answering"
        return self.down


class Hosts:
    """Hosts are known by their origins."""

    def __init__(self, max_connections: int, max_streams: int, delay: float, patience: float) -> None:
        """`patience` is how long one URL's retries can take."""
        self._max_connections, self._delay, self._patience = max_connections, delay, patience
        self._max_streams = max_streams
        self._hosts: dict[str, Host] = {}
        self.failures_in_a_row: set[str] = set()  # the URLs, on whatever hosts

    def __getitem__(self, origin: str) -> Host:
        host = self._hosts.get(origin)
        if host is None:
            host = self._hosts[origin] = Host(Throttle(self._max_connections, self._delay, self._max_streams))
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
            if result.status in SLOW_DOWN or (result.status in _GATEWAY_ERRORS and not is_retry):
                throttle.refused(started, now, min(retry_after(result) or 0, limits.RETRY_AFTER_SECONDS))
            elif result.status not in _GATEWAY_ERRORS:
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
        if not host.failures and host.trials is None:
            return []
        untried = host.untried
        host.failures, host.trials, host.to_pass_over, host.untried = {}, None, 0, []
        return untried

    def failed(self, origin: str, url: str) -> None:
        self.failures_in_a_row.add(url)
        self[origin].failures.setdefault(url, time.monotonic())

    def deserves_retries(self, origin: str) -> bool:
        host = self[origin]
        failing_for = time.monotonic() - min(host.failures.values()) if host.is_failing else -1
        return host.trials is None and failing_for < self._patience

    def put_on_trial(self, origin: str) -> None:
        """For a host that takes connections, but whose URLs keep failing."""
        host = self[origin]
        host.trials = 0 if host.trials is None else host.trials + 1
        if host.trials >= _TRIALS_IN_A_ROW:
            host.to_pass_over = 4 ** (host.trials - _TRIALS_IN_A_ROW + 1)

    def give_up(self, origin: str, cause: str) -> None:
        self[origin].down = cause

    def forget_failures(self, origin: str) -> None:
        self.failures_in_a_row.clear()
        self[origin].failures.clear()

    def recover(self) -> None:
        """The network is back, so every host gets another chance."""
        for origin, host in self._hosts.items():
            self.answered(origin)
            host.down = None
            if host.robots and host.robots.transient:
                host.robots = None
