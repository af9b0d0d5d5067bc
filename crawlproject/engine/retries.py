"""Whether and when a failed request is sent again."""

import time
from dataclasses import dataclass

from crawlproject.engine import throttle
from crawlproject.fetch.exchange import Exchange

# A server that says when to come back has not failed, so it gets more tries.
_EXTRA_PATIENT_RETRIES = 4


def retry_after(exchange: Exchange) -> float | None:
    return throttle.retry_after(exchange.header("Retry-After"), time.time())


@dataclass(frozen=True)
class RetryPolicy:
    times: int = 2
    statuses: frozenset[int] = frozenset({408, 429, 500, 502, 503, 504})

    def wait(self, retries: int, exchange: Exchange | None = None) -> float | None:
        """The seconds before the next try after so many retries, or None if they are used up.

        >>> [RetryPolicy(times=2).wait(retries) for retries in range(3)]
        [0.5, 1.5, None]
        """
        asked = retry_after(exchange) if exchange else None
        patient = asked is not None or (exchange is not None and exchange.status == 429)
        if not self.times or retries >= self.times + patient * _EXTRA_PATIENT_RETRIES:
            return None
        if asked is not None:
            return max(asked, 0.5)
        return min(throttle.backoff(retries + 1), 5 if patient else 60)
