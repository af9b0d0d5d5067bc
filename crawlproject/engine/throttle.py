"""How many requests a host gets at once, and when.

The limit doubles while that raises the rate of responses, and halves while that shortens them. Either is
judged by comparing the mean latency at two loads, so a host that is just slow or erratic keeps its limit.
"""

import math
from dataclasses import dataclass, field
from datetime import UTC
from email.utils import parsedate_to_datetime
from enum import Enum, auto

FIRST_CONNECTIONS = 4
# Requests are queueing if twice the load takes this many times as long: the rate gains under a quarter.
_QUEUE_FACTOR = 1.6
# If the latency has grown by less than this, the host has room to spare and the limit is quadrupled.
_SPARE_FACTOR = 1.15
# A change in latency counts once it is past both of these.
_STANDARD_ERRORS = 3
_MARGIN_SECONDS = 0.015
_ROUND_RESPONSES = 12
# The rounds that a limit is held before a higher one is tried. They double with each try that fails.
_FIRST_HOLD, _LONGEST_HOLD = 8, 64
_PAUSE_SECONDS = 0.25
# After a refusal, it takes this many responses a connection to gain one connection in eight.
_CAUTIOUS_ROUNDS = 10


@dataclass(slots=True)
class _Round:
    """Some responses that came under one limit."""

    limit: int
    began: float
    ended: float = math.inf
    count: int = 0
    latency: float = 0.0  # the mean
    load: int = 1  # the most requests in flight
    _squares: float = 0.0

    def add(self, latency: float) -> None:
        self.count += 1
        deviation = latency - self.latency
        self.latency += deviation / self.count
        self._squares += deviation * (latency - self.latency)

    def is_heavier_than(self, other: _Round) -> bool:
        return self.load > other.load * 1.25

    def queues_beside(self, other: _Round) -> bool:
        factor = _QUEUE_FACTOR ** min(math.log2(self.load / other.load), 1)
        variance = (self._squares + other._squares) / max(self.count + other.count - 2, 1)
        noise = _STANDARD_ERRORS * math.sqrt(variance / self.count + variance / other.count)
        threshold = max(other.latency * factor, other.latency + max(noise, _MARGIN_SECONDS))
        return self.is_heavier_than(other) and self.latency > threshold


class _Phase(Enum):
    RISING = auto()  # in short rounds, since nothing has queued yet
    PROBING = auto()  # rising, in full rounds
    FALLING = auto()
    HOLDING = auto()


@dataclass(slots=True)
class Throttle:
    """Times are seconds on one monotonic clock."""

    max_connections: int
    delay: float = 0.0  # between the starts of two requests
    max_streams: int = 0  # takes the place of `max_connections` once the host has answered in HTTP/2
    spare_requests: int = 0  # beyond `max_streams`, for a host that takes all those; the client holds them
    busy: int = 0
    not_before: float = 0.0
    limit: int = field(init=False)
    _maximum: int = field(init=False)
    _ceiling: float = math.inf  # set by refusals
    _lowest_ceiling: int = 1
    _last_failure: float = -math.inf
    _accepted: int = 0  # of the requests that were in flight then
    _phase: _Phase = _Phase.RISING
    _round: _Round = field(init=False)
    _earlier: list[_Round] = field(default_factory=list)  # what the current round is compared with
    _heavier: _Round | None = None  # the round that the last fall began from
    _unsettled: int = 0  # responses to pass over, since an earlier limit still shows in them
    _hold: int = _FIRST_HOLD // 2
    _rounds_held: int = 0

    def __post_init__(self) -> None:
        self._maximum = self.max_connections
        self.limit = min(FIRST_CONNECTIONS, self._maximum)
        self._round = _Round(self.limit, -math.inf)

    @property
    def has_room(self) -> bool:
        if self.delay:
            return not self.busy
        takes_all = self.limit == self._maximum == self.max_streams and self._ceiling == math.inf
        return self.busy < self.limit + self.spare_requests * takes_all

    def started(self, now: float) -> None:
        self.busy += 1
        if self.delay:
            self.pause(now + self.delay)

    def pause(self, until: float) -> None:
        self.not_before = max(self.not_before, until)

    def answered(self, started: float, latency: float, now: float, multiplexed: bool = False) -> None:
        """Call this while the request still counts as busy."""
        self._maximum = self.max_streams if multiplexed and self.max_streams else self.max_connections
        if self._ceiling < self._maximum:
            self._ceiling += max(1 / self._ceiling, 1 / 8) / _CAUTIOUS_ROUNDS
        if self.limit > self._maximum:
            self._move(_Phase.RISING, self._maximum, now)
        current = self._round
        current.load = max(current.load, min(self.busy, self.limit))
        if started < current.began:
            # A round ends with its fastest responses, and would look too good without its late ones.
            for earlier in (*self._earlier, self._heavier):
                if earlier and earlier.began <= started < earlier.ended:
                    earlier.add(latency)
        if self._phase is _Phase.RISING:
            if started >= current.began:
                current.add(latency)
            if current.count >= max(current.load * 0.75, FIRST_CONNECTIONS):
                self._judge_rise(current, now)
        elif self._unsettled:
            self._unsettled -= 1
        else:
            current.add(latency)
            if current.count >= max(current.load, _ROUND_RESPONSES):
                match self._phase:
                    case _Phase.PROBING:
                        self._judge_rise(current, now)
                    case _Phase.FALLING:
                        self._judge_fall(current, now)
                    case _Phase.HOLDING:
                        self._judge_hold(current, now)

    def failed(self, started: float, now: float) -> None:
        """The host did not answer."""
        # Requests from before the last fall say nothing of the limit that it led to.
        if started >= self._last_failure:
            self._last_failure, self._ceiling = now, max(self.limit // 2, 1)
            self._accepted, self._lowest_ceiling = self.limit, max(self.limit // 8, 1)
            self._move(_Phase.RISING, self.limit, now)
        self.pause(now + _PAUSE_SECONDS)

    def refused(self, started: float, now: float, retry_after: float = 0) -> None:
        """The host says that it is overloaded. If it refused most of a round, halving is not enough."""
        self.failed(started, now)
        self._accepted -= 1
        if self.limit > max(self._accepted, self._lowest_ceiling):
            self._ceiling = max(self._accepted, self._lowest_ceiling)
            self._move(_Phase.RISING, self.limit, now)
        self.pause(now + retry_after)

    def _judge_rise(self, current: _Round, now: float) -> None:
        if self._is_queueing(current):
            self._fall(current, now)
        elif current.load < self.limit:
            self._move(self._phase, self.limit, now)  # the crawl has too few URLs to try this limit
        elif self._may_rise:
            has_spare = self._earlier and current.latency < self._earlier[-1].latency * _SPARE_FACTOR
            self._rise(current, 4 if has_spare else 2, now)
        else:
            self._move(_Phase.HOLDING, self.limit, now)

    def _judge_fall(self, current: _Round, now: float) -> None:
        assert self._heavier
        still_queueing = self._is_queueing(current)
        is_shorter = current.latency * _SPARE_FACTOR < self._heavier.latency
        if not (self._heavier.queues_beside(current) or (still_queueing and is_shorter)):
            # Halving did not help, so the host has changed, and what was known of it is out of date.
            self._earlier, limit = [current], self._heavier.limit
        elif self.limit > 1 and (still_queueing or not any(map(current.is_heavier_than, self._earlier))):
            self._fall(current, now)
            return
        else:
            limit = self.limit
        self._hold = min(self._hold * 2, _LONGEST_HOLD)
        self._move(_Phase.HOLDING, limit, now)

    def _judge_hold(self, current: _Round, now: float) -> None:
        self._rounds_held += 1
        if self._is_queueing(current):
            self._fall(current, now)
        elif self._rounds_held >= self._hold and current.load >= self.limit and self._may_rise:
            self._rise(current, 2, now)
        else:
            self._round = _Round(self.limit, now)

    @property
    def _may_rise(self) -> bool:
        return self.limit + 1 <= min(self._maximum, self._ceiling)

    def _is_queueing(self, current: _Round) -> bool:
        return any(map(current.queues_beside, self._earlier))

    def _rise(self, current: _Round, factor: int, now: float) -> None:
        self._earlier = [*filter(current.is_heavier_than, self._earlier), current]
        self._move(_Phase.PROBING if self._heavier else _Phase.RISING, self.limit * factor, now)

    def _fall(self, current: _Round, now: float) -> None:
        self._heavier = current
        self._move(_Phase.FALLING, current.load // 2, now)

    def _move(self, phase: _Phase, limit: int, now: float) -> None:
        self.limit = max(int(min(limit, self._maximum, self._ceiling)), 1)
        self._round.ended = now
        self._phase, self._round = phase, _Round(self.limit, now)
        self._unsettled, self._rounds_held = self.busy, 0


def retry_after(header: str, now: float) -> float | None:
    """The seconds to wait that a `Retry-After` header asks for. `now` is the wall clock.

    >>> retry_after("120", 0), retry_after("Thu, 01 Jan 1970 00:01:00 GMT", 15), retry_after("soon", 0)
    (120.0, 45.0, None)
    """
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except ValueError, OverflowError:
        return None
    return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now, 0)


def backoff(attempt: int) -> float:
    """The wait before the first, second... retry."""
    return float(min(0.5 * 3 ** (attempt - 1), 60))
