"""Writes the level file again whenever a page completes a level."""

import time
from typing import Any

from scrapy.exceptions import NotConfigured

from crawlproject.component import Component
from crawlproject.engine.crawl import Crawl
from crawlproject.engine.signals import crawl_opened
from crawlproject.items import Page
from crawlproject.outputs.levels import LevelFile
from crawlproject.spiders.base import SiteSpider
from crawlproject.store import graph

# The whole file is written each time, so on a very deep site this bounds the share of time that it takes.
_REST_FACTOR = 20


class LevelsPipeline(Component):
    def __init__(self, spider: SiteSpider) -> None:
        if spider.options.results is None:
            raise NotConfigured
        super().__init__(spider)
        self._file = LevelFile(spider.options.results, spider.options.starts)
        self._written = -1
        self._rest_until = 0.0
        spider.crawler.signals.connect(self._opened, crawl_opened)

    def process_item(self, item: Any) -> Any:
        crawl = self.spider.crawl
        if (
            crawl
            and isinstance(item, Page)
            and item.depth is not None
            and time.monotonic() >= self._rest_until
        ):
            self._grow(crawl)
        return item

    def close_spider(self) -> None:
        crawl = self.spider.crawl
        if crawl and crawl.complete:
            with crawl.control.guarded():
                self._file.write(crawl.db, None)
                crawl.control.notes.append(self._file.told())
        elif crawl:
            self._grow(crawl)

    def _opened(self, crawl: Crawl) -> None:
        graph.watch_levels(crawl.db)

    def _grow(self, crawl: Crawl) -> None:
        """An update leaves the last run's whole file in place until it has a whole one."""
        if crawl.is_update or crawl.control.broken or not crawl.site.start_answered:
            return
        with crawl.control.guarded():
            level = graph.open_level(crawl.db)
            if level is not None and level > self._written:
                began, self._written = time.monotonic(), level
                self._file.write(crawl.db, level)
                took = time.monotonic() - began
                self._rest_until = began + took * _REST_FACTOR if took > 0.02 else 0
