"""Receives one body: in memory if it is small or to be parsed, else on disk, and never past a limit."""

import hashlib
import os
import time
from typing import BinaryIO

from crawlproject.fetch.decompress import Decompressor
from crawlproject.fetch.errors import FetchError, TooLargeError
from crawlproject.fetch.exchange import BodyPolicy, HttpRequest
from crawlproject.files import Staged, scratch_name
from crawlproject.policy import limits, media
from crawlproject.policy.limits import MIB

_SPOOL_FROM = 1 * MIB


class Body:
    def __init__(
        self, request: HttpRequest, media_type: str, declared: int | None, decompressor: Decompressor | None
    ) -> None:
        self._request, self._declared, self._decompressor = request, declared, decompressor
        self._is_image = media_type.startswith("image/")
        # A script or a picture too large to search is still worth saving; a page without its links is not.
        self._must_fit = (
            request.body_policy is not BodyPolicy.FILES or request.spool is None or media_type in media.PAGES
        )
        self._room = limits.PARSED_BYTES if media_type in media.PARSED or self._must_fit else _SPOOL_FROM
        self._pieces: list[bytes] = []
        self._file: BinaryIO | None = None
        self._hash = hashlib.sha256()
        self._received = self.size = 0
        self._began = time.monotonic()
        self._check_size(declared or 0)

    def feed(self, data: bytes) -> None:
        self._received += len(data)
        for piece in self._decompressor.feed(data) if self._decompressor else (data,):
            self.size += len(piece)
            self._check_size(self.size)
            if self.size > limits.UNPACKED_BYTES and self.size > self._received * limits.UNPACK_RATIO:
                raise FetchError(f"it unpacks to more than {limits.UNPACK_RATIO} times its size")
            self._pieces.append(piece)
            if self.size > self._room:
                self._spool()
        if self._declared is None and self._is_stream():
            raise FetchError("a live stream: the answer does not end")

    def finish(self) -> tuple[bytes, Staged | None]:
        if self._decompressor:
            self._decompressor.finish()
        if self._file is None:
            return b"".join(self._pieces), None
        self._file.close()
        return b"", Staged(self._file.name, self.size, self._hash.hexdigest())

    def discard(self) -> None:
        if self._file:
            try:
                self._file.close()
            finally:
                os.unlink(self._file.name)

    def _check_size(self, size: int) -> None:
        if 0 < self._request.max_bytes < size:
            raise TooLargeError(f"larger than DOWNLOAD_MAXSIZE ({self._request.max_bytes:,} bytes)")
        if self._must_fit and size > self._room:
            raise FetchError(f"larger than {self._room // MIB} MiB, the limit for a page")

    def _is_stream(self) -> bool:
        if self._received > (limits.UNDECLARED_IMAGE_BYTES if self._is_image else limits.UNDECLARED_BYTES):
            return True
        elapsed = time.monotonic() - self._began
        return elapsed > limits.TRICKLE_SECONDS and self._received < elapsed * limits.TRICKLE_BYTES_A_SECOND

    def _spool(self) -> None:
        if self._file is None:
            assert self._request.spool
            self._file = open(scratch_name(self._request.spool), "wb")  # noqa: SIM115
        for piece in self._pieces:
            self._file.write(piece)
            self._hash.update(piece)
        self._pieces.clear()
