"""Receives one body: in memory if it is small or to be parsed, else on disk, and never past a limit."""

import hashlib
import io
import os
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from crawlproject.fetch.decompress import Decompressor
from crawlproject.fetch.errors import FetchError, TooLargeError
from crawlproject.fetch.exchange import BodyPolicy, HttpRequest
from crawlproject.files import Staged, scratch_name
from crawlproject.policy import limits, media
from crawlproject.policy.limits import MIB

SPOOL_FROM = 1 * MIB


class Spool:
    """Bytes in memory, and in the file that `open_file` gives once there are more than `room`."""

    __slots__ = ("_file", "_hash", "_memory", "_open_file", "_room", "size")

    def __init__(self, room: float, open_file: Callable[[], BinaryIO]) -> None:
        self._room, self._open_file = room, open_file
        self._memory = io.BytesIO()  # unlike joined pieces, its value is no second copy
        self._file: BinaryIO | None = None
        self.size = 0

    def write(self, data: bytes) -> None:
        self.size += len(data)
        if self.size <= self._room:
            self._memory.write(data)
            return
        if self._file is None:
            held, self._memory = self._memory.getvalue(), io.BytesIO()
            self._file, self._hash = self._open_file(), hashlib.sha256(held)
            self._file.write(held)
        self._file.write(data)
        self._hash.update(data)

    def finish(self) -> bytes | Staged:
        if self._file is None:
            return self._memory.getvalue()
        self._file.close()
        return Staged(self._file.name, self.size, self._hash.hexdigest())

    def discard(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
            with suppress(FileNotFoundError):
                os.unlink(self._file.name)


def scratch_file(request: HttpRequest) -> BinaryIO:
    assert request.spool
    return open(scratch_name(request.spool), "wb")


def memory_room(request: HttpRequest, media_type: str) -> int:
    """How much of such a body is held in memory."""
    return limits.PARSED_BYTES if media_type in media.PARSED or _must_fit(request, media_type) else SPOOL_FROM


def _must_fit(request: HttpRequest, media_type: str) -> bool:
    # A script or a picture too large to search is still worth saving; a page without its links is not.
    return request.body_policy is not BodyPolicy.FILES or request.spool is None or media_type in media.PAGES


class Body:
    """Decompresses into `spool`, and holds the size limits."""

    __slots__ = ("_decompressor", "_max_bytes", "_max_received", "_page_bytes", "_received", "spool")

    def __init__(
        self,
        request: HttpRequest,
        media_type: str,
        declared: int | None,
        decompressor: Decompressor | None,
        spool: Spool,
    ) -> None:
        self._decompressor, self.spool = decompressor, spool
        self._max_bytes = request.max_bytes
        self._page_bytes = limits.PARSED_BYTES if _must_fit(request, media_type) else 0
        is_image = media_type.startswith("image/")
        undeclared = limits.UNDECLARED_IMAGE_BYTES if is_image else limits.UNDECLARED_BYTES
        self._max_received = undeclared if declared is None else declared
        self._received = 0
        self._check_size(declared or 0)

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        self._check_size(self._received)
        if self._received > self._max_received:
            raise FetchError("a live stream: the response does not end")
        if self._decompressor is None:
            self.spool.write(data)
            return
        for piece in self._decompressor.feed(data):
            size = self.spool.size + len(piece)
            self._check_size(size)
            if size > limits.UNPACKED_BYTES and size > self._received * limits.UNPACK_RATIO:
                raise FetchError(f"it unpacks to more than {limits.UNPACK_RATIO} times its size")
            self.spool.write(piece)

    def finish(self) -> bytes | Staged:
        if self._decompressor:
            self._decompressor.finish()
        return self.spool.finish()

    def _check_size(self, size: int) -> None:
        if 0 < self._max_bytes < size:
            raise TooLargeError(f"larger than DOWNLOAD_MAXSIZE ({self._max_bytes:,} bytes)")
        if 0 < self._page_bytes < size:
            raise FetchError(f"larger than {self._page_bytes // MIB} MiB, the limit for a page")
