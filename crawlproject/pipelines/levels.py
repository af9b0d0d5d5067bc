"""Writes the level file from the store, as each level becomes complete."""

import os
import time
from collections import Counter
from collections.abc import Iterator

from scrapy.exceptions import NotConfigured

from crawlproject.component import Component
from crawlproject.engine.crawl import Crawl, crawl_opened
from crawlproject.errors import UserError
from crawlproject.files import write_atomically
from crawlproject.outputs.ordinals import ordinal
from crawlproject.spiders.base import SiteSpider
from crawlproject.store import graph

# The whole file is written each time, so on a very deep site this bounds the share of time that it takes.
_REST_FACTOR = 20
_LEVELS_SHOWN = 12


class LevelsPipeline(Component):
    def __init__(self, spider: SiteSpider) -> None:
        path = spider.options.results
        if path is None:
            raise NotConfigured
        super().__init__(spider)
        folder = next(it for it in path.resolve().parents if it.exists())
        if path.exists() and not path.is_file():
            raise UserError(f"cannot write the results to {path}: it is not a regular file")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"cannot write the results to {path}: {folder} is not a writable folder")
        self._path = path
        self._written = -1
        self._rest_until = 0.0
        self._sizes: Counter[int] = Counter()
        spider.crawler.signals.connect(self._opened, crawl_opened)

    def close_spider(self) -> None:
        crawl = self.spider.crawl
        if crawl is None or not crawl.start_answered:
            return
        if not crawl.complete:
            self._rest_until = 0
            crawl.commit()
            return
        with crawl.guarded():
            self._write(crawl, None)
            sizes = [f"{self._sizes[depth]:,}" for depth in sorted(self._sizes)]
            shown = ", ".join(["1", *sizes[:_LEVELS_SHOWN], *(["..."] if len(sizes) > _LEVELS_SHOWN else [])])
            crawl.closing_notes.append(f"Wrote {self._path}; URLs by level: {shown}")

    def _opened(self, crawl: Crawl) -> None:
        with crawl.guarded():
            graph.watch_levels(crawl.db)
        crawl.after_commit.append(lambda: self._grow(crawl))

    def _grow(self, crawl: Crawl) -> None:
        if crawl.complete or time.monotonic() < self._rest_until:
            return
        level = graph.open_level(crawl.db)
        if level is not None and level > self._written:
            self._write(crawl, level)
            self._written = level

    def _write(self, crawl: Crawl, deepest: int | None) -> None:
        began = time.monotonic()
        self._path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, self._lines(crawl, deepest))
        took = time.monotonic() - began
        self._rest_until = began + took * _REST_FACTOR if took > 0.02 else 0

    def _lines(self, crawl: Crawl, deepest: int | None) -> Iterator[str]:
        self._sizes.clear()
        yield f"Root Page:\n{crawl.options.start}\n"
        for depth, url in graph.levels(crawl.db, deepest):
            if depth not in self._sizes:
                yield f"\n{ordinal(depth).capitalize()} Level:\n"
            self._sizes[depth] += 1
            yield url + "\n"
