"""The user's limit on the bytes a second of all transfers together."""

import asyncio
import time

# What may be received at once after a quiet time. Paused transfers are woken more often than this.
_BURST_SECONDS = 0.25


class Bandwidth:
    def __init__(self, rate: int) -> None:
        """A `rate` of 0 means no limit."""
        self.rate = rate
        self._paid_until = time.monotonic()

    @property
    def is_spent(self) -> bool:
        return bool(self.rate) and self._paid_until > time.monotonic()

    def spend(self, size: int) -> None:
        if self.rate:
            self._paid_until = max(self._paid_until, time.monotonic() - _BURST_SECONDS) + size / self.rate

    async def wait(self) -> None:
        while self.is_spent:
            await asyncio.sleep(self._paid_until - time.monotonic())
