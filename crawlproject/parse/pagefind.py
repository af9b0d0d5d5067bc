"""The files of a Pagefind search index, which only its own metadata lists."""

import io
import re
import zlib
from collections.abc import Iterator
from typing import Any

from crawlproject.policy import limits

_ENTRY = "pagefind-entry.json"
_BUNDLE_PATH = re.compile(r"""["'`]((?:[\w.:/-]*/)?_?pagefind/)["'`]""")
_SIGNATURE = b"pagefind_dcd"
# The metadata is an array: the version, then these lists, with the place of the hash in each of their rows.
_LISTS = (("fragment", 0), ("index", 2), ("filter", 1))


def named_in_script(text: str) -> Iterator[str]:
    if "pagefind" not in text:
        return
    if _ENTRY in text:
        yield from (_ENTRY, "pagefind-worker.js") if "pagefind-worker.js" in text else (_ENTRY,)
    else:
        yield from (folder + "pagefind.js" for folder in _BUNDLE_PATH.findall(text))


def named_in_entry(entry: Any, url: str) -> list[str]:
    if not url.partition("?")[0].endswith("/" + _ENTRY):
        return []
    try:
        return [
            name
            for language in entry["languages"].values()
            for name in (
                f"pagefind.{language['hash']}.pf_meta",
                f"wasm.{language.get('wasm') or 'unknown'}.pagefind",
            )
        ]
    except LookupError, TypeError, AttributeError:
        return []


def named_in_metadata(body: bytes) -> list[str]:
    """Nothing, if it is in a format that we do not know: the file itself is still worth saving."""
    try:
        if not body.startswith(_SIGNATURE):
            body = zlib.decompressobj(wbits=31).decompress(body, limits.PARSED_BYTES)
        stream = io.BytesIO(body.removeprefix(_SIGNATURE))
        _read_head(stream)
        _read_item(stream)
        return [f"{kind}/{row[place]}.pf_{kind}" for kind, place in _LISTS for row in _read_item(stream)]
    except zlib.error, LookupError, TypeError, ValueError, RecursionError:
        return []


def _read_head(stream: io.BytesIO) -> tuple[int, int]:
    """A CBOR item's major type and argument (RFC 8949, section 3)."""
    major, argument = divmod(stream.read(1)[0], 32)
    return major, argument if argument < 24 else int.from_bytes(stream.read(1 << (argument - 24)))


def _read_item(stream: io.BytesIO) -> Any:
    """As much of CBOR as the lists use: numbers, text and arrays."""
    major, argument = _read_head(stream)
    if major == 3:
        return stream.read(min(argument, limits.PARSED_BYTES)).decode()
    return [_read_item(stream) for _ in range(argument)] if major == 4 else argument
