"""Checks the cluster before the crawl begins, and holds what the http and https handlers share."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakValueDictionary

from scrapy import signals

from crawlproject.component import Component
from crawlproject.errors import UserError
from crawlproject.fetch.cluster.messages import Access
from crawlproject.parse.jobs import Context
from crawlproject.spiders.base import SiteSpider

_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}")


class Cluster(Component):
    def __init__(self, spider: SiteSpider) -> None:
        super().__init__(spider)
        try:
            from crawlproject.fetch.cluster.batches import Batches
            from crawlproject.fetch.cluster.connection import Connection, quieten_dask
        except ModuleNotFoundError as error:
            raise UserError('DASK_SCHEDULER needs Dask: install it with pip install ".[cluster]"') from error
        settings = spider.settings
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
        access = Access(spider.may_go_private, settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"))
        self.batches = Batches(Connection(address, patience), access, self._context)
        self.turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by download slot
        self.stood_in = False
        spider.crawler.signals.connect(self._close, signals.spider_closed)

    def _context(self) -> Context:
        crawl = self.spider.crawl
        return crawl.pool.context if crawl else Context(self.spider.options.config())

    async def _close(self) -> None:
        self.spider.crawler.stats.set_value("cluster/tasks", self.batches.tasks_sent)
        await self.batches.close()
