"""Turns one response's header lines and body pieces into an exchange, by the request's body policy."""

import asyncio
import math
import os
import shutil
from contextlib import suppress
from functools import partial as bind

from crawlproject.fetch.body import SPOOL_FROM, Body, Spool, memory_room, scratch_file
from crawlproject.fetch.decompress import Decompressor
from crawlproject.fetch.errors import FetchError, NetworkError, PartialDownloadError
from crawlproject.fetch.exchange import BodyPolicy, Exchange, HttpRequest, Wire, fields_of
from crawlproject.fetch.partial import Partial, validator_of
from crawlproject.files import Staged, scratch_name, sha256_of
from crawlproject.policy import limits, media
from crawlproject.policy.urls import extension_of

# Servers label these with the encoding that the file itself has, and it must keep it.
ARCHIVES = frozenset({"gz", "tgz", "br", "zst"})
_SNIFFED = {media.HTML, *media.VAGUE}  # the first bytes may tell another type
_STREAMS = frozenset({"multipart/x-mixed-replace", "text/event-stream"})
# The bytes and seconds spent on a body that does not decide the outcome. Reading it keeps the connection.
_ERROR_PAGE = 256 * 1024, 5.0
_UNWANTED = 32 * 1024, 0.2
_SLOWEST_BYTES_A_SECOND = 256
_PROGRESS_BYTES = 64 * 1024
_LIVE_STREAM = "a live stream: the response does not end"


class EnoughError(Exception):
    """The rest of the body is not needed."""


def parse_head(request: HttpRequest, lines: list[bytes]) -> Exchange | None:
    """The final response in these lines, or None until they are complete. A stray line is dropped."""
    status_line: list[bytes] = []
    headers: list[tuple[bytes, bytes]] = []
    for line in lines:
        if not status_line:
            status_line, headers = line.split(None, 2), []
        elif line[:1] in b"\r\n":
            status = int(status_line[1][:3])
            if status >= 200:
                return Exchange(request, status, tuple(headers), protocol=status_line[0].decode().upper())
            status_line = []
        elif line[:1] in b" \t" and headers:
            headers[-1] = headers[-1][0], headers[-1][1] + b" " + line.strip()
        else:
            name, colon, value = line.partition(b":")
            if colon:
                headers.append((name.strip(), value.strip()))
    return None


class Receiver:
    """Made when the headers have come. `unfinished` is the set of URLs whose large downloads have broken."""

    def __init__(self, head: Exchange, partial: Partial | None, unfinished: set[str]) -> None:
        self._request, self._unfinished = head.request, unfinished
        self._body: Body | None = None
        self._wire: Spool | None = None
        self._brief: tuple[int, float] | None = None
        self._received = self._resumed_at = 0
        self._seconds = self._window_start = self._window_bytes = 0.0
        self._partial: Partial | None = None
        self._fields = fields = fields_of(head.headers)
        self.is_chunked = b"chunked" in fields.get(b"transfer-encoding", b"").lower()
        length = b"" if self.is_chunked else fields.get(b"content-length", b"").partition(b",")[0].strip()
        self.length = self._declared = int(length) if length.isdigit() and len(length) < 19 else None
        if partial and head.status in (206, 416):
            if not partial.is_continued_by(head):
                partial.discard()
                raise NetworkError("the server cannot continue the download")
            head, self._partial, self._resumed_at = partial.as_whole(head), partial, partial.size
            self._declared = partial.length
            self._fields = fields = {**fields, **fields_of(head.headers)}
        elif partial and head.status < 500 and head.status != 429:
            partial.discard()
        self.head, self.start = head, b""
        self._content_type = fields.get(b"content-type", b"").decode("ascii", "ignore")
        self._encoding = fields.get(b"content-encoding", b"").decode("ascii", "ignore")
        if self._request.body_policy is BodyPolicy.NOTHING:
            self._brief = _UNWANTED
        elif not 200 <= head.status < 300:
            self._begin_error_page()
        elif self._request.method == "HEAD":
            self._brief = _UNWANTED
        elif media.canonical(self._content_type) not in _SNIFFED:
            self._begin_content(media.media_type(self._content_type, head.url))

    @property
    def ends_at_close(self) -> bool:
        return self.length is None and not self.is_chunked

    @property
    def is_optional(self) -> bool:
        """Whether the exchange stands without the rest of its body."""
        return self._brief is not None

    def feed(self, data: bytes) -> None:
        if self._body is None and self._brief is None:
            self._begin_content(self._sniff(data))
        self._received += len(data)
        if self._wire:
            self._wire.write(data)
        if self._brief is None:
            assert self._body
            self._body.feed(data)
        elif max(self._received, self._declared or 0) > self._brief[0]:
            raise EnoughError
        elif self._body:
            try:
                self._body.feed(data)
            except FetchError:
                self._body = None

    def check_pace(self, elapsed: float, is_held_back: bool) -> None:
        """`elapsed` is the time since the last call. It does not count if we held the body back."""
        if self._brief is not None:
            self._seconds += elapsed
            if self._seconds > self._brief[1]:
                raise EnoughError
        elif not is_held_back:
            self._seconds += elapsed
            if self._declared is None and self._seconds > limits.TRICKLE_SECONDS:
                if self._received < self._seconds * limits.TRICKLE_BYTES_A_SECOND:
                    raise FetchError(_LIVE_STREAM)
            if self._declared and self._seconds - self._window_start > self._request.read_timeout:
                self._check_window(self._declared - self._resumed_at - self._received)

    def _check_window(self, remaining: int) -> None:
        rate = (self._received - self._window_bytes) / (self._seconds - self._window_start)
        self._window_start, self._window_bytes = self._seconds, self._received
        # At a rate of zero it is the read timeout that speaks.
        if 0 < rate < min(_SLOWEST_BYTES_A_SECOND, remaining / limits.TRICKLE_SECONDS):
            if self._seconds > 2 * self._request.read_timeout:
                raise FetchError(f"too slow: under {_SLOWEST_BYTES_A_SECOND} bytes a second")

    async def finish(self, whole: bool) -> tuple[bytes, Staged | None, Wire | None]:
        """The body, or its file, and the wire record. `whole` says that the response was read to its end."""
        content: bytes | Staged = b""
        if self._body and self._brief is None:
            content = self._body.finish()
        elif self._body and whole:
            with suppress(FetchError):
                content = self._body.finish()
        if self._partial:
            content = await self._complete(self._partial, content)
        wire = None
        if self._wire:
            wire = Wire(self._wire.finish(), truncated=not whole)
        elif self._request.keep_wire:
            # The mirror moves a spooled body away, so the record needs a file of its own.
            sent = content if isinstance(content, bytes) else await self._copy(content)
            wire = Wire(sent, truncated=self._body is None and (self._received > 0 or not whole))
        return (content, None, wire) if isinstance(content, bytes) else (b"", content, wire)

    def abandon(self, error: BaseException) -> BaseException:
        """Keep what a later request can continue, drop the rest, and return the error to raise."""
        if self._wire:
            self._wire.discard()
        if self._body and self._partial and isinstance(error, NetworkError | asyncio.CancelledError):
            self._body.spool.finish()
            if isinstance(error, NetworkError) and self._received > max(
                _PROGRESS_BYTES, 0 if self._resumed_at else SPOOL_FROM
            ):
                # A server that ignored `Range` has started again, and may do so for ever.
                if self._resumed_at or not any(name == "Range" for name, _ in self._request.headers):
                    return PartialDownloadError(str(error))
            return error
        if self._body:
            self._body.spool.discard()
        if self._encoding and self._received > SPOOL_FROM and self._request.spool:
            self._unfinished.add(self._request.url)  # to be requested uncompressed, which can be continued
        if self._partial:
            self._partial.discard()
        return error

    def _sniff(self, data: bytes) -> str:
        url = self.head.url
        if self._partial:
            data = self._partial.start()
        elif self._encoding and not _stays_packed(url, self._content_type):
            if decompressor := Decompressor.for_header(self._encoding):
                # zlib gives output from the first few bytes, and the others only from whole blocks.
                data = next(decompressor.feed(data[:1024] if "gzip" in self._encoding else data), b"")
        self.start = data[:512]
        disposition = self._fields.get(b"content-disposition", b"").decode("utf-8", "surrogateescape")
        return media.media_type(self._content_type, url, self.start, disposition)

    def _begin_error_page(self) -> None:
        self._brief = _ERROR_PAGE
        brief = HttpRequest(self.head.url, max_bytes=_ERROR_PAGE[0])
        self._wire = self._wire_spool()
        with suppress(FetchError):
            spool = Spool(math.inf, bind(scratch_file, brief))
            self._body = Body(brief, media.HTML, None, Decompressor.for_header(self._encoding), spool)

    def _begin_content(self, media_type: str) -> None:
        request, declared = self._request, self._declared
        if request.body_policy is BodyPolicy.PAGES and media_type not in media.LINKING:
            self._brief = _UNWANTED
            return
        if media_type in _STREAMS or b"icy-name" in self._fields or b"icy-br" in self._fields:
            raise FetchError(_LIVE_STREAM)
        decompressor = None
        if self._encoding and not _stays_packed(request.url, self._content_type):
            decompressor = Decompressor.for_header(self._encoding)
        room = memory_room(request, media_type)
        if self._partial:
            spool = Spool(0, self._partial.reopen)
        elif declared and declared > room == SPOOL_FROM and self._can_be_continued():
            assert request.spool
            self._partial = Partial(request.spool, request.url)
            self._unfinished.add(request.url)
            spool = Spool(room, bind(self._partial.begin, self.head, declared))
        else:
            spool = Spool(room, bind(scratch_file, request))
        self._body = Body(request, media_type, declared, decompressor, spool)
        if decompressor:
            self._wire = self._wire_spool()

    def _can_be_continued(self) -> bool:
        plain = self.head.status == 200 and self._request.method == "GET" and not self._encoding
        return plain and bool(validator_of(self.head))

    def _wire_spool(self) -> Spool | None:
        request = self._request
        if not request.keep_wire:
            return None
        return Spool(SPOOL_FROM if request.spool else math.inf, bind(scratch_file, request))

    async def _complete(self, partial: Partial, content: bytes | Staged) -> Staged:
        assert self._request.spool and self._declared
        if isinstance(content, bytes) or self._resumed_at + content.size != self._declared:
            raise NetworkError("the connection was cut off")
        digest = await asyncio.to_thread(sha256_of, content.path) if self._resumed_at else content.sha256
        assert digest
        staged = Staged(scratch_name(self._request.spool), self._declared, digest)
        os.replace(content.path, staged.path)
        partial.discard()
        self._unfinished.discard(self._request.url)
        return staged

    async def _copy(self, staged: Staged) -> Staged:
        assert self._request.spool
        copy = staged._replace(path=scratch_name(self._request.spool))
        await asyncio.to_thread(shutil.copyfile, staged.path, copy.path)
        return copy


def _stays_packed(url: str, content_type: str) -> bool:
    """A browser unpacks what it shows, and saves an archive as it is."""
    media_type = media.media_type(content_type, url)
    if media_type in media.PARSED or media_type.startswith(("image/", "font/")):
        return False
    return media_type == "application/gzip" or extension_of(url) in ARCHIVES
