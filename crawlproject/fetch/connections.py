"""Runs transfers on libcurl's connection pools, and keeps their time."""

import asyncio
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any
lazy import resource

import pycurl  # type: ignore[import-untyped]

from crawlproject.fetch.errors import NotSentError
from crawlproject.fetch.origins import Origin
from crawlproject.fetch.transfer import Transfer
from crawlproject.policy.statuses import GATEWAY_ERRORS, SLOW_DOWN

MAX_STREAMS = 128  # for one origin; further requests wait here
_TROUBLE = SLOW_DOWN | GATEWAY_ERRORS | {0}  # 0 is no status
_TICK_SECONDS = 0.1
# A request that has waited this long on a new connection may be waiting for a worker that we hold.
_STARVING_SECONDS = 0.3
_IDLE_SECONDS = 0.1
# An HTTP/2 connection that takes no request for so long is winding down, or full of long downloads.
_BLOCKED_SECONDS = 1.0


class Connections:
    """libcurl's limit on a host's connections holds for a whole pool. So HTTP/1 has a pool without one, and
    HTTP/2 has two lanes of one connection a host. An origin changes lanes only when its own is blocked, since
    libcurl fills a new connection before it has read the server's limit on streams.
    """

    def __init__(self) -> None:
        # The open files are shared by three pools, and by each transfer's second socket and two spools.
        share = max(_open_file_limit() // 6, 1)
        self.slots = asyncio.Semaphore(share)
        self._http1, *self._lanes = (pycurl.AsyncCurlMulti() for _ in range(3))
        for pool in (self._http1, *self._lanes):
            pool.setopt(pycurl.M_MAXCONNECTS, min(share, 512))
        for lane in self._lanes:
            lane.setopt(pycurl.M_MAX_HOST_CONNECTIONS, 1)
            lane.setopt(pycurl.M_MAX_CONCURRENT_STREAMS, 256)
        self._running: dict[Transfer, pycurl.AsyncCurlMulti] = {}
        self._clock: asyncio.TimerHandle | None = None
        self._starving: set[Origin] = set()
        self._closed = False

    async def run(self, transfer: Transfer) -> None:
        """Raises `pycurl.error`, unless the transfer was given up: then its `error` says why."""
        if self._clock is None:
            self._wind_clock()
        origin = transfer.origin
        try:
            if origin.multiplexes and len(origin.active) >= MAX_STREAMS:
                await self._wait_for_stream(transfer)
            else:
                self._start(transfer)
            while True:
                try:
                    await transfer.done
                    break
                except asyncio.CancelledError:
                    task = asyncio.current_task()
                    if self._closed or (task and task.cancelling()):
                        raise
                    if transfer.error:
                        return
                    transfer.idle_seconds = 0  # it is changing pools
                    self._start(transfer)
        finally:
            pool = self._running.pop(transfer, None)
            self._hand_over(transfer, is_troubled=True)
        if transfer.read_head() and transfer.endpoints and not origin.multiplexes:
            origin.release(transfer.endpoints, transfer)
            if pool is not self._http1:
                origin.hang_up_idle(0)  # no later request looks for it in this pool

    async def close(self) -> None:
        self._closed = True
        if self._clock:
            self._clock.cancel()
        for pool in (self._http1, *self._lanes):
            await pool.aclose()

    def _start(self, transfer: Transfer) -> None:
        pool = self._running[transfer] = self._pool_of(transfer.origin)
        transfer.origin.active.add(transfer)
        transfer.done = pool.add_handle(transfer.curl)
        if transfer.origin.multiplexes:
            transfer.done.add_done_callback(partial(self._ended, transfer))

    async def _wait_for_stream(self, transfer: Transfer) -> None:
        """The transfer has been started when this returns."""
        turn = asyncio.get_running_loop().create_future()
        transfer.origin.waiting.append((transfer, turn))
        try:
            await turn
        except asyncio.CancelledError:
            if transfer in self._running:
                self._take_out(transfer)
            raise

    def _ended(self, transfer: Transfer, done: asyncio.Future[Any]) -> None:
        if not done.cancelled():
            self._hand_over(transfer, is_troubled=transfer.curl.getinfo(pycurl.RESPONSE_CODE) in _TROUBLE)

    def _hand_over(self, transfer: Transfer, *, is_troubled: bool) -> None:
        """The next request takes the stream at once, where the crawl would take tens of milliseconds."""
        origin = transfer.origin
        if transfer not in origin.active:
            return
        origin.active.remove(transfer)
        for waiting, turn in origin.waiting if is_troubled else ():
            if waiting.request.may_be_returned and not turn.done():
                turn.set_exception(NotSentError("not sent: its host is in trouble"))
        while origin.waiting and len(origin.active) < MAX_STREAMS:
            waiting, turn = origin.waiting.popleft()
            if self._closed:
                turn.cancel()
            elif not turn.done():
                self._start(waiting)
                turn.set_result(None)

    def _pool_of(self, origin: Origin) -> pycurl.AsyncCurlMulti:
        is_http1 = origin.multiplexes is False or origin.http2_is_broken
        return self._http1 if is_http1 else self._lanes[origin.lane]

    def _wind_clock(self) -> None:
        self._clock = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._tick, time.monotonic())

    def _tick(self, since: float) -> None:
        self._clock = None
        if self._running:
            self._wind_clock()
        # Time in which this process did not run is not the server's silence.
        elapsed = min(time.monotonic() - since, 3 * _TICK_SECONDS)
        for transfer in self._running:
            try:
                if transfer.error:  # from a piece that was delivered on resuming
                    raise transfer.error
                transfer.check_time(elapsed)
            except Exception as error:
                if self._take_out(transfer):
                    transfer.error = transfer.error or error
        self._unblock_lanes(elapsed)
        self._feed_starving()
        self._resume_paused()

    def _resume_paused(self) -> None:
        for transfer in [it for it in self._running if it.is_paused]:
            if not transfer.bandwidth.is_spent:
                self._running[transfer] = self._running.pop(transfer)  # the others come first next time
                transfer.is_paused = False
                with suppress(pycurl.error):  # it has ended, and its pool reports why
                    transfer.curl.pause(pycurl.PAUSE_CONT)

    def _take_out(self, transfer: Transfer) -> bool:
        """False if it has just finished."""
        with suppress(RuntimeError):
            self._running[transfer].remove_handle(transfer.curl)
            return True
        return False

    def _unblock_lanes(self, elapsed: float) -> None:
        unsent = [it for it, pool in self._running.items() if not it.endpoints and pool is not self._http1]
        if not unsent:
            return
        occupied = {
            it.origin
            for it, pool in self._running.items()
            if it.endpoints and pool is self._pool_of(it.origin)
        }
        for origin in occupied & {it.origin for it in unsent}:
            if origin.multiplexes is None and origin.blocked:
                origin.multiplexes = False  # or they would have joined the request that has been sent
            elif origin.blocked > _BLOCKED_SECONDS:
                origin.lane, origin.blocked = 1 - origin.lane, 0
            origin.blocked += elapsed
        for transfer in unsent:
            if self._running[transfer] is not self._pool_of(transfer.origin):
                self._take_out(transfer)

    def _feed_starving(self) -> None:
        """Some servers bind a worker to a connection for as long as it is open, so ours must make way."""
        starving = {
            it.origin
            for it in self._running
            if it.idle_seconds > _STARVING_SECONDS and it.is_on_new_connection and not it.receiver
            if not it.origin.multiplexes
        }
        for origin in self._starving - starving:
            origin.starving = False
        for origin in starving:
            origin.starving = True
            origin.hang_up_idle(_IDLE_SECONDS)
        self._starving = starving


def _open_file_limit() -> int:
    if sys.platform == "win32":
        return 512  # what `select` takes
    soft = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return soft if soft > 0 else 1 << 16
