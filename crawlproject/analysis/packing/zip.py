"""The mirror as a zip file, without the crawler's own folder."""

import os
from pathlib import Path
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.files import on_disk
from crawlproject.policy.urls import extension_of
from crawlproject.store.location import FOLDER
from crawlproject.store.queries import packing

# Level 6 takes twice as long, and makes HTML a tenth smaller.
_LEVEL = 3
_COMPRESSED = frozenset(
    "7z avif br bz2 docx epub gif gz jar jpeg jpg m4a mkv mov mp3 mp4 ogg png pptx tgz webm webp woff woff2"
    " xlsx xz zip zst".split()
)


def write_zip(crawl: StoredCrawl, file: BinaryIO) -> str:
    """Returns what was written, in words."""
    root, paths = crawl.mirror(), packing.mirror_paths(crawl.db)
    with ZipFile(file, "w", compresslevel=_LEVEL, strict_timestamps=False) as archive:
        for path in paths:
            if not os.path.isfile(on_disk(root, path)):
                raise UserError(f"{path} is missing from the mirror; crawl again to restore it")
            archive.write(
                on_disk(root, path), path, ZIP_STORED if extension_of(path) in _COMPRESSED else ZIP_DEFLATED
            )
    others = _files_in(root, besides=file.name) - len(paths)
    note = (
        f" (without {counted(others, 'file')} in its folder that the crawl did not save)"
        if others > 0
        else ""
    )
    return counted(len(paths), "file") + note


def _files_in(root: Path, besides: str) -> int:
    count = 0
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = [it for it in subfolders if it != FOLDER]
        count += sum(os.path.join(folder, it) != besides for it in files)
    return count
