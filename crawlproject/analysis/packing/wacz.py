"""The crawl's WARC with its index and page list, as a WACZ 1.1.1 package."""

import gzip
import hashlib
import json
import re
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import BinaryIO
from urllib.parse import quote, unquote_to_bytes, urlsplit
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from crawlproject import __version__
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.outputs.warc.archive import is_covered
from crawlproject.outputs.warc.file import CHUNK, is_compressed
from crawlproject.policy import media, urls
from crawlproject.store import captures
from crawlproject.store.captures import Capture, Payload
from crawlproject.store.queries import packing

_INDEX = "index.cdx.gz"
_LINES_A_BLOCK = 1024
_PAGES_HEADER = {"format": "json-pages-1.0", "id": "pages", "title": "All pages"}
_WWW = re.compile(r"^www\d*\.")
_UNESCAPED = "!\"$&'()*+,-./:;<=>?@[\\]^_`{|}~"


def write_wacz(crawl: StoredCrawl, file: BinaryIO) -> str:
    """Returns what was written, in words."""
    extent = captures.extent(crawl.db)
    if extent is None:
        raise UserError("this crawl wrote no WARC; crawl again with -a warc=site.warc.gz")
    path = (crawl.db.path.resolve().parent / extent.path).resolve()
    if not path.is_file():
        raise UserError(f"the WARC is no longer at {path}; put it back, or crawl again with -a warc=FILE")
    name = "data.warc.gz" if is_compressed(path) else "data.warc"
    lines = sorted(_index_line(it, name) for it in captures.everything(crawl.db))
    pages = _pages(crawl)
    with path.open("rb") as warc, ZipFile(file, "w") as archive:
        if not is_covered(warc, extent):
            raise UserError(f"{path} is not the WARC that this crawl wrote; crawl again with -a warc=FILE")
        blocks, block_index = _blocks(lines)
        resources = [
            _add(archive, f"archive/{name}", _first_bytes(warc, extent.size), ZIP_STORED),
            _add(archive, f"indexes/{_INDEX}", blocks, ZIP_STORED),
            _add(archive, "indexes/index.idx", block_index),
            _add(archive, "pages/pages.jsonl", map(_json_line, [_PAGES_HEADER, *pages])),
        ]
        package = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "title": (pages and pages[0]["title"]) or crawl.home,
            "created": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "software": f"crawlproject {__version__}",
            **({"mainPageUrl": pages[0]["url"], "mainPageDate": pages[0]["ts"]} if pages else {}),
            "resources": resources,
        }
        listed = _add(archive, "datapackage.json", [json.dumps(package, indent=2).encode()])
        _add(archive, "datapackage-digest.json", [_json_line({key: listed[key] for key in ("path", "hash")})])
    return f"{counted(len(pages), 'page')} and {counted(len(lines), 'response')}"


def sort_key(url: str) -> str:
    """The SURT form, by which replay tools look a URL up.

    >>> sort_key("https://www.Example.org:8443/A%7e%20b/?z=1&a=2")
    'org,example:8443)/a~%20b?a=2&z=1'
    """
    parts = urlsplit(url)
    host = ",".join(reversed(_WWW.sub("", parts.hostname or "").split(".")))
    path, query = (quote(unquote_to_bytes(it), _UNESCAPED).lower() for it in (parts.path, parts.query))
    query = "&".join(sorted(query.split("&"), key=lambda pair: pair.split("=", 1)))
    port = f":{parts.port}" if parts.port else ""
    return f"{host}{port}){path.removesuffix('/') or '/'}{query and '?' + query}"


def _index_line(capture: Capture, filename: str) -> bytes:
    """A line of CDXJ."""
    fields = {
        "url": capture.url,
        "mime": "warc/revisit" if capture.payload == Payload.REVISIT else capture.media_type or "unk",
        **({"status": str(capture.status)} if capture.status else {}),
        "digest": capture.digest,
        "length": str(capture.length),
        "offset": str(capture.position),
        "filename": filename,
    }
    return f"{sort_key(capture.url)} {re.sub(r'[^0-9]', '', capture.date)[:14]} ".encode() + _json_line(
        fields
    )


def _blocks(lines: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """The index in gzip members, and the list of those, with which a reader fetches only the one it needs."""
    blocks, offset = [], 0
    listing = [b"!meta 0 " + _json_line({"format": "cdxj-gzip-1.0", "filename": _INDEX})]
    for start in range(0, len(lines), _LINES_A_BLOCK):
        blocks.append(block := gzip.compress(b"".join(lines[start : start + _LINES_A_BLOCK]), 6, mtime=0))
        place = {
            "offset": offset,
            "length": len(block),
            "digest": f"sha256:{hashlib.sha256(block).hexdigest()}",
        }
        listing.append(lines[start].partition(b" {")[0] + b" " + _json_line(place))
        offset += len(block)
    return blocks, listing


def _pages(crawl: StoredCrawl) -> list[dict[str, str]]:
    """The start comes first. Each page has the date of its last capture."""
    latest = {
        urls.identity(it.url): it
        for it in captures.everything(crawl.db)
        if it.status in (200, None) and it.payload != Payload.TRUNCATED
    }
    return [
        {"id": str(number), "url": capture.url, "ts": capture.date[:19] + "Z", "title": title or capture.url}
        for number, (url, media_type, title) in enumerate(packing.titles(crawl.db), 1)
        if media_type in media.PAGES and (capture := latest.get(urls.identity(url)))
    ]


def _add(
    archive: ZipFile, path: str, pieces: Iterable[bytes], method: int = ZIP_DEFLATED
) -> dict[str, object]:
    """Returns the file's entry in the package's list."""
    info, digest = ZipInfo(path, time.localtime()[:6]), hashlib.sha256()
    info.compress_type, info.external_attr = method, 0o644 << 16
    with archive.open(info, "w", force_zip64=path.startswith("archive/")) as member:
        for piece in pieces:
            member.write(piece)
            digest.update(piece)
    name = path.rpartition("/")[2]
    return {"name": name, "path": path, "hash": f"sha256:{digest.hexdigest()}", "bytes": info.file_size}


def _first_bytes(file: BinaryIO, size: int) -> Iterator[bytes]:
    """A running crawl may be adding to the file."""
    file.seek(0)
    while piece := file.read(min(CHUNK, size - file.tell())):
        yield piece


def _json_line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
