"""The file that a command writes its result to."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.errors import UserError
from crawlproject.files import replacing
from crawlproject.store import files

STANDARD_OUTPUT = "-"


@contextmanager
def standard_output() -> Iterator[TextIO]:
    """As a file of results: UTF-8 whatever the locale, with its line ends left alone."""
    try:
        with open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False) as file:
            yield file
    except BrokenPipeError:
        # The reader has left, as `head` does. The status is that of a program which SIGPIPE ends.
        os._exit(141)


@contextmanager
def result_file(crawl: StoredCrawl, path: Path) -> Iterator[TextIO]:
    """It appears whole or not at all, and never takes the place of a part of the crawl."""
    if obstacle := _obstacle(crawl, path.resolve()):
        raise UserError(f"cannot write {path}: it is {obstacle}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            yield file
    except FileExistsError as error:
        raise UserError(f"cannot write {path}: {error.filename} is not a folder") from error
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error


def _obstacle(crawl: StoredCrawl, path: Path) -> str | None:
    if not path.exists():
        return None
    if not path.is_file():
        return "not a regular file"
    if path.samefile(crawl.db.path):
        return "the crawl's own database"
    if crawl.root and path.is_relative_to(crawl.root):
        if files.is_file(crawl.db, path.relative_to(crawl.root).as_posix()):
            return "a file of the mirror"
    return None
