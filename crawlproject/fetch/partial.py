"""Large files that have not arrived whole, kept so that a later request or run can continue them."""

import hashlib
import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from crawlproject.fetch.exchange import Exchange
from crawlproject.files import write_atomically

# A 206 may leave these out, since the client has had them (RFC 9110, 15.3.7).
_KEPT_HEADERS = ("Content-Type", "Content-Disposition", "ETag", "Last-Modified")
_REPLACED_HEADERS = {name.lower().encode() for name in (*_KEPT_HEADERS, "Content-Length", "Content-Range")}
_CONTENT_RANGE = re.compile(r"bytes[ =](\d{1,18})-(\d{1,18})/(\d{1,18})")


def folder_beside(spool: str) -> Path:
    """Outside the spool folder, which each run empties."""
    return Path(spool).with_name("partial")


def validator_of(exchange: Exchange) -> str:
    """What `If-Range` may carry: never a weak ETag (RFC 9110, 13.1.5)."""
    etag = exchange.header("ETag")
    value = etag if etag and not etag.startswith("W/") else exchange.header("Last-Modified")
    return value if value.isascii() and value.isprintable() else ""


class Partial:
    """The first `size` bytes of one URL's file, and a note of the response that they came from."""

    def __init__(self, spool: str, url: str) -> None:
        self.path = folder_beside(spool) / hashlib.sha256(url.encode()).hexdigest()[:32]
        self._note = self.path.with_suffix(".json")
        self.size = self.length = 0
        self._validator = ""
        self._headers: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            _, self._validator, self.length, self._headers = json.loads(self._note.read_bytes())
            self.size = min(self.path.stat().st_size, self.length - 1)

    @property
    def range_headers(self) -> tuple[tuple[str, str], ...]:
        return (("Range", f"bytes={self.size}-"), ("If-Range", self._validator)) if self.size else ()

    def is_continued_by(self, exchange: Exchange) -> bool:
        found = _CONTENT_RANGE.fullmatch(exchange.header("Content-Range"))
        return (
            found is not None
            and (int(found[1]), int(found[3])) == (self.size, self.length)
            # Some servers honour `Range` and ignore `If-Range`.
            and validator_of(exchange) in ("", self._validator)
            and exchange.header("Content-Encoding") in ("", "identity")
        )

    def as_whole(self, exchange: Exchange) -> Exchange:
        """The 206 that continues the file, as the 200 that all of it would have been."""
        others = [pair for pair in exchange.headers if pair[0].lower() not in _REPLACED_HEADERS]
        kept = self._headers | {"Content-Length": str(self.length)}
        own = [(name.encode(), value.encode("utf-8", "surrogateescape")) for name, value in kept.items()]
        sent = tuple(pair for pair in exchange.request.headers if pair not in self.range_headers)
        return exchange._replace(
            request=exchange.request._replace(headers=sent), status=200, headers=(*own, *others)
        )

    def begin(self, exchange: Exchange, length: int) -> BinaryIO:
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(b"")  # before the note, which must never describe older bytes
        headers = {name: value for name in _KEPT_HEADERS if (value := exchange.header(name))}
        write_atomically(self._note, [json.dumps([exchange.url, validator_of(exchange), length, headers])])
        return open(self.path, "ab")

    def start(self) -> bytes:
        with open(self.path, "rb") as file:
            return file.read(512)

    def reopen(self) -> BinaryIO:
        os.truncate(self.path, self.size)
        return open(self.path, "ab")

    def discard(self) -> None:
        self._note.unlink(missing_ok=True)
        self.path.unlink(missing_ok=True)
        self.size = 0
        with suppress(OSError):
            self.path.parent.rmdir()


def unfinished_urls(spool: str) -> set[str]:
    found = set()
    for note in folder_beside(spool).glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            found.add(json.loads(note.read_bytes())[0])
    return found


def drop_untouched(spool: str, run_seconds: float) -> None:
    """After a complete run: what it did not add to belongs to a URL that is gone, or that gives nothing."""
    for note in folder_beside(spool).glob("*.json"):
        data = note.with_suffix("")
        if not data.exists() or data.stat().st_mtime < time.time() - run_seconds:
            data.unlink(missing_ok=True)
            note.unlink()
    with suppress(OSError):
        folder_beside(spool).rmdir()
