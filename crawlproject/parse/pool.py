"""Runs jobs here or in the worker process."""

import asyncio
import os
import pickle
import socket
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

import crawlproject
from crawlproject.errors import LimitError, UserError
from crawlproject.parse.jobs import Context
from crawlproject.parse.worker import HEADER
from crawlproject.policy import limits

# A worker takes as long to start as reading this much does, so a small crawl goes without.
_INLINE_BYTES = 1_500_000
_INLINE_DOCUMENT_BYTES = 100_000

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class _Job(NamedTuple):
    function: Callable[[Context, Any], Any]
    argument: Any
    context: Context
    result: asyncio.Future[Any]


class Pool:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._read_inline = 0
        self._jobs: deque[_Job] = deque()
        self._outbox: list[_Job] = []
        self._process: asyncio.subprocess.Process | None = None
        self._sent_context: Context | None = None
        self._collector: asyncio.Task[None] | None = None
        self._watchdog: asyncio.TimerHandle | None = None

    async def run(
        self, function: Callable[[Context, Argument], Result], argument: Argument, size: int
    ) -> Result:
        """`size` is the job's weight in bytes."""
        if size <= _INLINE_DOCUMENT_BYTES and self._read_inline < _INLINE_BYTES:
            self._read_inline += size + 2_000
            return function(self.context, argument)
        job = _Job(function, argument, self.context, asyncio.get_running_loop().create_future())
        self._jobs.append(job)
        if self._process:
            self._send(job)
        elif self._collector is None:
            self._collector = asyncio.create_task(self._keep_worker())
        result: Result = await job.result
        return result

    async def close(self) -> None:
        process = self._process
        if self._collector:
            self._collector.cancel()
        if self._watchdog:
            self._watchdog.cancel()
        if process:
            self._kill(process)
            await process.wait()

    async def _keep_worker(self) -> None:
        """A document that ends or hangs the worker fails alone, and a new worker takes the rest."""
        self._watch(None)
        while True:
            try:
                process = await _start_worker()
            except OSError as error:
                while self._jobs:
                    self._resolve(None, UserError(f"cannot start a worker process: {error}"))
                self._collector = None
                return
            self._process, self._sent_context, self._outbox = process, None, []
            for job in self._jobs:
                self._send(job)
            assert process.stdout
            with suppress(asyncio.IncompleteReadError):
                while True:
                    (size,) = HEADER.unpack(await process.stdout.readexactly(HEADER.size))
                    self._resolve(*pickle.loads(await process.stdout.readexactly(size)))
            self._process = None
            await process.wait()
            if not self._jobs:
                self._collector = None
                return
            self._resolve(
                None, WorkerLostError(f"reading it took over {limits.PARSE_SECONDS} s or too much memory")
            )

    def _resolve(self, result: object, error: Exception | None) -> None:
        future = self._jobs.popleft().result
        if future.cancelled():
            return
        if error:
            future.set_exception(error)
        else:
            future.set_result(result)

    def _send(self, job: _Job) -> None:
        """The jobs of one turn of the event loop go together, since each write wakes the worker."""
        if not self._outbox:
            asyncio.get_running_loop().call_soon(self._flush)
        self._outbox.append(job)

    def _flush(self) -> None:
        jobs, self._outbox = self._outbox, []
        if not (jobs and self._process and self._process.stdin) or self._process.stdin.is_closing():
            return
        # Unlike `dumps`, this hands over a large body as it is, without a copy.
        pieces: list[bytes] = []
        sink = SimpleNamespace(write=pieces.append)
        for job in jobs:
            context = None if job.context is self._sent_context else job.context
            pickle.dump((context, job.function, job.argument), sink, pickle.HIGHEST_PROTOCOL)
            self._sent_context = job.context
        self._process.stdin.writelines(pieces)

    def _watch(self, oldest: asyncio.Future[Any] | None) -> None:
        if self._watchdog:
            self._watchdog.cancel()
        now = self._jobs[0].result if self._jobs else None
        if now is not None and now is oldest and self._process:
            self._kill(self._process)
        self._watchdog = asyncio.get_running_loop().call_later(limits.PARSE_SECONDS, self._watch, now)

    @staticmethod
    def _kill(process: asyncio.subprocess.Process) -> None:
        with suppress(ProcessLookupError):
            process.kill()


class WorkerLostError(LimitError):
    """The worker ended while it had this job, which may or may not be the reason."""


async def _start_worker() -> asyncio.subprocess.Process:
    package_home = str(Path(crawlproject.__file__).parents[1])
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "crawlproject.parse.worker"),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        limit=1 << 20,
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(filter(None, [os.getenv("PYTHONPATH"), package_home]))},
        start_new_session=True,  # Ctrl-C is for the crawl to handle
    )
    # With room for many documents on the way, neither process waits while the other is busy.
    if process.stdin and (channel := process.stdin.get_extra_info("socket")):
        channel.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
    return process
