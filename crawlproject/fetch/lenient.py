"""Reads an HTTP/1 response whose headers libcurl refuses and browsers accept.

libcurl still makes the connection, so the address guard, TLS and proxies are the same as for any request.
"""

import asyncio
import time
from collections.abc import Callable

import pycurl  # type: ignore[import-untyped]

from crawlproject.fetch.errors import NetworkError
from crawlproject.fetch.transfer import Transfer, is_relayed, request_target
from crawlproject.policy import urls

_HEAD_BYTES = 256 * 1024
_WAIT_SECONDS = 0.1


async def run_leniently(transfer: Transfer) -> None:
    """Raises `pycurl.error` if there is no connection. The handle is of no further use afterwards."""
    curl, request = transfer.curl, transfer.request
    curl.setopt(pycurl.CONNECT_ONLY, True)
    curl.setopt(pycurl.HTTP_VERSION, pycurl.CURL_HTTP_VERSION_1_1)
    curl.setopt(pycurl.CONNECTTIMEOUT_MS, int(request.read_timeout * 1000))
    # A pool would close the connection on finishing.
    await asyncio.to_thread(curl.perform)
    transfer.note_sending("", "", 0, 0)

    headers = {"Host": urls.authority_of(request.url)} | dict(request.headers) | {"Connection": "close"}
    if is_relayed(request) and request.proxy_authorization:
        headers["Proxy-Authorization"] = request.proxy_authorization
    lines = [
        f"GET {request_target(request)} HTTP/1.1",
        *(f"{name}: {value}" for name, value in headers.items()),
        "",
        "",
    ]
    channel = _Channel(transfer)
    await channel.write("\r\n".join(lines).encode("utf-8", "surrogateescape"))

    size = 0
    while (receiver := transfer.receiver) is None:
        transfer.lines.append(line := await channel.read_line())
        if (size := size + len(line)) > _HEAD_BYTES:
            raise NetworkError("the response is not valid HTTP")
        if not line.strip():
            transfer.read_head()
    lengths = {value for name, value in receiver.head.headers if name.lower() == b"content-length"}
    if len(lengths) > 1 and not receiver.is_chunked:
        raise NetworkError("the response is not valid HTTP: it has two lengths")
    if receiver.head.status in (204, 304):
        return
    if not receiver.is_chunked:
        await channel.copy(receiver.length, transfer.take)
        return
    while size := _chunk_size(await channel.read_line()):
        await channel.copy(size, transfer.take)
        await channel.read_line()


def _chunk_size(line: bytes) -> int:
    digits = line.partition(b";")[0].strip()
    if not digits or digits.strip(b"0123456789abcdefABCDEF"):
        raise NetworkError("the response is not valid HTTP")
    return int(digits, 16)


class _Channel:
    def __init__(self, transfer: Transfer) -> None:
        self._transfer, self._buffer, self._checked = transfer, b"", time.monotonic()

    async def write(self, data: bytes) -> None:
        while data:
            try:
                data = data[self._transfer.curl.send(data) :]
            except BlockingIOError:
                await self._wait()

    async def read_line(self) -> bytes:
        while b"\n" not in self._buffer:
            if len(self._buffer) > _HEAD_BYTES or not await self._read():
                raise NetworkError("the connection was cut off")
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line + b"\n"

    async def copy(self, size: int | None, sink: Callable[[bytes], None]) -> None:
        """So many bytes, or with None all that come."""
        while size != 0:
            if not (self._buffer or await self._read()):
                if size is None:
                    return
                raise NetworkError("the connection was cut off")
            piece = self._buffer[:size]
            self._buffer = self._buffer[len(piece) :]
            size = size and size - len(piece)
            await self._transfer.bandwidth.wait()
            sink(piece)

    async def _read(self) -> bool:
        while True:
            await asyncio.sleep(0)
            elapsed, self._checked = time.monotonic() - self._checked, time.monotonic()
            self._transfer.check_time(min(elapsed, 3 * _WAIT_SECONDS))
            try:
                data = self._transfer.curl.recv(1 << 16)
            except BlockingIOError:
                await self._wait()
            else:
                self._buffer += data
                return bool(data)

    async def _wait(self) -> None:
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        descriptor = self._transfer.curl.getinfo(pycurl.ACTIVESOCKET)
        loop.add_reader(descriptor, readable.set)
        timer = loop.call_later(_WAIT_SECONDS, readable.set)
        try:
            await readable.wait()
        finally:
            timer.cancel()
            loop.remove_reader(descriptor)
