"""Writes a mirror's Markdown as one file, or as a folder with a file a page."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from crawlproject.analysis.packing.markdown.book import Book
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.files import write_atomically

# Lists what the last export wrote, which is all that the next may replace or remove.
_MANIFEST = ".markdown-export.json"


def write_markdown(crawl: StoredCrawl, file: BinaryIO) -> str:
    """Returns what was written, in words."""
    pages = empty = 0
    for _, page in Book(crawl, one_file=True).pages():
        file.writelines([b"\n" if pages else b"", page.markdown])
        pages += 1
        empty += page.is_empty
    return _described(pages, empty)


def write_markdown_folder(crawl: StoredCrawl, folder: Path) -> str:
    """Returns what was written, in words."""
    book = Book(crawl, one_file=False)
    if folder.exists() and not folder.is_dir():
        raise UserError(f"cannot write to {folder}: it is not a folder")
    folder.mkdir(parents=True, exist_ok=True)
    earlier = _written_earlier(folder)
    with tempfile.TemporaryDirectory(".part", ".", folder) as staging:
        pages, images, empty = [], set(), 0
        for name, page in book.pages():
            _with_folder(Path(staging, name)).write_bytes(page.markdown)
            pages.append(name)
            images |= page.images
            empty += page.is_empty
        for name in images:
            shutil.copyfile(crawl.mirror() / name, _with_folder(Path(staging, name)))
        _publish(Path(staging), folder, [*pages, *sorted(images)], earlier)
    return _described(len(pages), empty) + (f" and {counted(len(images), 'image')}" if images else "")


def _described(pages: int, empty: int) -> str:
    return counted(pages, "page") + (f" ({empty:,} with no text but a title)" if empty else "")


def _with_folder(path: Path) -> Path:
    if not path.parent.is_dir():
        path.parent.mkdir(parents=True)
    return path


def _written_earlier(folder: Path) -> set[str]:
    manifest = folder / _MANIFEST
    try:
        listed = json.loads(manifest.read_bytes()) if manifest.exists() else []
        return {name for name in listed if not os.path.isabs(name) and ".." not in Path(name).parts}
    except (ValueError, TypeError) as error:
        raise UserError(f"{manifest} is damaged; choose an empty folder") from error


def _publish(staging: Path, folder: Path, written: list[str], earlier: set[str]) -> None:
    for name in written:
        if name not in earlier and os.path.lexists(folder / name):
            raise UserError(
                f"cannot write {folder / name}: it is not from an earlier export; choose an empty folder"
            )
    outdated = sorted(earlier.difference(written))
    write_atomically(folder / _MANIFEST, [json.dumps(written + outdated, indent=0)])
    for name in outdated:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((folder / name).parent)
    for name in written:
        os.replace(staging / name, _with_folder(folder / name))
    write_atomically(folder / _MANIFEST, [json.dumps(written, indent=0)])
