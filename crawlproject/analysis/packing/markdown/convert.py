"""Turns one page into Markdown, with its title, its source and links that work in the export."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Element, Text

from crawlproject.analysis.packing.markdown import blocks, tables
from crawlproject.analysis.packing.markdown.content import main_content
from crawlproject.analysis.packing.markdown.dom import HEADINGS, text_element, words
from crawlproject.analysis.packing.markdown.source import Source, body_of, image_source
from crawlproject.analysis.packing.markdown.syntax import VERBATIM, to_markdown
from crawlproject.policy import names

_HEADINGS = ",".join(HEADINGS)
_WRAPPERS = ("section", "article", "div")
_SAFE_LINK = re.compile(r"(?:https?|ftp|mailto|tel):", re.IGNORECASE)
_PERMALINK_SIGNS = frozenset({"", "#", "¶", "§", "🔗", "\u200b", "\uf0c1"})
_NOT_IN_ANCHOR = re.compile(r"[^\w.,:()-]")


class Target(NamedTuple):
    """Where a file of the mirror is found in the export."""

    url: str
    name: str  # a page's Markdown file, or its anchor if all pages share one file; empty for other files
    path: str  # in the mirror


class Job(NamedTuple):
    source: Source
    name: str
    targets: Mapping[str, Target]  # by place
    fragments: set[str]  # those that other pages link to


class Converted(NamedTuple):
    markdown: bytes
    images: set[str]  # the files of the mirror that must lie beside it
    is_empty: bool


def convert(root: str, template: frozenset[str] | None, one_file: bool, jobs: list[Job]) -> list[Converted]:
    return [_Page(job, one_file).convert(job.source.parse(root), template) for job in jobs]


class _Page:
    def __init__(self, job: Job, one_file: bool) -> None:
        self._job, self._one_file = job, one_file
        self._fragments = set(job.fragments)
        self._images: set[str] = set()

    def convert(self, page: Element, template: frozenset[str] | None) -> Converted:
        title = words(it) if (it := page.select_one("head > title")) is not None else ""
        content = main_content(body_of(page), template)
        _drop_wordless_links(content)
        _lift_links_out_of_code(content)
        blocks.simplify(content)
        self._rewrite_images(content)
        self._rewrite_links(content)
        heading = _take_heading(content, title)
        is_empty = not content.text.strip() and content.select_one("img") is None
        tables.simplify(content)
        top = self._place_anchors(content)
        source = Element("p")
        url = self._job.source.url
        source.extend(
            [
                Text("Source: "),
                text_element("a", title if heading and title not in ("", heading) else url, href=url),
            ]
        )
        for part in (source, text_element("h1", heading or title or url), *([top] if len(top) else [])):
            content.insert(0, part)
        return Converted(to_markdown(content).encode(errors="replace"), self._images, is_empty)

    def _rewrite_images(self, content: Element) -> None:
        for image in content.select("img"):
            reference = image_source(image)
            target = (
                self._job.targets.get(self._job.source.locate(reference.partition("#")[0]))
                if reference
                else None
            )
            twin = image.closest("noscript")
            if target and not (target.name or self._one_file or target.path.lower().endswith(".md")):
                self._images.add(target.path)
                reference = names.relative_reference(self._job.name, target.path)
            elif target:
                reference = target.url
            elif not _SAFE_LINK.match(reference):
                image.replace_with(Text(image.attr("alt") or ""))
                continue
            image.attrs["src"] = reference
            image.attrs.pop("title", None)
            # A lazy loader repeats its image for readers without scripts.
            if (
                twin is not None
                and isinstance(first := twin.previous_sibling, Element)
                and first.attr("src") == reference
            ):
                image.decompose()

    def _rewrite_links(self, content: Element) -> None:
        rewritten: dict[str, str | None] = {}
        for link in content.select("a[href]"):
            reference, attributes = link.attr("href") or "", link.attrs
            if reference.startswith("#") and _is_permalink(link, reference[1:]):
                del attributes["href"]
                continue
            if reference not in rewritten:
                rewritten[reference] = self._destination(reference)
            if (destination := rewritten[reference]) is None:
                del attributes["href"]
            else:
                attributes["href"] = destination
                if link.attr("title"):
                    del attributes["title"]

    def _destination(self, reference: str) -> str | None:
        """None for a link that only a script can follow."""
        job = self._job
        path, _, fragment = reference.partition("#")
        place = job.source.locate(path)
        target = job.targets.get(place)
        if not path or (target and target.name == job.name):
            if not fragment:
                return None
            self._fragments.add(unquote(fragment))
            return _link(job.name, fragment, self._one_file)
        if target is None or not target.name:
            url = target.url if target else place
            return url + (fragment and "#" + fragment) if _SAFE_LINK.match(url) else None
        file = "" if self._one_file else names.relative_reference(job.name, target.name)
        return file + _link(target.name, fragment, self._one_file)

    def _place_anchors(self, content: Element) -> Element:
        """Only what a link names gets an anchor. Returns those for the top, where the rest lead."""
        opening = next(
            (it for it in content.descendants if isinstance(it, Text) and it.data.strip()), content
        )
        at_top = {
            content,
            *(it for it in opening.ancestors if isinstance(it, Element) and it.tag in _WRAPPERS),
        }
        for element in content.select("[id], a[name]") if self._fragments else ():
            for fragment in (element.attr("id"), element.attr("name")):
                if fragment in self._fragments and element not in at_top:
                    self._fragments.remove(fragment)
                    _insert_anchor(self._anchor_element(fragment), element)
        top = Element("p")
        top.extend(map(self._anchor_element, [""] * self._one_file + sorted(self._fragments)))
        return top

    def _anchor_element(self, fragment: str) -> Element:
        return text_element(VERBATIM, f'<a id="{_anchor(self._job.name, fragment, self._one_file)}"></a>')


def _anchor(page: str, fragment: str, one_file: bool) -> str:
    """A name that needs no escape in HTML. Pages that share a file must not share an anchor."""
    anchor = _NOT_IN_ANCHOR.sub(lambda it: f".{ord(it[0]):X}", fragment)
    return (f"{page}:{anchor}" if anchor else page) if one_file else anchor


@lru_cache(maxsize=50_000)
def _link(page: str, fragment: str, one_file: bool) -> str:
    anchor = _anchor(page, unquote(fragment), one_file)
    return anchor and "#" + anchor


def _drop_wordless_links(content: Element) -> None:
    """Icons, and the signs that link to a heading. The element stays, as it may be an anchor."""
    for link in content.select("a[href]"):
        if (sign := link.text.strip()) in _PERMALINK_SIGNS and link.select_one("img") is None:
            if not sign or "#" in (link.attr("href") or ""):
                link.clear()
                del link.attrs["href"]


def _lift_links_out_of_code(content: Element) -> None:
    """Markdown has code in a link, but no link in code."""
    for link in content.select("code > a[href]:only-child"):
        if (
            isinstance(code := link.parent, Element)
            and code.text == link.text
            and code.closest("pre") is None
        ):
            code.tag, link.tag = "a", "code"
            code.attrs["href"] = link.attr("href")
    content.strip_tags("code a:not([id], [name]), pre a:not([id], [name])")


def _is_permalink(link: Element, fragment: str) -> bool:
    """A heading that links to itself or back to the table of contents."""
    heading = link.closest(_HEADINGS)
    return heading is not None and (heading.attr("id") == fragment or words(heading) == words(link))


def _insert_anchor(anchor: Element, element: Element) -> None:
    """An anchor stays out of headings, code and links, and within table cells and list items."""
    for holder in ("a[href]", "code, kbd, samp, tt", "pre", _HEADINGS):
        element = element.closest(holder) or element
    if element.tag in ("tr", "thead", "tbody", "tfoot"):
        element = element.select_one("td, th") or element
    if element.tag in ("div", "p", "li", "dt", "dd", "td", "th"):
        element.insert(0, anchor)
    else:
        element.insert_before(anchor)


def _take_heading(content: Element, title: str) -> str:
    """Removes and returns the heading that names the page. It becomes the one heading of the first level."""
    text = ""
    # A heading that is a link to elsewhere is a logo, or names another page.
    own = (
        it
        for it in content.select("h1")
        if not (link := it.select_one("a[href]")) or words(link) != words(it)
    )
    heading = next(own, None) or content.select_one(",".join(HEADINGS[1:]))
    if heading is not None and (heading.tag == "h1" or words(heading) in title):
        for line_break in heading.select("br"):
            line_break.replace_with(Text(" "))
        text = words(heading)
        heading.decompose()
    if content.select_one("h1") is not None:
        for heading in content.select(_HEADINGS):
            heading.tag = f"h{min(int(heading.tag[1]) + 1, 6)}"
    return text
