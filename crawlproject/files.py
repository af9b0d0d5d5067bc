"""Writing files so that a half-written one never stands under its final name."""

import hashlib
import ntpath
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TextIO
lazy from email.utils import mktime_tz, parsedate_tz


class Staged(NamedTuple):
    """A whole file that waits in a scratch folder to be moved into place."""

    path: str
    size: int
    sha256: str


def on_disk(root: str | Path, path: str) -> str:
    """Where a file of the mirror is. Its path may be longer than the 260 characters that Windows takes."""
    joined = f"{root}/{path}"
    return extended_length(joined) if sys.platform == "win32" else joined


def extended_length(path: str) -> str:
    """Windows' spelling for a path of any length. It must be absolute, and have only backslashes."""
    path = ntpath.abspath(path)
    if path.startswith("\\\\?\\"):
        return path
    return "\\\\?\\UNC" + path[1:] if path.startswith("\\\\") else "\\\\?\\" + path


def scratch_name(folder: str) -> str:
    return f"{folder}/{secrets.token_hex(12)}"


def stage(folder: str, content: bytes) -> Staged:
    path = scratch_name(folder)
    with open(path, "wb", buffering=1 << 12) as file:  # a given size skips the test for a terminal
        file.write(content)
    return Staged(path, len(content), hashlib.sha256(content).hexdigest())


def set_modified(path: str, last_modified: str | None) -> None:
    """Give a file the time in a Last-Modified header, if that is one, and the disk can keep it."""
    with suppress(OverflowError, ValueError, OSError):
        if last_modified and (seconds := _timestamp(last_modified)) is not None:
            os.utime(path, (seconds, seconds))


@lru_cache(maxsize=64)  # a generator writes a whole site within seconds
def _timestamp(http_date: str) -> int | None:
    date = parsedate_tz(http_date)
    return mktime_tz(date) if date else None


def sha256_of(path: str | Path) -> str | None:
    """None where no such file is."""
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except FileNotFoundError, NotADirectoryError, IsADirectoryError:
        return None


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """A text file that takes the place of `path` once the block has ended well."""
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with partial.open("w", encoding="utf-8", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as file:
        file.writelines(pieces)
