"""Content encodings, undone a bounded piece at a time."""

from collections.abc import Iterator
from compression import zstd
from typing import Any, cast

import brotli
from zlib_ng import zlib_ng

from crawlproject.fetch.errors import FetchError, NetworkError
from crawlproject.policy.limits import MIB

ACCEPTED = "gzip, deflate, br, zstd"
_ZlibError = cast("type[Exception]", zlib_ng.error)
_GZIP_MAGIC = b"\x1f\x8b"


class Decompressor:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._stream: Any = None

    @classmethod
    def for_header(cls, content_encoding: str) -> Decompressor | None:
        """None for an encoding that is none, such as `identity` or a stray `utf-8`, which browsers ignore."""
        names = (name.strip().removeprefix("x-") for name in content_encoding.lower().split(","))
        encodings = [name for name in names if name in ACCEPTED.split(", ")]
        if len(encodings) > 1:
            raise FetchError("the body is compressed more than once")
        return cls(encodings[0]) if encodings else None

    def feed(self, data: bytes) -> Iterator[bytes]:
        pieces = {"br": self._brotli, "zstd": self._zstd}.get(self._encoding, self._zlib)
        try:
            yield from pieces(data)
        except (_ZlibError, brotli.error, zstd.ZstdError) as error:
            raise FetchError(f"the body is not valid {self._encoding}") from error

    def finish(self) -> None:
        stream = self._stream
        if stream is None or (stream.is_finished() if self._encoding == "br" else stream.eof):
            return
        if not (self._encoding in ("gzip", "deflate") and self._lacks_only_trailer()):
            raise NetworkError("the compressed body is cut off")

    def _lacks_only_trailer(self) -> bool:
        """Browsers do without the checksum after the last block.

        zlib does not tell where it stands, but four more bytes reach the end of a checksum only if the
        last block has ended. Of two different fillers, at most one can be the right checksum.
        """
        for filler in (b"\x00" * 4, b"\xff" * 4):
            try:
                self._stream.copy().decompress(filler)
            except _ZlibError as error:
                if str(error).endswith(("incorrect data check", "incorrect length check")):
                    return True
        return False

    def _zlib(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None or (self._stream.eof and _GZIP_MAGIC.startswith(data[:2])):
                # Some servers send "deflate" without the zlib header, whose low bits are 8.
                headless = self._encoding == "deflate" and data[0] & 0x0F != 8
                self._stream = zlib_ng.decompressobj(-15 if headless else 47)
            elif self._stream.eof:
                return
            yield (piece := self._stream.decompress(data, MIB))
            while len(piece) == MIB and not self._stream.eof:
                yield (piece := self._stream.decompress(self._stream.unconsumed_tail, MIB))
            data = self._stream.unused_data

    def _zstd(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None or self._stream.eof:
                self._stream = zstd.ZstdDecompressor()
            yield self._stream.decompress(data, MIB)
            while not self._stream.eof and not self._stream.needs_input:
                yield self._stream.decompress(b"", MIB)
            data = self._stream.unused_data

    def _brotli(self, data: bytes) -> Iterator[bytes]:
        self._stream = self._stream or brotli.Decompressor()
        while (
            piece := self._stream.process(data, output_buffer_limit=MIB)
        ) or not self._stream.can_accept_more_data():
            yield piece
            data = b""
