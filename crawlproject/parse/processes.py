"""The one process pool. It starts a worker whenever all are behind, up to one a core."""

import asyncio
import os
import pickle
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import crawlproject
from crawlproject.errors import LimitError, UserError
from crawlproject.parse.worker import HEADER

# A worker takes as long to start as parsing this many bytes does.
START_WEIGHT = 1_500_000
# A worker with this many jobs is behind, however small they are.
_MANY_JOBS = 40
# Jobs travel in batches, since pickling a result's classes costs as much as its data.
_BATCH_WEIGHT = 250_000
# With room for many documents on the way, neither process waits while the other is busy.
_CHANNEL_BYTES = 4 << 20


class WorkerLostError(LimitError):
    """The worker ended while it had this job, which may or may not be the reason."""


class _Job(NamedTuple):
    function: Callable[[Any, Any], Any]
    argument: Any
    context: object
    weight: int
    result: asyncio.Future[Any]
    is_suspect: bool = False  # a worker was lost on its batch, so it goes alone


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Processes:
    """Workers import `module` first. A job is given up after one to two times `time_limit` seconds."""

    def __init__(self, module: str, time_limit: float | None = None, size: int | None = None) -> None:
        self.module, self.time_limit = module, time_limit
        self._size = size or usable_cores()
        self._workers: list[_Worker] = []

    @property
    def is_ready(self) -> bool:
        return any(worker.is_ready for worker in self._workers)

    def holds(self, jobs: int, weight: int) -> bool:
        """Whether there are as many workers as there may be, and so many jobs or bytes wait for them."""
        workers = self._workers
        return len(workers) == self._size and (
            sum(len(it.jobs) for it in workers) >= jobs or sum(it.load for it in workers) >= weight
        )

    def warm_up(self) -> None:
        if not self._workers:
            self._workers.append(_Worker(self))

    def submit(
        self, function: Callable[[Any, Any], Any], context: object, argument: Any, weight: int
    ) -> asyncio.Future[Any]:
        """Has a worker call `function(context, argument)`. A context is sent only when it is new."""
        job = _Job(function, argument, context, weight, asyncio.get_running_loop().create_future())
        self._assign(job)
        return job.result

    def close(self) -> None:
        workers, self._workers = self._workers, []
        for worker in workers:
            worker.process.kill()
        for worker in workers:
            worker.close()
            for job in worker.jobs:
                job.result.cancel()

    def replace(self, lost: _Worker) -> None:
        """A job that ends or hangs its worker fails alone, and the others go to another."""
        if lost not in self._workers:
            return
        self._workers.remove(lost)
        lost.close()
        suspects = lost.batch_sizes[0] if lost.batch_sizes else 1
        for place, job in enumerate(lost.jobs):
            if place or suspects > 1:
                self._assign(job._replace(is_suspect=job.is_suspect or place < suspects))
            elif not job.result.done():
                late = f"over {self.time_limit:g} s or " if self.time_limit else ""
                job.result.set_exception(WorkerLostError(f"reading it took {late}too much memory"))

    def _assign(self, job: _Job) -> None:
        worker = min(self._workers, key=lambda it: it.load, default=None)
        if worker is None or (worker.is_behind and len(self._workers) < self._size):
            try:
                self._workers.append(worker := _Worker(self))
            except UserError as error:
                if not job.result.done():
                    job.result.set_exception(error)
                return
        worker.take(job)


class _Worker(asyncio.Protocol):
    def __init__(self, pool: Processes) -> None:
        self._pool, self._loop = pool, asyncio.get_running_loop()
        self.jobs: deque[_Job] = deque()
        self.batch_sizes: deque[int] = deque()  # of those that were sent
        self.load = START_WEIGHT // 2  # the weight of its jobs, and of its start until it is ready
        self.is_ready = False
        self._outbox: list[_Job] = []
        self._inbox = bytearray()
        self._sent_context: object = None
        self._transport: asyncio.Transport | None = None
        self._watchdog: asyncio.TimerHandle | None = None
        self._channel, self.process = _start(pool.module)
        self._connecting = self._loop.create_task(self._connect())
        self._watch(None)

    @property
    def is_behind(self) -> bool:
        return self.load > START_WEIGHT or len(self.jobs) >= _MANY_JOBS

    def take(self, job: _Job) -> None:
        """The jobs of one turn of the event loop go together, since each write wakes the worker."""
        if not self._outbox:
            self._loop.call_soon(self._flush)
        self._outbox.append(job)
        self.jobs.append(job)
        self.load += job.weight

    def close(self) -> None:
        self._connecting.cancel()
        if self._watchdog:
            self._watchdog.cancel()
        if self._transport:
            self._transport.abort()
        self.process.kill()
        self.process.wait()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.Transport", transport)
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._pool.replace(self)

    def data_received(self, data: bytes) -> None:
        inbox = self._inbox
        inbox += data
        while len(inbox) >= HEADER.size and len(inbox) >= (end := HEADER.size + HEADER.unpack_from(inbox)[0]):
            if self.is_ready:
                self.batch_sizes.popleft()
                for outcome in pickle.loads(inbox[HEADER.size : end]):
                    self._resolve(*outcome)
            else:
                self.is_ready = True
                self.load -= START_WEIGHT // 2
            del inbox[:end]

    async def _connect(self) -> None:
        await self._loop.create_connection(lambda: self, sock=self._channel)

    def _resolve(self, result: object, error: Exception | None) -> None:
        job = self.jobs.popleft()
        self.load -= job.weight
        if job.result.cancelled():
            return
        if error:
            job.result.set_exception(error)
        else:
            job.result.set_result(result)

    def _flush(self) -> None:
        if self._transport is None or self._transport.is_closing():
            return
        # Unlike `dumps`, this hands over a large body as it is, without a copy.
        pieces: list[bytes] = []
        sink = SimpleNamespace(write=pieces.append)
        for batch in _batches(self._outbox):
            context = None if batch[0].context is self._sent_context else batch[0].context
            calls = [(job.function, job.argument) for job in batch]
            pickle.dump((context, calls), sink, pickle.HIGHEST_PROTOCOL)
            self._sent_context = batch[0].context
            self.batch_sizes.append(len(batch))
        self._outbox = []
        if pieces:
            self._transport.writelines(pieces)

    def _watch(self, oldest: asyncio.Future[Any] | None) -> None:
        current = self.jobs[0].result if self.jobs else None
        if current is not None and current is oldest:
            self.process.kill()
        if self._pool.time_limit:
            self._watchdog = self._loop.call_later(self._pool.time_limit, self._watch, current)


def _batches(jobs: list[_Job]) -> Iterator[list[_Job]]:
    batch: list[_Job] = []
    room = 0
    for job in jobs:
        weight = _BATCH_WEIGHT if job.is_suspect else job.weight
        if batch and (weight > room or job.context is not batch[0].context):
            yield batch
            batch = []
        room = (room if batch else _BATCH_WEIGHT) - weight
        batch.append(job)
    if batch:
        yield batch


def _start(module: str) -> tuple[socket.socket, subprocess.Popen[bytes]]:
    """The channel is a socket: on Windows, the event loop that libcurl needs can wait for no pipe."""
    package_home = str(Path(crawlproject.__file__).parents[1])
    path = os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), package_home]))
    try:
        ours, theirs = socket.socketpair()
        with theirs:
            # The worker gets its end of the channel, and none of the terminal's Ctrl-C.
            inheritance: dict[str, Any]
            if sys.platform == "win32":
                theirs.set_inheritable(True)
                handles = subprocess.STARTUPINFO(lpAttributeList={"handle_list": [theirs.fileno()]})
                inheritance = {"startupinfo": handles, "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
            else:
                inheritance = {"pass_fds": [theirs.fileno()], "start_new_session": True}
            command = [sys.executable, "-P", "-m", "crawlproject.parse.worker", str(theirs.fileno()), module]
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": path},
                **inheritance,
            )
    except OSError as error:
        raise UserError(f"cannot start a worker process: {error}") from error
    with suppress(OSError):  # BSD refuses a size past its limit, where Linux takes what it can
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _CHANNEL_BYTES)
    return ours, process
