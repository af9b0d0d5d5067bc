"""Serve a generated site from a process of its own, and keep count of what the crawler does to it."""

import asyncio
import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import NamedTuple, cast

import uvloop

from benchmarks import BenchmarkError
from benchmarks.servers.pages import GeneratedSite, Page

SAMPLE_SECONDS = 0.02
HEAD = b"HTTP/1.1 %s\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"


class Sample(NamedTuple):
    pages: int  # answered so far
    waiting: int  # connections whose answer is on its way
    stalled: int  # connections that will never get one


@dataclass
class Traffic:
    pages: int = 0
    wanted: set[str] = field(default_factory=set)
    samples: list[Sample] = field(default_factory=list)  # taken only if there is a delay


@dataclass(frozen=True)
class Server:
    url: str
    _pipe: Connection

    def take_traffic(self) -> Traffic:
        """What the server saw since the last call."""
        self._pipe.send(None)
        return cast(Traffic, self._pipe.recv())


@contextmanager
def serve(site: GeneratedSite, delay_ms: int = 0) -> Iterator[Server]:
    context = multiprocessing.get_context("spawn")
    near, far = context.Pipe()
    process = context.Process(target=_main, args=(site, delay_ms / 1000, far))
    process.start()
    far.close()
    try:
        try:
            port = near.recv()
        except EOFError as error:
            raise BenchmarkError("the generated site's server did not start") from error
        yield Server(f"http://{site.addresses[0]}:{port}/", near)
    finally:
        process.kill()
        process.join()


def _main(site: GeneratedSite, delay: float, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    uvloop.run(_Service(site, delay).run(pipe))


class _Service:
    def __init__(self, site: GeneratedSite, delay: float) -> None:
        self.site = site
        self.delay = delay
        self.traffic = Traffic()
        self.waiting: set[_Client] = set()
        self.stalled: set[_Client] = set()

    async def run(self, pipe: Connection) -> None:
        loop = asyncio.get_running_loop()
        port, listeners = 0, []
        for address in self.site.addresses:  # one by one, since a wildcard would reach beyond loopback
            listeners.append(await loop.create_server(lambda: _Client(self), address, port, backlog=1024))
            port = listeners[0].sockets[0].getsockname()[1]
        pipe.send(port)
        while True:
            await asyncio.sleep(SAMPLE_SECONDS)
            if self.delay:
                self.traffic.samples.append(Sample(self.traffic.pages, len(self.waiting), len(self.stalled)))
            if pipe.poll():
                pipe.recv()  # raises once the parent is gone, which ends this process too
                pipe.send(self.traffic)
                self.traffic = Traffic()


class _Client(asyncio.Protocol):
    """Just enough HTTP/1.1 for a crawler's GETs: a framework would take CPU from the tool being timed."""

    def __init__(self, service: _Service) -> None:
        self._service = service
        self._buffer = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._address, self._port = transport.get_extra_info("sockname")

    def connection_lost(self, exc: Exception | None) -> None:
        self._service.waiting.discard(self)
        self._service.stalled.discard(self)

    def data_received(self, data: bytes) -> None:
        *requests, self._buffer = (self._buffer + data).split(b"\r\n\r\n")
        service = self._service
        for request in requests:
            path = request.split(b" ", 2)[1].decode("latin-1")
            page = service.site.page(self._address, self._port, path)
            if page and page.stalls:
                service.stalled.add(self)
            elif service.delay:
                service.waiting.add(self)
                asyncio.get_running_loop().call_later(service.delay, self._answer, path, page)
            else:
                self._answer(path, page)

    def _answer(self, path: str, page: Page | None) -> None:
        self._service.waiting.discard(self)
        if self._transport.is_closing():
            return
        if page is None:
            self._transport.write(HEAD % (b"404 Not Found", 0))
            return
        self._transport.write(HEAD % (b"200 OK", len(page.html)) + page.html)
        self._service.traffic.pages += 1
        if page.wanted:
            self._service.traffic.wanted.add(path)
