"""A WARC file as a row of whole records. If its name ends in .gz, each is a gzip member of its own."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from isal import isal_zlib

from crawlproject.errors import UserError

CHUNK = 1 << 20
_GZIP = 31  # zlib's code for this container
_MAGIC = b"WARC/"
_SEPARATOR = b"\r\n\r\n"
_LENGTH = re.compile(rb"\r\nContent-Length: *(\d{1,18})\r\n", re.IGNORECASE)
_READ_BYTES = 1 << 16
_HEAD_BYTES = 1 << 19  # holds the WARC and HTTP headers
_ENDING_BYTES = 4096


class Span(NamedTuple):
    """A whole record in a file."""

    position: int
    length: int
    head: bytes  # its beginning, unpacked


class Sink:
    """Takes records from warcio, which flushes at the end of each. warcio's own gzip is six times slower."""

    def __init__(self, file: BinaryIO, *, compressed: bool) -> None:
        self._file, self._compressed = file, compressed
        self._pieces: list[bytes] = []
        self._waiting = 0
        self._compressor: isal_zlib.Compress | None = None
        self.position = file.seek(0, os.SEEK_END)

    def write(self, data: bytes) -> None:
        self._pieces.append(data)
        self._waiting += len(data)
        if self._waiting >= CHUNK:
            self._pass_on()

    def flush(self) -> None:
        self._pass_on()
        if self._compressor:
            self.position += self._file.write(self._compressor.flush())
            self._compressor = None

    def _pass_on(self) -> None:
        data = b"".join(self._pieces)
        self._pieces, self._waiting = [], 0
        if self._compressed:
            self._compressor = self._compressor or isal_zlib.compressobj(1, wbits=_GZIP)
            data = self._compressor.compress(data)
        self.position += self._file.write(data)


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def ending_of(file: BinaryIO, size: int) -> str:
    """A digest of the last bytes before `size`. They hold a random record id or a checksum of one."""
    file.seek(max(size - _ENDING_BYTES, 0))
    return hashlib.sha256(file.read(min(size, _ENDING_BYTES))).hexdigest()


def spans(file: BinaryIO, position: int, *, compressed: bool) -> Iterator[Span]:
    """The whole records from `position` on. They stop at one that the file's end cuts short."""
    while span := (_packed_record if compressed else _plain_record)(file, position):
        yield span
        position += span.length


def _packed_record(file: BinaryIO, position: int) -> Span | None:
    file.seek(position)
    decompressor, head = isal_zlib.decompressobj(_GZIP), b""
    while not decompressor.eof and (data := file.read(_READ_BYTES)):
        try:
            # The decompressor says nothing until it has a whole gzip header.
            if file.tell() - len(data) == position and not b"\x1f\x8b".startswith(data[:2]):
                raise _not_a_record(file, position)
            head += decompressor.decompress(data)[: _HEAD_BYTES - len(head)]
        except isal_zlib.error as error:  # type: ignore[misc]
            raise _not_a_record(file, position) from error
        if not _MAGIC.startswith(head[: len(_MAGIC)]):
            raise _not_a_record(file, position)
    if not decompressor.eof:
        return None
    return Span(position, file.tell() - len(decompressor.unused_data) - position, head)


def _plain_record(file: BinaryIO, position: int) -> Span | None:
    file.seek(position)
    head = file.read(_READ_BYTES)
    headers, separator, _ = head.partition(_SEPARATOR)
    found = _LENGTH.search(headers + separator)
    if not _MAGIC.startswith(head[: len(_MAGIC)]) or (not found and (separator or len(head) == _READ_BYTES)):
        raise _not_a_record(file, position)
    if not (found and separator):
        return None
    length = len(headers) + int(found[1]) + 2 * len(_SEPARATOR)
    file.seek(position + length - 1)
    return Span(position, length, head) if file.read(1) else None


def _not_a_record(file: BinaryIO, position: int) -> UserError:
    fault = f"is damaged at byte {position:,}" if position else "is not a WARC file"
    return UserError(f"{file.name} {fault}; give warc= another name")
