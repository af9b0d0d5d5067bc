"""Scrapy's core statistics."""

from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.extensions import corestats


class CoreStats(corestats.CoreStats):
    """A receiver of `item_scraped` costs a task for each item, so `RecordingPipelines` counts them."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        extension = super().from_crawler(crawler)
        crawler.signals.disconnect(extension.item_scraped, signals.item_scraped)
        return extension
