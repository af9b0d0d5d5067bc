"""Writes the link graph to Neo4j while the crawl runs, and brings it in line with the store at the end."""

import asyncio
import shlex
from typing import Any

from scrapy.exceptions import NotConfigured

from crawlproject.component import Component
from crawlproject.engine.control import describe
from crawlproject.engine.crawl import Crawl
from crawlproject.engine.signals import crawl_opened
from crawlproject.items import Page
from crawlproject.outputs.neo4j.address import EXAMPLE, read_address
from crawlproject.program import command
from crawlproject.spiders.base import SiteSpider
lazy from crawlproject.outputs.neo4j.background import BackgroundWriter
lazy from crawlproject.outputs.neo4j.server import Server

_POLL_SECONDS = 0.02


class Neo4jPipeline(Component):
    def __init__(self, spider: SiteSpider) -> None:
        address = read_address(spider.settings.get)
        if address is None:
            if spider.options.preset.shows_graph:
                spider.crawler.signals.connect(_note_how_to_write, crawl_opened)
            raise NotConfigured
        super().__init__(spider)
        self._server = Server(address)
        self._writer: BackgroundWriter | None = None
        self._uncommitted: list[int] = []
        spider.crawler.signals.connect(self._opened, crawl_opened)

    def process_item(self, item: Any) -> Any:
        """An update is written when it ends, since until then any of its responses may be taken back."""
        crawl = self.spider.crawl
        if crawl and not crawl.is_update and isinstance(item, Page) and item.id is not None:
            self._uncommitted.append(item.id)
        return item

    async def close_spider(self) -> None:
        crawl = self.spider.crawl
        if self._writer is None:
            self._server.close()
        elif crawl and crawl.complete:
            await self._finish(crawl, self._writer)
        else:
            self._writer.abandon()

    def _opened(self, crawl: Crawl) -> None:
        crawl.after_commit.append(self._committed)

    def _committed(self) -> None:
        if self._writer is None:
            self._writer = BackgroundWriter(self._server, self.spider.options.db)
        self._writer.add(self._uncommitted)
        self._uncommitted.clear()

    async def _finish(self, crawl: Crawl, writer: BackgroundWriter) -> None:
        outcome = writer.finish()
        # Scrapy sends no signal for a Ctrl-C that comes while the spider closes.
        while not outcome.done() and self.spider.crawler.crawling:
            await asyncio.sleep(_POLL_SECONDS)
        try:
            totals = outcome.result(timeout=0)
        except Exception as error:
            cause = describe(error, crawl.options) if outcome.done() else "interrupted"
            crawl.control.problems.append(
                f"Neo4j is not up to date ({cause}). The crawl is stored; catch up with: {_export(crawl)}"
            )
        else:
            crawl.control.notes.append(totals.told(self._server.address))


def _note_how_to_write(crawl: Crawl) -> None:
    crawl.control.notes.append(
        f"Neo4j was not written. To write it, set NEO4J_URI={EXAMPLE} and NEO4J_PASSWORD,"
        f" and crawl again or run: {_export(crawl)}"
    )


def _export(crawl: Crawl) -> str:
    return command(f"export --neo4j {shlex.quote(str(crawl.options.db))}")
