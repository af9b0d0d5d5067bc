"""The file that a command writes its result to."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.errors import UserError
from crawlproject.files import replacing
from crawlproject.policy.names import folded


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
        name = folded(path.relative_to(crawl.root).as_posix())
        if crawl.db.value("SELECT 1 FROM files WHERE folded = ?", name):
            return "a file of the mirror"
    return None
