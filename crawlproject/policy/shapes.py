"""Patterns that URLs share. In a pattern, `*` stands for anything."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from crawlproject.policy.urls import origin_of

_NUMBERED_FOLDER = re.compile(r"(?<=/)[^/\d]*\d[^/]*")
_DIGIT = re.compile(r"\d")
_PREFIX = re.compile(r"(?<![^/])(?:[A-Za-z_-]|%[89A-F][0-9A-F]){2,60}:(?!/)")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_PAIR = re.compile(r"([&;]?)([^&;=]*)(=?)([^&;]*)")
_PATH_TOKEN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)[A-Za-z0-9]{8,}(?:-[0-9a-f]{4,12})*(?=[/)]|$)")
_QUERY_TOKEN = re.compile(r"(?<==)(?:(?=[\w.-]*\d)[\w.-]{8,}|[0-9a-f]{6,}|[\w%-]{20,})(?=[&;]|$)")


class Split(NamedTuple):
    pattern: str
    values: tuple[str, ...]  # what the pattern leaves open of the last name and the query


@lru_cache(maxsize=1024)
def split(url: str) -> Split:
    """A URL's shape is its path without numbered folders and last name, and its query's keys.

    A prefix such as `Talk:` is a folder in all but spelling.

    >>> split("https://example.org/2026/05/alder.html")
    Split(pattern='https://example.org/*/*/*.html', values=('alder.html',))
    >>> split("https://example.org/wiki/Talk:Alder/Archive").pattern
    'https://example.org/wiki/Talk:*'
    >>> split("https://example.org/index.php?title=Alder&action=edit")
    Split(pattern='https://example.org/index.php?title=*&action=*', values=('Alder', 'edit'))
    """
    origin = origin_of(url)
    path, mark, query = url[len(origin) :].partition("?")
    pattern, values = _split_path(path, has_query=bool(mark))
    pattern = origin + pattern + mark
    pairs = _PAIR.findall(query)[:-1]
    for separator, key, equals, value in pairs:
        values.append(value if equals else key)
        prefix = _PREFIX.match(value) if len(pairs) == 1 else None
        pattern += separator + (f"{key}={prefix[0] if prefix else ''}*" if equals else "*")
    return Split(pattern, tuple(values))


def _split_path(path: str, *, has_query: bool) -> tuple[str, list[str]]:
    if prefix := _PREFIX.search(path):
        return _NUMBERED_FOLDER.sub("*", path[: prefix.end()]) + "*", [path[prefix.end() :]]
    folder, _, name = path.removesuffix("/").rpartition("/")
    folder, slash = _NUMBERED_FOLDER.sub("*", folder), "/" if path.endswith("/") else ""
    extension = found[0] if (found := _EXTENSION.search(name)) else ""
    if not name:
        return folder + slash, []
    # Before a query, a name with an extension is the program that answers it.
    if has_query and extension and not _DIGIT.search(name):
        return f"{folder}/{name}{slash}", []
    return f"{folder}/*{extension}{slash}", [name]


def shape_of(url: str) -> str:
    return split(url).pattern


def broad_shape_of(url: str) -> str:
    """A shape with any query, and any path below its first folder.

    >>> broad_shape_of("https://example.org/find?q=1&r=2"), broad_shape_of("https://example.org/maze/a/b")
    ('https://example.org/find?*', 'https://example.org/maze/*')
    """
    address, mark, _ = url.partition("?")
    origin = origin_of(url)
    if mark:
        return origin + _NUMBERED_FOLDER.sub("*", address[len(origin) :]) + "?*"
    address = shape_of(url)
    folder, slash, rest = address[len(origin) + 1 :].partition("/")
    return f"{origin}/{folder}/*" if slash and rest and folder != "*" else address


def section_of(url: str) -> str | None:
    """All URLs with a query in the first folder of this one, if it is such a URL.

    >>> section_of("https://example.org/git/tree/a.c?id=5")
    'https://example.org/git/*?*'
    """
    address, mark, _ = url.partition("?")
    origin = origin_of(url)
    folder, slash, _ = address[len(origin) + 1 :].partition("/")
    return f"{origin}/{folder}/*?*" if mark and slash else None


def ending_of(url: str) -> str | None:
    """The pattern of a URL whose last name may be an action on the page before it.

    >>> ending_of("https://example.org/trees/alder/edit")
    'https://example.org/*/edit'
    """
    origin = origin_of(url)
    folder, _, name = url[len(origin) :].removesuffix("/").rpartition("/")
    if not folder or not name.isalpha() or "?" in url or ":" in folder:
        return None
    return f"{origin}/*/{name}" + ("/" if url.endswith("/") else "")


def view_of(url: str, referrer: str | None) -> str | None:
    """The pattern of a link by which a page offers itself again, with a query that holds no number.

    >>> view_of("https://example.org/pub/?C=N;O=D", "https://example.org/pub/")
    'https://example.org/*?C=*;O=*'
    """
    address, _, query = url.partition("?")
    if not query or not referrer or referrer.partition("?")[0] != address or _DIGIT.search(query):
        return None
    return f"{origin_of(url)}/*?{shape_of(url).partition('?')[2]}"


def without_tokens(url: str) -> str | None:
    """The pattern of a URL that holds what may be a session id.

    >>> without_tokens("https://example.org/cart?item=12&visit=5f3a9c01d2")
    'https://example.org/cart?item=12&visit=*'
    """
    origin = origin_of(url)
    path, mark, query = url[len(origin) :].partition("?")
    masked = mark and _QUERY_TOKEN.sub("*", query)
    # Where the query has a token, one in the path is rather the page's own id.
    pattern = origin + (path if masked != query else _PATH_TOKEN.sub("*", path)) + mark + masked
    return None if pattern == url else pattern


def renew_session(url: str, links: Iterable[str]) -> bool:
    """Whether most of a page's links hold a token other than its own, and differ in more than that.

    Links to a shop's items differ in nothing else, and a code browser hands its revision's id on.
    """
    own = {*_QUERY_TOKEN.findall(url)} or {*_PATH_TOKEN.findall(url, len(origin_of(url)))}
    patterns = [None if any(it in link for it in own) else without_tokens(link) for link in links]
    return len(set(patterns) - {None}) >= 2 and patterns.count(None) * 2 < len(patterns)
