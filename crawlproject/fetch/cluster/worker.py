"""The Dask task, and what a worker keeps for a crawl from one task to the next."""

import asyncio
import pickle
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache, lru_cache
from typing import Any

from distributed import get_worker, secede

from crawlproject.fetch.client import Client
from crawlproject.fetch.cluster.messages import Job, Order, Outcome, Reply, unpack
from crawlproject.fetch.cluster.task import run_job
from crawlproject.fetch.cluster.version import VERSION
from crawlproject.parse.jobs import Context
from crawlproject.parse.pool import Pool

_LINGER_SECONDS = 0.1  # the longest that a response waits for the rest of its batch
_TASK_SECONDS = 5  # a task ends by then even with nothing to show, so that its coordinator must ask again
_ABANDONED_SECONDS = 60

_unpack_context = lru_cache(maxsize=4)(unpack)
_starting = threading.Lock()
_stations: dict[str, _Station] = {}


def carry_out(version: str, packed_order: bytes) -> bytes:
    if version != VERSION:
        raise RuntimeError(f"this worker has crawlproject {VERSION}, and the coordinator {version}")
    # The task only waits, so it gives up its thread's place. Else `--nthreads` would limit the connections.
    secede()  # type: ignore[no-untyped-call]
    outcomes = _in_loop(_serve(unpack(packed_order))).result()
    return pickle.dumps(Reply(get_worker().address, outcomes), pickle.HIGHEST_PROTOCOL)


def dismiss(crawl: str) -> None:
    """Drop a crawl's downloads and connections."""
    _in_loop(_close(crawl))


class _Station:
    """One crawl's connections, reading process and unfinished batches."""

    def __init__(self, order: Order) -> None:
        self._crawl = order.crawl
        self._client = Client(order.client)
        # Reading in another process keeps it out of the latencies, and lets a bad page fail alone.
        self._pool = Pool(_unpack_context(order.context))
        self._batches: dict[int, dict[asyncio.Task[Outcome], int]] = {}
        self._held: dict[int, list[tuple[int, Job, Context]]] = {}
        self._expiry: asyncio.TimerHandle | None = None

    async def serve(self, order: Order) -> dict[int, Outcome] | None:
        if self._expiry:
            self._expiry.cancel()
        self._expiry = asyncio.get_running_loop().call_later(_ABANDONED_SECONDS, dismiss, self._crawl)
        if order.jobs and order.batch not in self._batches:
            context = _unpack_context(order.context)
            starting = [(place, job, context) for place, job in enumerate(order.jobs)]
            if any(job.paced for job in order.jobs):
                # The next order starts them. It holds no jobs, so Dask can replay neither to any effect.
                self._held[order.batch] = starting
                return {}
        else:
            starting = self._held.pop(order.batch, [])
        if starting:
            self._batches[order.batch] = {
                asyncio.create_task(run_job(job, self._client, self._pool, context)): place
                for place, job, context in starting
            }
        return await self._collect(order.batch) if order.batch in self._batches else None

    async def close(self) -> None:
        for running in self._batches.values():
            for task in running:
                task.cancel()
        await self._client.close()
        await self._pool.close()

    async def _collect(self, batch: int) -> dict[int, Outcome]:
        running = self._batches[batch]
        await asyncio.wait(running, timeout=_TASK_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        done, _ = await asyncio.wait(running, timeout=_LINGER_SECONDS)
        outcomes = {running.pop(task): task.result() for task in done if not task.cancelled()}
        if not running:
            del self._batches[batch]
        return outcomes


async def _serve(order: Order) -> dict[int, Outcome] | None:
    if order.crawl not in _stations:
        if not order.jobs:
            return None
        _stations[order.crawl] = _Station(order)
    return await _stations[order.crawl].serve(order)


async def _close(crawl: str) -> None:
    if station := _stations.pop(crawl, None):
        await station.close()


def _in_loop[Result](work: Coroutine[Any, Any, Result]) -> Future[Result]:
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _loop())


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """Not Dask's own, whose heartbeats must not wait for a crawl."""
    loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="crawlproject", daemon=True).start()
    return loop
