"""The table from URL to file that js/table.js reads.

A key is a path with its query, after the host unless that is the site's own. A value is one hex digit of
flags and then the file, which is left out where it is just the path. Every page loads the first entries with
the runtime. A table too large for that is also split into shards, which a page loads when it needs them.
"""

import json
import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from crawlproject.policy import media, urls
from crawlproject.policy.urls import QueryPolicy

_IS_PAGE, _HAS_TWIN, _TAKES_QUERY, _HAS_RUNTIME = 1, 2, 4, 8
FIRST_BYTES = 200_000
SHARD_BYTES = 100_000
# A time or a random number that a script adds to get past caches.
_CACHE_BUSTER = r"(?:[^=]*=)?(?:1[5-9]\d{8}(?:\d{3})?|0\.\d{8,})$|(?:_|cb|nocache|cachebust\w*)="


class Entry(NamedTuple):
    key: str  # the URL's identity
    target: str  # its file, perhaps with the fragment that a redirect adds
    media_type: str
    has_twin: bool
    has_runtime: bool


class Table(NamedTuple):
    first: str  # JSON
    shards: list[str]  # JSON each


def dropped_parameter(query: QueryPolicy) -> str:
    """A pattern, for Python and JavaScript, of the `name=value` pairs that do not choose the file."""
    ignored = (re.escape(name).replace(r"\*", "[^=]*") + "(?:=|$)" for name in query.ignored)
    return "" if query.strip else f"^(?:{'|'.join([_CACHE_BUSTER, *ignored])})"


def build(entries: Iterable[Entry], site: str) -> Table:
    """Of two entries that differ only in their scheme or `www.`, the earlier one wins."""
    values = _values(entries, site)
    size = sum(len(key) + len(value) + 6 for key, value in values.items())
    if size <= FIRST_BYTES:
        return Table(_json(values), [])
    # An odd count, since the low bits of Adler-32 are poorly mixed.
    shards: list[dict[str, str]] = [{} for _ in range(size // SHARD_BYTES | 1)]
    for key, value in values.items():
        shards[zlib.adler32(key.encode()) % len(shards)][key] = value
    # A script's or a style's address cannot be corrected once it is set, and a link's can.
    loaded = [it for it in values.items() if not int(it[1][0], 16) & _IS_PAGE and it[1][1:]]
    loaded.sort(key=lambda it: (not it[1].endswith((".js", ".mjs", ".css")), it[0]))
    first, room = {}, FIRST_BYTES
    for key, value in loaded:
        if (room := room - len(key) - len(value) - 6) >= 0:
            first[key] = value
    return Table(_json(first), list(map(_json, shards)))


def _values(entries: Iterable[Entry], site: str) -> dict[str, str]:
    found: dict[str, tuple[int, str]] = {}
    for entry in entries:
        host, rest = urls.site_of(entry.key), entry.key[len(urls.origin_of(entry.key)) :]
        flags = (
            _IS_PAGE * (entry.media_type in media.PAGES)
            | _HAS_TWIN * entry.has_twin
            | _HAS_RUNTIME * entry.has_runtime
        )
        found.setdefault(rest if host == site else host + rest, (flags, entry.target))
    variants: dict[str, set[tuple[int, str]]] = {}
    buster = re.compile(_CACHE_BUSTER, re.IGNORECASE)
    for key in [it for it in found if "?" in it]:
        path, _, query = key.partition("?")
        variants.setdefault(path, set()).add(found[key])
        steady = "&".join(pair for pair in query.split("&") if not buster.match(pair))
        found.setdefault(f"{path}?{steady}" if steady else path, found[key])
    for path, files in variants.items():
        if len(files) == 1 and _is_static(path):
            found.setdefault(path, *files)
    values = {}
    for key, (flags, file) in found.items():
        query_matters = bool(variants.get(key, set()) - {(flags, file)})
        if "?" not in key and _takes_any_query(key, flags, query_matters):
            flags |= _TAKES_QUERY
        is_plain = key.startswith("/") and file == key[1:] + "index.html" * key.endswith("/")
        values[key] = f"{flags:x}{'' if is_plain else file}"
    return values


def _is_static(path: str) -> bool:
    return media.is_telling(urls.extension_of(path))


def _takes_any_query(path: str, flags: int, query_matters: bool) -> bool:
    """Whether a query that the crawl never saw may get this file, as in search.html?q= or app.js?v=."""
    if not flags & _IS_PAGE:
        return _is_static(path)
    extension = urls.extension_of(path)
    return extension in ("html", "htm") or not (query_matters or extension in media.PAGE_EXTENSIONS)


def _json(values: dict[str, str]) -> str:
    return json.dumps(values, separators=(",", ":"), sort_keys=True)
