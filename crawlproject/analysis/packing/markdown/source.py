"""A saved page as the Markdown export reads it, and where its links lead."""

import posixpath
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

import turbohtml
from turbohtml import Element

from crawlproject.analysis.documents import SavedFile
from crawlproject.analysis.packing.markdown.dom import attribute_values
from crawlproject.errors import UserError
from crawlproject.files import on_disk
from crawlproject.parse import attributes
from crawlproject.policy import media

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
# XML lets any element close itself; read as HTML, it would swallow what follows.
_SELF_CLOSED = re.compile(r"<(?!br\b)(\w+)(\s[^<>]*|)/>")
_NEXT = ("link[rel~=next]", "a[rel~=next]", "a[accesskey=n]", "nav a[class*=next]", "footer a[class*=next]")
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "src")
_EMBEDDED = ("iframe", "frame", "video", "audio", "source", "embed", "object")
_REDIRECT_WORDS = 30


class Source(NamedTuple):
    url: str
    file: SavedFile
    html: str | None = None  # stands in for the file if scripts build the page

    def parse(self, root: str) -> Element:
        if self.html is not None:
            return parse_page(self.html)
        try:
            with open(on_disk(root, self.file.path), "rb") as file:
                body = file.read()
        except FileNotFoundError as error:
            raise UserError(
                f"{self.file.path} is missing from the mirror; crawl again to restore it"
            ) from error
        text = self.file.charset_of(body).decode(body).removeprefix("\ufeff")
        if self.file.media_type == media.XHTML:
            text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
        if not text.isascii():
            text = text.encode(errors="replace").decode()
        return parse_page(text)

    def locate(self, reference: str) -> str:
        """What a reference without its fragment names: a file of the mirror, or a URL."""
        return _locate(self.file.path.rpartition("/")[0], reference) or self.file.path


class Survey(NamedTuple):
    """What must be known of all pages before any is written. Each place is as `Source.locate` gives it."""

    places: list[str]  # all that it links to or shows, in order
    fragments: set[tuple[str, str]]  # the places on other pages that it links into
    next_page: str | None
    redirect: str | None  # where it leads, if that is all it does


@lru_cache(maxsize=50_000)
def _locate(folder: str, reference: str) -> str:
    reference = reference.strip()
    if not reference or _SCHEME.match(reference):
        return reference
    path = unquote(reference.partition("?")[0])
    return path and posixpath.normpath(posixpath.join(folder, path))


def parse_page(html: str) -> Element:
    page = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False).select_one("html")
    assert page is not None
    return page


def body_of(page: Element) -> Element:
    return page.select_one("body") or page


def image_source(image: Element) -> str:
    """A lazy loader keeps the real image aside, and a placeholder in `src`."""
    candidates = [*map(image.attr, _LAZY_SOURCES), *(image.attr("srcset") or "").split()[:1]]
    return next((it.rstrip(",") for it in candidates if it and not it.startswith("data:")), "")


def survey(root: str, sources: list[Source]) -> list[Survey]:
    return [_survey(source, source.parse(root)) for source in sources]


def _survey(source: Source, page: Element) -> Survey:
    references = _links(page) + [image_source(it) for it in page.iter_elements("img")]
    references += [it.attr("src") or it.attr("data") or "" for it in page.iter_elements(_EMBEDDED)]
    places: dict[str, str] = {}
    fragments = set()
    for reference in dict.fromkeys(references):
        path, _, fragment = reference.partition("#")
        if path:
            place = places.get(path) or places.setdefault(path, source.locate(path))
            if fragment:
                fragments.add((place, unquote(fragment)))
    link = next(filter(None, map(page.select_one, _NEXT)), None)
    next_page = link and source.locate((link.attr("href") or "").partition("#")[0])
    return Survey(list(places.values()), fragments, next_page or None, _redirect(source, page))


def _links(page: Element) -> list[str]:
    """The content's links come before the menus' if they are more, as on a table of contents."""
    links = attribute_values(page, "href", "a")
    main = page.select_one("main") or page.select_one("[role=main]")
    within = [] if main is None else attribute_values(main, "href", "a")
    return within + links if 2 * len(set(within)) > len(set(links)) else links


def _redirect(source: Source, page: Element) -> str | None:
    targets: list[str] = []
    for meta in page.select("meta"):
        if meta.matches("[http-equiv=refresh i]:not(noscript *)"):
            attributes.refresh(meta.attr("content") or "", lambda url, *_: targets.append(url))
    if targets and len(body_of(page).remove("script, style").text.split()) < _REDIRECT_WORDS:
        return source.locate(targets[0].partition("#")[0])
    return None
