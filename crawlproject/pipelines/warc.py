"""Records every request and response in a WARC file."""

import asyncio
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import NotConfigured

from crawlproject import __version__
from crawlproject.component import Component, attempt_of
from crawlproject.console import size_text
from crawlproject.engine.crawl import Crawl
from crawlproject.engine.signals import crawl_opened
from crawlproject.fetch.errors import FetchError, NotSentError
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.outputs.warc.spellings import Spellings
from crawlproject.policy import urls
from crawlproject.spiders.base import SiteSpider
from crawlproject.store import captures
lazy from crawlproject.outputs.warc.archive import Archive

_CONDITIONS = ("If-None-Match", "If-Modified-Since")


class WarcPipeline(Component):
    _crawl: Crawl
    _spellings: Spellings

    def __init__(self, spider: SiteSpider) -> None:
        if spider.options.warc is None:
            raise NotConfigured
        super().__init__(spider)
        self._path = spider.options.warc
        self._archive: Archive | None = None
        spider.crawler.signals.connect(self._opened, crawl_opened)

    async def process_item(self, item: Any) -> Any:
        attempt = attempt_of(item, self.spider)
        if self._archive and attempt:
            if attempt.content:
                self._spellings.note(attempt.content.parsed.links)
            await self._archive.wait_for_files()
        return item

    def close_spider(self) -> None:
        if archive := self._archive:
            self._crawl.on_exchange.remove(self._exchanged)
            self._crawl.on_failure.remove(self._failed)
            with self._crawl.control.guarded():
                archive.close()
                self._crawl.control.notes.append(
                    f"WARC: {self._path}, {size_text(self._path.stat().st_size)}"
                )

    def _opened(self, crawl: Crawl) -> None:
        settings = self.spider.settings
        info = {
            "software": f"crawlproject/{__version__}",
            "description": f"{crawl.options.spider} of {crawl.options.start}",
            "robots": "classic" if crawl.options.obey_robots else "ignore",
        }
        private = {name.lower() for name in settings.getdict("DEFAULT_REQUEST_HEADERS")}
        self._crawl = crawl
        self._archive = archive = Archive(crawl.db, self._path, crawl.run.id, private, info)
        self._spellings = Spellings(crawl.db, archive.run_start)
        if crawl.run.resumed:
            for url_id in captures.missing(crawl.db, archive.run_start):
                crawl.frontier.requeue(url_id)
        self.spider.crawler.signals.connect(self._sending, signals.request_reached_downloader)
        crawl.on_exchange.append(self._exchanged)
        crawl.on_failure.append(self._failed)
        crawl.before_commit.append(archive.flush)
        crawl.before_finish.append(self._fetch_other_spellings)

    def _sending(self, request: Request) -> None:
        """A 304 must never stand for a payload that the WARC lacks."""
        request.meta["keep_wire"] = True
        validators = [(request.headers.get(name) or b"").decode(errors="replace") for name in _CONDITIONS]
        if self._archive and any(validators) and not self._archive.original(request.url, *validators):
            for name in _CONDITIONS:
                request.headers.pop(name, None)

    def _exchanged(self, exchange: Exchange) -> None:
        assert self._archive
        self._archive.add(exchange)
        if exchange.location:
            self._spellings.note([urls.bare(exchange.location)])

    def _failed(self, request: Request, error: Exception) -> None:
        assert self._archive
        was_sent = isinstance(error, FetchError) and not isinstance(error, NotSentError)
        if was_sent and (url := urls.resolve(request.url, request.url)):
            headers = tuple((str(name), value) for name, value in request.headers.to_unicode_dict().items())
            self._archive.add_failure(HttpRequest(url, method=request.method, headers=headers), str(error))

    def _fetch_other_spellings(self) -> bool:
        assert self._archive
        self._archive.flush()
        if missing := self._spellings.take_missing():
            self._crawl.control.wait_for(asyncio.create_task(self._fetch(missing)))
        return bool(missing)

    async def _fetch(self, missing: list[str]) -> None:
        for url in missing:
            await asyncio.sleep(self._crawl.hosts[urls.origin_of(url)].throttle.delay)
            await self._crawl.witnesses.ask(url)
