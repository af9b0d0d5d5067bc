"""How many connections a host gets, and when."""

from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime

FIRST_CONNECTIONS = 4
# Slower than this many times the host's usual answer, plus the margin, means that it is under strain.
_STRAIN_FACTOR = 3
_STRAIN_MARGIN = 0.1
_PAUSE = 0.25
_CAUTIOUS_ROUNDS = 10


@dataclass(slots=True)
class Throttle:
    """Times are seconds on one monotonic clock."""

    maximum: int
    delay: float = 0.0  # between the starts of two requests
    limit: float = FIRST_CONNECTIONS
    busy: int = 0
    not_before: float = 0.0
    _usual: float | None = None
    _recent: float = 0.0
    _last_fall: float = float("-inf")
    _cautious: bool = False

    @property
    def has_room(self) -> bool:
        return self.busy < (1 if self.delay else min(int(self.limit), self.maximum))

    def started(self, now: float) -> None:
        self.busy += 1
        if self.delay:
            self.pause(now + self.delay)

    def pause(self, until: float) -> None:
        self.not_before = max(self.not_before, until)

    def answered(self, started: float, latency: float, now: float) -> None:
        self._recent = latency if self._usual is None else 0.8 * self._recent + 0.2 * latency
        self._usual = min(self._usual or self._recent, self._recent)
        if self._recent <= self._usual * _STRAIN_FACTOR + _STRAIN_MARGIN:
            # Doubles each round at first. After a fall it takes ten rounds to gain one.
            step = 1 / (self.limit * _CAUTIOUS_ROUNDS) if self._cautious else 1
            self.limit = min(self.limit + step, self.maximum)
        elif self.limit >= 2:
            self._fall(started, now)
        else:
            # Slow on one connection too: that is how the host is, and not our doing.
            self._usual, self._cautious = self._recent, False

    def refused(self, started: float, now: float, retry_after: float | None = None) -> None:
        """The host said 429 or 503, or did not answer."""
        self._fall(started, now)
        self.pause(now + max(retry_after or 0, _PAUSE))

    def _fall(self, started: float, now: float) -> None:
        # Requests from before the last fall say nothing about the new limit.
        if started >= self._last_fall:
            self.limit = max(min(self.limit, self.maximum) / 2, 1)
            self._last_fall, self._cautious = now, True


def retry_after(header: str, now: float) -> float | None:
    """The seconds to wait that a `Retry-After` header asks for. `now` is the wall clock.

    >>> retry_after("120", 0), retry_after("Thu, 01 Jan 1970 00:01:00 GMT", 15), retry_after("soon", 0)
    (120.0, 45.0, None)
    """
    if header.strip().replace(".", "", 1).isdecimal():
        return float(header)
    try:
        moment = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() - now, 0)


def backoff(attempt: int) -> float:
    """The wait before the first, second... retry."""
    return float(min(0.5 * 3 ** (attempt - 1), 60))
