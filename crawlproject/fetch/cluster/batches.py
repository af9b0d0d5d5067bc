"""Gathers jobs into batches, and hands each outcome to whoever waits for it."""

import asyncio
import itertools
import uuid
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from crawlproject.fetch.cluster.connection import ClusterError, Connection
from crawlproject.fetch.cluster.messages import Job, Order, Outcome, Undone, pack
from crawlproject.fetch.options import ClientOptions
from crawlproject.parse.jobs import Context

BATCH = 32
# A batch waits longer to fill while other jobs keep the workers busy.
_IDLE_GATHER_SECONDS = 0.002
_BUSY_GATHER_SECONDS = 0.025

_Waiting = list[tuple[Job, asyncio.Future[Outcome]]]


class Batches:
    def __init__(self, connection: Connection, client: ClientOptions, context: Callable[[], Context]) -> None:
        self._connection, self._client, self._context = connection, client, context
        self._crawl = uuid.uuid4().hex
        self._numbers = itertools.count()
        self._packed: tuple[Context | None, bytes] = None, b""
        self._waiting: _Waiting = []
        self._unanswered: set[asyncio.Future[Outcome]] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._opening: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: BaseException | None = None
        self.tasks_sent = 0

    async def run(self, job: Job) -> Outcome:
        """Raises ClusterError once the cluster cannot be used."""
        if self._failure:
            raise self._failure
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[Outcome] = loop.create_future()
        self._waiting.append((job, outcome))
        self._unanswered.add(outcome)
        if len(self._waiting) >= BATCH:
            self._flush()
        elif self._timer is None:
            busy = len(self._unanswered) > BATCH
            self._timer = loop.call_later(_BUSY_GATHER_SECONDS if busy else _IDLE_GATHER_SECONDS, self._flush)
        try:
            return await outcome
        finally:
            self._unanswered.discard(outcome)

    async def close(self) -> None:
        self._fail(ClusterError("the crawl has ended"))
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._opening:
            await self._connection.dismiss(self._crawl)
            await self._connection.close()

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        waiting, self._waiting, self._timer = self._waiting, [], None
        if self._failure:
            return
        self._opening = self._opening or self._start(self._open())
        # Paced jobs take a round trip more, which the others need not share.
        for paced in (False, True):
            if batch := [(job, outcome) for job, outcome in waiting if job.paced == paced]:
                self._start(self._see_through(batch))

    async def _open(self) -> None:
        await self._connection.open()
        self._start(self._connection.watch())

    async def _see_through(self, batch: _Waiting) -> None:
        assert self._opening
        await self._opening
        left = {place: outcome for place, (_, outcome) in enumerate(batch)}
        collect = Order(self._crawl, self._client, next(self._numbers))
        order = replace(collect, jobs=[job for job, _ in batch], context=self._packed_context())
        worker = None
        while left:
            self.tasks_sent += 1
            reply = await self._connection.send(order, worker)
            if reply and reply.outcomes is not None:
                outcomes, order, worker = reply.outcomes, collect, reply.worker
            else:
                outcomes = dict.fromkeys(left, Undone.LOST)
            for place, outcome in outcomes.items():
                if not (future := left.pop(place)).done():
                    future.set_result(outcome)

    def _packed_context(self) -> bytes:
        if (context := self._context()) is not self._packed[0]:
            self._packed = context, pack(replace(context, scratch=None))
        return self._packed[1]

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        for task in self._tasks:
            task.cancel()
        for outcome in self._unanswered:
            if not outcome.done():
                outcome.set_exception(self._failure)
