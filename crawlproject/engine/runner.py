"""Takes a request through Scrapy's middlewares, callback and pipelines in one task.

Scrapy's engine spends five tasks and a dozen Deferreds on each request, which is a third of a crawl's time.
This makes the same calls and sends the same signals, for requests whose output no spider middleware needs.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from typing import Any, cast

from scrapy import Request, signals
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.http.request import _active_crawler_scope
from scrapy.utils.log import logformatter_adapter
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure

logger = logging.getLogger(ExecutionEngine.__module__)


class Runner:
    def __init__(self, engine: ExecutionEngine) -> None:
        assert engine._slot
        self._engine, self._slot, self._downloader = engine, engine._slot, engine.downloader
        self._tasks: set[asyncio.Task[None]] = set()  # the event loop holds them only weakly

    def start(self, request: Request) -> None:
        self._slot.add_request(request)
        self._downloader.active.add(request)
        self._tasks.add(asyncio.create_task(self._run(request)))

    async def _run(self, request: Request) -> None:
        engine = self._engine
        try:
            with _active_crawler_scope(engine.crawler):
                result = await self._download(request)
                if isinstance(result, Request):
                    engine.crawl(result)
                elif isinstance(result, Response):
                    await self._scrape(result, request)
                elif engine.running:
                    await engine.scraper._scrape(result, request)
        except Exception:
            logger.exception("Error while processing %s", request, extra={"spider": engine.spider})
        finally:
            self._tasks.discard(cast("Any", asyncio.current_task()))
            self._slot.remove_request(request)
            self._slot.nextcall.schedule()

    async def _download(self, request: Request) -> Response | Request | Failure:
        engine, downloader = self._engine, self._downloader
        try:
            result = await downloader.middleware.download_async(self._transfer, request)
        except Exception:
            return Failure()  # type: ignore[no-untyped-call]
        finally:
            downloader.active.remove(request)
            self._slot.nextcall.schedule()
        if isinstance(result, Response):
            assert engine.spider
            result.request = result.request or request
            if line := engine.logformatter.crawled(result.request, result, engine.spider):
                logger.log(*logformatter_adapter(line), extra={"spider": engine.spider})
            engine.signals.send_catch_log(
                signals.response_received, response=result, request=result.request, spider=engine.spider
            )
        return result

    async def _transfer(self, request: Request) -> Response:
        """A request that has to wait for its slot or a delay joins Scrapy's queue."""
        downloader = self._downloader
        _, slot = downloader._get_slot(request)
        must_wait = slot.delay or slot.queue or slot.free_transfer_slots() <= 0 or "delay" in request.meta
        if must_wait or "download_slot" not in request.meta or not downloader._accepting_requests:
            return await downloader._enqueue_request(request)
        slot.active.add(request)
        slot.transferring.add(request)
        slot.lastseen = time.monotonic()
        self._engine.signals.send_catch_log(
            signals.request_reached_downloader, request=request, spider=self._engine.spider
        )
        # A fast stop cancels these Deferreds.
        task = cast("Any", asyncio.current_task())
        downloader._download_tasks[request] = Deferred(lambda _: task.cancel())
        try:
            return await downloader._download(slot, request)
        finally:
            del downloader._download_tasks[request]
            slot.active.remove(request)

    async def _scrape(self, response: Response, request: Request) -> None:
        scraper = self._engine.scraper
        outputs: AsyncIterator[Any] = cast("Any", request.callback)(response, **request.cb_kwargs)
        try:
            async for output in outputs:
                await scraper._process_spidermw_output_async(output, response)
        except Exception as error:
            scraper._handle_spider_error(error, request, response)
