"""The WARC of a crawl. A thread appends to it, and the store indexes what has been written."""

import asyncio
import os
import time
from collections import deque
from collections.abc import Callable, Collection
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, NamedTuple

from crawlproject.errors import UserError
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.outputs.warc.file import CHUNK, Sink, ending_of, is_compressed, spans
from crawlproject.outputs.warc.records import EMPTY_DIGEST, RecordWriter, capture_in
from crawlproject.policy import urls
from crawlproject.store import captures
from crawlproject.store.captures import Capture, Extent
from crawlproject.store.database import Database, Lock
from crawlproject.store.location import path_from

# The thread is given this much at a time, since each hand-over costs the event loop a turn of the GIL.
_BATCH_BYTES = 1 << 20

_Task = Callable[[], Capture | None]


class _Batch(NamedTuple):
    written: Future[tuple[list[Capture], int, str]]  # with the file's size and ending after it
    has_file: bool


def is_covered(file: BinaryIO, extent: Extent) -> bool:
    """Whether the file still begins with all that the index has seen of it."""
    return ending_of(file, extent.size) == extent.ending


class Archive:
    """`private` names the request headers that the user gave, and `info` goes into the run's first record."""

    def __init__(
        self, db: Database, path: Path, run: int, private: Collection[str], info: dict[str, str]
    ) -> None:
        self._db, self.path = db, path
        with ExitStack() as stack:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = stack.enter_context(open(path, "a+b", buffering=CHUNK))
            lock = path.with_name(f".{path.name}.lock")
            held = Lock(lock, path)
            stack.callback(lock.unlink, missing_ok=True)
            stack.callback(held.release)
            extent = captures.extent(db)
            if extent and not is_covered(self._file, extent):
                extent = None  # it is another file than the last run's, or has lost records since
            size = self._catch_up(extent.size if extent else 0)
            self.run_start = extent.run_start if extent and extent.run == run else size
            self._extent = Extent(
                path_from(db.path.parent, path), size, ending_of(self._file, size), run, self.run_start
            )
            captures.set_extent(db, self._extent)
            self._thread = stack.enter_context(ThreadPoolExecutor(1))
            self._resources = stack.pop_all()
        self._sink = Sink(self._file, compressed=is_compressed(path))
        self._writer = RecordWriter(self._sink, private)
        self._tasks: list[_Task] = [partial(self._writer.write_info, path.name, info)]
        self._waiting_bytes = 0
        self._batches: deque[_Batch] = deque()
        self._failure: OSError | None = None

    def original(self, url: str, etag: str = "", modified: str = "") -> Capture | None:
        """The record with the payload that a 304 would confirm."""
        found = captures.original(self._db, url, etag, modified)
        other = None if found or not (etag or modified) else urls.other_spelling(url)
        found = found or (captures.original(self._db, other, etag, modified) if other else None)
        # pywb fails on a revisit that has neither a head nor a payload, and an empty file is cheap to send.
        return found if found and found.digest != EMPTY_DIGEST else None

    def add(self, exchange: Exchange) -> None:
        """The file of a large `Wire` is removed once it is written."""
        sent = (
            {name.lower(): value for name, value in exchange.request.headers}
            if exchange.status == 304
            else {}
        )
        validators = sent.get("if-none-match", ""), sent.get("if-modified-since", "")
        earlier = (
            self.original(exchange.url, *validators) if exchange.status == 200 or any(validators) else None
        )
        body = exchange.wire.body if exchange.wire else exchange.body
        if isinstance(body, bytes):
            self._tasks.append(partial(self._writer.write_exchange, exchange, body, earlier))
            self._waiting_bytes += len(body)
            if self._waiting_bytes >= _BATCH_BYTES:
                self._hand_over()
        else:
            self._hand_over()
            self._tasks.append(partial(self._write_large, exchange, body.path, earlier))
            self._hand_over(has_file=True)

    def add_failure(self, request: HttpRequest, cause: str) -> None:
        self._tasks.append(partial(self._writer.write_failure, request, time.time(), cause))

    async def wait_for_files(self) -> None:
        """Returns once no large body stands before the exchanges added so far."""
        if last := next((it for it in reversed(self._batches) if it.has_file), None):
            with suppress(OSError):  # `flush` reports it
                await asyncio.shield(asyncio.wrap_future(last.written))

    def flush(self, *, everything: bool = False) -> None:
        """Wait until the exchanges are in the file, and index them. It does not wait behind a large body."""
        self._hand_over()
        while self._batches and (
            everything or not self._batches[0].has_file or self._batches[0].written.done()
        ):
            try:
                written, size, ending = self._batches.popleft().written.result()
            except OSError as error:
                raise UserError(f"cannot write to {self.path}: {error.strerror}") from error
            captures.add(self._db, written)
            captures.set_extent(self._db, self._extent._replace(size=size, ending=ending))

    def close(self) -> None:
        try:
            self.flush(everything=True)
        finally:
            with suppress(OSError):  # a failed write, which `flush` has reported, fails again
                self._resources.close()

    def _hand_over(self, *, has_file: bool = False) -> None:
        if self._tasks:
            self._batches.append(_Batch(self._thread.submit(self._write, self._tasks), has_file))
            self._tasks, self._waiting_bytes = [], 0

    def _write(self, tasks: list[_Task]) -> tuple[list[Capture], int, str]:
        """After a failed write nothing is added, so that the broken record stays last and can be cut off."""
        if self._failure:
            raise self._failure
        try:
            written = [capture for task in tasks if (capture := task())]
            self._file.flush()
            return written, self._sink.position, ending_of(self._file, self._sink.position)
        except OSError as error:
            self._failure = error
            raise

    def _write_large(self, exchange: Exchange, path: str, earlier: Capture | None) -> Capture | None:
        with open(path, "rb") as body:
            capture = self._writer.write_exchange(exchange, body, earlier)
        os.unlink(path)
        return capture

    def _catch_up(self, position: int) -> int:
        """Index the records that the store lacks, and cut off a half-written exchange. Returns the size."""
        if not position:
            captures.clear(self._db)
        whole = position
        for span in spans(self._file, position, compressed=is_compressed(self.path)):
            if capture := capture_in(span):
                captures.add(self._db, [capture])
            position = span.position + span.length
            if not span.head.startswith(b"WARC/1.1\r\nWARC-Type: request\r\n"):
                whole = position
        if position < self._file.seek(0, os.SEEK_END):
            position = self._file.truncate(whole)
        return position
