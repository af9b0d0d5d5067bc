"""Scrapy's AutoThrottle, for updates too."""

from scrapy.core.downloader import Slot
from scrapy.extensions import throttle
from scrapy.http import Response


class AutoThrottle(throttle.AutoThrottle):
    """Scrapy's speeds up on a 200 alone, and an update gets little but 304s."""

    def _adjust_delay(self, slot: Slot, latency: float, response: Response) -> None:
        super()._adjust_delay(
            slot, latency, response.replace(status=200) if response.status == 304 else response
        )
