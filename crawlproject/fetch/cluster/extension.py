"""Checks the cluster before the crawl begins, and holds what the http and https handlers share."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, Self, cast
from weakref import WeakValueDictionary

from scrapy import signals
from scrapy.crawler import Crawler

from crawlproject.console import Console
from crawlproject.errors import UserError
from crawlproject.fetch.handler import client_options
from crawlproject.parse.jobs import Context

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}")


class ClusterSpider(Protocol):
    """What the cluster needs to know of the spider."""

    console: Console
    may_go_private: bool
    needs_bodies: bool
    parse_context: Context


class Cluster:
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self.spider = spider = cast("ClusterSpider", crawler.spider)
        try:
            from crawlproject.fetch.cluster.batches import Batches
            from crawlproject.fetch.cluster.connection import Connection, quieten_dask
        except ModuleNotFoundError as error:
            raise UserError('DASK_SCHEDULER needs Dask: install it with pip install ".[cluster]"') from error
        settings = crawler.settings
        address, patience = str(settings["DASK_SCHEDULER"]), settings.getfloat("OUTAGE_PATIENCE")
        if not _ADDRESS.fullmatch(address):
            raise UserError(f"DASK_SCHEDULER must be like tcp://host:8786 or tls://host:8786, not {address}")
        quieten_dask(logs=settings["LOG_LEVEL"] != "ERROR")

        async def check() -> None:
            connection = Connection(address, patience)
            await connection.open()
            try:
                await connection.check_workers()
                if not await connection.workers():
                    spider.console.say(
                        f"The Dask cluster has no workers yet; waiting {patience:g} s for one."
                    )
            finally:
                await connection.close()

        # Scrapy builds its components within the event loop, and cannot wait for them.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, check()).result()
        client = client_options(settings, spider.may_go_private)
        self.batches = Batches(Connection(address, patience), client, lambda: spider.parse_context)
        self.turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by download slot
        self.stood_in = False
        crawler.signals.connect(self._close, signals.spider_closed)

    async def _close(self) -> None:
        self._crawler.stats.set_value("cluster/tasks", self.batches.tasks_sent)
        await self.batches.close()
