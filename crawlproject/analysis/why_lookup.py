"""Finds the stored URL that a person means by what they paste."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import product, takewhile
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.errors import UserError
from crawlproject.policy import urls
from crawlproject.store.queries import lookup, saved

_MARKDOWN_LINK = re.compile(r"\[.*\]\((\S+)\)")
_END_OF_SENTENCE = ".,;:!?)]>\"'"


def look_up(crawl: StoredCrawl, pasted: str) -> tuple[str, int | None]:
    """The URL as it was understood, and its id if the crawl has seen it. An exact match wins."""
    text = pasted.strip()
    if link := _MARKDOWN_LINK.fullmatch(text):
        text = link[1]
    if url_id := _saved_file(crawl, text):
        return text, url_id
    readings = list(_readings(crawl, text))
    if shorter := text.rstrip(_END_OF_SENTENCE).removeprefix("("):
        readings += _readings(crawl, shorter, required=False)
    readings = [crawl.query.clean(url) for url in readings]
    variants = [other for url in readings for other in _variants(url)]
    for url in readings + variants:
        if url_id := lookup.id_of(crawl.db, url):
            return url, url_id
    return readings[0], None


def neighbours(crawl: StoredCrawl, url: str, maximum: int) -> list[str]:
    """The seen URLs of the same origin that begin most like this one."""
    key, origin = urls.identity(url), urls.origin_of(url) + "/"
    near = lookup.sorted_beside(crawl.db, url, maximum)
    shared = [(_common_length(key, other), spelling) for other, spelling in near]
    longest = max((length for length, _ in shared), default=0)
    return sorted(it for length, it in shared if length == longest > len(origin))[:maximum]


def _common_length(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other, strict=False)))


def _readings(crawl: StoredCrawl, text: str, *, required: bool = True) -> Iterator[str]:
    """`a/b.html` may be a host and a path, or a path alone."""
    on_site = urls.resolve(text, crawl.home) if text and "://" not in text else None
    if on_site and (text.startswith(("/", "./", "../")) or not re.match(r"[^/]*[.:]|localhost", text)):
        yield on_site
        yield urls.resolve(text, urls.origin_of(crawl.home)) or on_site
        return
    try:
        typed = urls.typed_url(text)
    except UserError:
        if required and not on_site:
            raise
    else:
        # Typed without a scheme, an address on the crawl's own host has the crawl's.
        at_home = "://" not in text and urls.authority_of(typed) == urls.authority_of(crawl.home)
        yield urls.origin_of(crawl.home) + typed[len(urls.origin_of(typed)) :] if at_home else typed
    if on_site:
        yield on_site


def _variants(url: str) -> Iterator[str]:
    """An address bar hides the scheme and `www.`, and people drop or add the last slash."""
    path, mark, query = url[len(urls.origin_of(url)) :].partition("?")
    paths = (path, path[:-1] or "/" if path.endswith("/") else path + "/")
    for spelling, prefix, scheme in product(paths, ("", "www."), ("https", "http")):
        yield f"{scheme}://{prefix}{urls.site_of(url)}{spelling}{mark}{query}"


def _saved_file(crawl: StoredCrawl, text: str) -> int | None:
    """For a path on disk, or the `file:` URL that a browser shows for the copy."""
    is_file_url = text.lower().startswith("file:/")
    url_id: int | None = None
    with suppress(ValueError):  # a path outside the mirror, or a name that no file can have
        path = Path(os.path.realpath(url2pathname(urlsplit(text).path) if is_file_url else text))
        if crawl.root:
            name = path.relative_to(crawl.root).as_posix()
            url_id = saved.id_at(crawl.db, name)
    if url_id == 0:  # the landing page stands for the start
        url_id = lookup.id_of(crawl.db, crawl.start)
    if is_file_url and url_id is None:
        raise UserError(f"{text} is not a file of this crawl's mirror")
    return url_id
