"""Whether a run goes on: stopping it, waking Scrapy's engine, and errors that end it."""

import asyncio
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from scrapy import Request
from scrapy.core.engine import ExecutionEngine

from crawlproject.engine.options import Options
from crawlproject.errors import UserError

logger = logging.getLogger(__name__)

# Scrapy's engine asks its scheduler again whenever it is given a request. This one is only for that.
WAKE = Request("data:,", dont_filter=True)


class Control:
    def __init__(self, engine: ExecutionEngine | None, options: Options) -> None:
        """A dry run has no engine to drive, and its errors are raised."""
        self._engine, self._options = engine, options
        self.problems: list[str] = []  # each is an error line at the end, and makes the exit status 1
        self.notes: list[str] = []  # lines for the summary
        self.stopped = False
        self.broken = False  # the open transaction cannot be trusted, so it is never committed
        self._pending: set[asyncio.TimerHandle | asyncio.Task[Any]] = set()

    @property
    def stopping(self) -> bool:
        return self.stopped or (self._engine is not None and not self._engine.running)

    @property
    def is_waiting(self) -> bool:
        return bool(self._pending)

    def wake(self) -> None:
        if self._engine and not self.stopping:
            self._engine.crawl(WAKE)

    def later(self, wait: float, action: Callable[[], None]) -> None:
        """The crawl does not end while an action waits."""

        def ring() -> None:
            self._pending.discard(timer)
            with self.guarded():
                action()
            self.wake()

        timer = asyncio.get_running_loop().call_later(max(wait, 0.001), ring)
        self._pending.add(timer)

    def wait_for(self, task: asyncio.Task[Any]) -> None:
        """The crawl does not end while this task runs."""

        def ended(_task: object) -> None:
            self._pending.discard(task)
            with self.guarded():
                _ = task.cancelled() or task.result()
            self.wake()

        self._pending.add(task)
        task.add_done_callback(ended)

    def stop(self, problem: str) -> None:
        """End the crawl unfinished, so that the same command resumes it."""
        if self.stopped:
            return
        self.stopped = True
        self.problems.append(problem)
        if self._engine and self._engine.running:
            closing = self._engine.close_spider_async(reason="failed", mode="fast", error=True)
            self._closing = asyncio.create_task(closing)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """An error in this block stops the crawl, with nothing more committed."""
        try:
            yield
        except Exception as error:
            if self._engine is None:
                raise
            problem, was_broken, self.broken = describe(error, self._options), self.broken, True
            if self.stopped and not was_broken and problem not in self.problems:
                self.problems.append(problem)
            self.stop(problem)

    def close(self) -> None:
        for pending in self._pending:
            pending.cancel()


def describe(error: Exception, options: Options) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        place = error.filename2 or error.filename or options.output or options.db
        return f"cannot write to {place}: {error.strerror}"
    if isinstance(error, sqlite3.OperationalError) or type(error) is sqlite3.DatabaseError:
        return f"cannot write to {options.db}: {error}"
    logger.error("The crawl met an error of its own", exc_info=error)
    return f"internal error: {type(error).__name__}: {error}"
