"""The URLs in HTML, XHTML and SVG, from one parse that serves both to find and to rewrite them."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache

import turbohtml
from turbohtml import Element

from crawlproject.errors import LimitError
from crawlproject.parse import attributes, charsets, css, custom_properties, edits, scripts
from crawlproject.parse.edits import Edit, Visitor
from crawlproject.parse.prolog import PRESCAN, head_start
from crawlproject.policy import limits
from crawlproject.policy.kinds import Kind
from crawlproject.policy.media import charset_of

type Rewriter = Callable[[str, Visitor], str | None]

_ON_ANY_TAG: dict[str, Rewriter] = {
    **dict.fromkeys(["data-srcset", "data-lazy-srcset"], attributes.srcset),
    **dict.fromkeys(
        ["data-src", "data-lazy-src", "data-original", "data-bg", "data-background", "data-poster"],
        attributes.lazy,
    ),
}
_SVG_HREF: dict[str, Rewriter] = {"href": attributes.asset, "xlink:href": attributes.asset}
_BY_TAG: dict[str, dict[str, Rewriter]] = {
    "img": {"src": attributes.asset, "srcset": attributes.srcset, "longdesc": attributes.live},
    "source": {"src": attributes.asset, "srcset": attributes.srcset},
    "video": {"src": attributes.asset, "poster": attributes.asset},
    "object": {"data": attributes.asset},
    "script": {"src": attributes.asset, **_SVG_HREF},
    "input": {"src": attributes.asset, "formaction": attributes.form},
    "button": {"formaction": attributes.form},
    "form": {"action": attributes.form},
    "link": {"imagesrcset": attributes.srcset},
    **{tag: {"src": attributes.asset} for tag in ("audio", "track", "embed", "bgsound")},
    **{tag: {"src": attributes.link} for tag in ("frame", "iframe")},
    **{tag: {"cite": attributes.live} for tag in ("blockquote", "q", "del", "ins")},
    **{tag: {} for tag in ("meta", "style", "base", "param", "svg", "title")},
}
_BACKGROUND: dict[str, Rewriter] = {"background": attributes.asset}
_IN_SVG: dict[str, Rewriter] = _SVG_HREF | dict.fromkeys(
    "fill stroke filter mask clip-path cursor marker-start marker-mid marker-end".split(), attributes.style
)
_ANY_TAG_SELECTOR = ",".join(['[style*="("]', "[background]", *(f"[{it}]" for it in _ON_ANY_TAG)])
_LOADED_RELS = frozenset(
    "stylesheet icon apple-touch-icon apple-touch-icon-precomposed apple-touch-startup-image mask-icon"
    " fluid-icon image_src manifest preload modulepreload".split()
)
_RELATED_RELS = frozenset(
    "search help index contents toc glossary appendix author license copyright next prev previous up top"
    " home start first last chapter section".split()
)
_HOST_RELS = frozenset({"preconnect", "dns-prefetch"})  # they name a host, and no document
# XML lets these close themselves; in HTML they would swallow what follows.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe|noframes)(\s[^<>]*|)/>")
_XML_STYLESHEET = re.compile(r"""<\?xml-stylesheet\s[^>]*?href\s*=\s*["']([^"']*)""")
_SVG_FILE = re.compile(r"\ufeff?(?:\s|<[!?][^>]*>)*+<svg")
_ENDS_PRELUDE = re.compile(r"<(?:script|noscript|template|/head|body)", re.IGNORECASE)
_STAND_INS = {"scrip-": "script", "ifram-": "iframe"}
_ATTRIBUTE = re.compile(r"""([^\s=]+\s*=\s*)(['"]?)""")
_NON_ASCII = re.compile(r"[^\x00-\x7f\udc80-\udcff]")


class Markup:
    """A parsed document. `editable` keeps the positions that rewriting needs."""

    def __init__(self, source: str, *, xml: bool = False, editable: bool = False, nesting: int = 0) -> None:
        if len(source) > limits.TAGS and source.count("<") > limits.TAGS:
            raise LimitError(f"more than {limits.TAGS:,} tags")
        if nesting > limits.SRCDOC_NESTING:
            raise LimitError(f"srcdoc frames nested more than {limits.SRCDOC_NESTING} deep")
        self.source = source
        self.is_xml, self._editable, self._nesting = xml, editable, nesting
        # Each stand-in keeps the length, so that the parser's offsets hold in the source.
        text = " " + source[1:] if source.startswith(charsets.BOM) else source
        if "\r" in text:
            text = text.replace("\r\n", "\n\n")
        if xml:
            text = _SELF_CLOSED.sub(lambda it: f"<{it[1][:-1]}-{it[2]}/>", text)
        self.tree = turbohtml.parse(
            text, positions=False, source_locations=editable, allow_declarative_shadow_roots=False
        )
        found = self.tree.iter_elements([*_BY_TAG, *_STAND_INS] if xml else _BY_TAG)
        self._elements = [(_STAND_INS.get(tag := element.tag, tag), element) for element in found]
        self._by_tag: defaultdict[str, list[Element]] = defaultdict(list)
        for tag, element in self._elements:
            self._by_tag[tag].append(element)
        self.base = next((it.attr("href") for it in self.named("base") if "href" in it.attrs), None)
        self._charset_meta = next(filter(_charset_in, self.named("meta")), None)
        self.charset = None if self._charset_meta is None else _charset_in(self._charset_meta)
        self.edits: list[Edit] = []
        self.repeated_links: list[str] = []  # the hrefs that `scan` has not shown its visitor again
        self.loads_text_files = False
        self.scripted = False
        self.url_properties: list[str] = []  # custom properties of CSS that the page must register
        self.sprites: list[str] = []  # the files that `<use>` elements show

    def named(self, tag: str) -> Sequence[Element]:
        return self._by_tag.get(tag, ())

    @property
    def title(self) -> str:
        titles = self.named("title")
        return titles[0].text if titles and titles[0].closest("svg") is None else ""

    def content_span(self, element: Element) -> tuple[int, int]:
        """Where the text of a `<script>` or `<style>` stands in the source. It is empty unless `editable`."""
        location = element.source_location
        if location is None:
            return 0, 0
        start = location.start_tag.end_offset
        return start, location.end_tag.start_offset if location.end_tag else start + len(element.text)

    def scan(self, visit: Visitor, stays_online: Callable[[str], bool]) -> list[Edit]:
        """Show `visit` each URL, and return its changes with those that a page needs to work from disk."""
        self._stays_online = stays_online
        self._anchors(visit)
        for tag, element in self._elements:
            self._element(element, tag, visit)
        for element in self.tree.select(_ANY_TAG_SELECTOR):
            self._rewrite(element, _ON_ANY_TAG | _BACKGROUND | {"style": self._style_attribute}, visit)
        if self._editable:
            self._guess(visit)
        for found in _XML_STYLESHEET.finditer(self.source, 0, 4096) if self.is_xml else ():
            if (new := visit(html.unescape(found[1]), Kind.ASSET, "")) is not None:
                self.edits.append((*found.span(1), html.escape(new)))
        return self.edits

    def add_to_head(self, tag: str, charset: charsets.Charset) -> None:
        """Put an element ahead of the page's own. `charset` is the encoding in force."""
        at, meta = head_start(self.source), self._charset_meta
        # A browser seeks the encoding only in the first bytes, so its <meta> must stay ahead of the tag.
        if meta is not None and meta.source_location and self.charset == charset:
            end = meta.source_location.start_tag.end_offset
            if end <= PRESCAN and not _ENDS_PRELUDE.search(self.source, at, end):
                at = end
            elif not self.is_xml:
                tag = f'<meta charset="{charset.name}">{tag}'
        self.edits.append((at, at, tag))

    def _anchors(self, visit: Visitor) -> None:
        answers: dict[tuple[str, str], str | None] = {}
        for element in self.tree.iter_elements(("a", "area")):
            if (target := element.attr("href")) is None:
                continue
            link = target, element.text or _label(element)
            if link in answers:
                new = answers[link]
                self.repeated_links.append(target)
            else:
                new = answers[link] = visit(target, Kind.LINK, link[1])
            if new is not None:
                self.set(element, "href", new)

    def _element(self, element: Element, tag: str, visit: Visitor) -> None:
        if rewriters := _BY_TAG[tag]:
            self._rewrite(element, rewriters, visit)
        match tag:
            case "link":
                self._link(element, visit)
            case "meta":
                if element.attr("http-equiv"):
                    self._pragma(element, visit)
            case "base":
                self.set(element, "href", None)
            case "style":
                self._style(element, visit)
            case "script":
                self._script(element, visit)
            case "param" if (element.attr("name") or "").lower() in ("movie", "src", "url", "filename"):
                self._rewrite(element, {"value": attributes.asset}, visit)
            case "iframe":
                self._rewrite(element, {"srcdoc": self._srcdoc}, visit)
            case "svg" if element.parent is None or element.parent.closest("svg") is None:
                self._svg(element, visit)
            case "img" | "video" | "audio":
                self._drop_checks(element)

    def _pragma(self, meta: Element, visit: Visitor) -> None:
        match _equivalent(meta):
            case "refresh":
                self.scripted = True
                self._rewrite(meta, {"content": attributes.refresh}, visit)
            case "content-security-policy":
                # Its list of allowed origins does not hold the disk.
                self.set(meta, "http-equiv", None)

    def _link(self, element: Element, visit: Visitor) -> None:
        kind, is_style = _link_kind(element.attr("rel") or "")
        if (target := element.attr("href")) and (new := visit(target, kind, "")) is not None:
            self.set(element, "href", new)
        if kind == Kind.ASSET:
            self.loads_text_files |= is_style
            self._drop_checks(element)

    def _script(self, element: Element, visit: Visitor) -> None:
        self.scripted = True
        if element.attr("src"):
            self.loads_text_files = True
            self._drop_checks(element)

    def _guess(self, visit: Visitor) -> None:
        """The files that inline scripts name, and attributes for scripts."""
        found = ((it.attr("type") or "", it.attr("src") or "", it.text) for it in self.named("script"))
        scripts.scan_page([scripts.Script(*it) for it in found], visit)
        attributes.scan_for_scripts(self.source, self.tree, visit)

    def _drop_checks(self, element: Element) -> None:
        """From disk every CORS request fails, and a rewritten file no longer has its hash."""
        if element.attr("integrity") is None and element.attr("crossorigin") is None:
            return
        if not self._stays_online(element.attr("src") or element.attr("href") or ""):
            self.set(element, "integrity", None)
            self.set(element, "crossorigin", None)

    def _style(self, element: Element, visit: Visitor) -> None:
        if element.source_location is None:
            css.scan(element.text, visit)
            return
        start, end = self.content_span(element)
        self.edits += self._css(self.source[start:end], visit, start)

    def _style_attribute(self, value: str, visit: Visitor) -> str | None:
        changes = self._css(value, visit, 0)
        return edits.apply(value, changes)[0] if changes else None

    def _css(self, text: str, visit: Visitor, offset: int) -> list[Edit]:
        changes = css.scan(text, visit, offset)
        # A srcdoc frame and an SVG file have no head in which to register a property.
        if not self._nesting and "--" in text and not _SVG_FILE.match(self.source):
            changes, properties = custom_properties.pinned(text, changes, offset)
            self.url_properties += properties
        return changes

    def _svg(self, svg: Element, visit: Visitor) -> None:
        for element in svg.iter_elements():
            if element.tag == "a":
                self._rewrite(element, {"xlink:href": attributes.link}, visit)
            elif element.tag not in _BY_TAG:
                self._rewrite(element, _IN_SVG, visit)
                target = element.tag == "use" and (element.attr("href") or element.attr("xlink:href"))
                if target and not target.startswith("#"):
                    self.sprites.append(target)

    def _srcdoc(self, value: str, visit: Visitor) -> str | None:
        inner = Markup(value, editable=self._editable, nesting=self._nesting + 1)
        changes = inner.scan(visit, self._stays_online)
        return edits.apply(value, changes)[0] if changes else None

    def _rewrite(self, element: Element, rewriters: dict[str, Rewriter], visit: Visitor) -> None:
        for name, rewriter in rewriters.items():
            if (value := element.attr(name)) and (new := rewriter(value, visit)) is not None:
                self.set(element, name, new)

    def set(self, element: Element, name: str, value: str | None) -> None:
        """Give an attribute a new value, or remove it."""
        if not self._editable or element.attr(name) is None:
            return
        # The copy that the parser makes of a misnested <a> has no location; its original has.
        location = element.source_location
        span = location.attrs.get(name) if location else None
        if span is None:
            return
        start, end = span.start_offset, span.end_offset
        if value is None:
            self.edits.append((start, end, ""))
            return
        found = _ATTRIBUTE.match(self.source, start, end)
        opening, quote = (found[1], found[2] or '"') if found else (name + "=", '"')
        escaped = html.escape(value)
        if not escaped.isascii():
            escaped = _NON_ASCII.sub(lambda it: f"&#{ord(it[0])};", escaped)
        self.edits.append((start, end, f"{opening}{quote}{escaped}{quote}"))


@lru_cache(maxsize=256)
def _link_kind(rel: str) -> tuple[int, bool]:
    """What a `<link>` is to its target, and whether that is a style sheet."""
    rels = set(rel.lower().split())
    kind = Kind.ASSET if rels & _LOADED_RELS else Kind.RELATED if rels & _RELATED_RELS else Kind.NAMED
    is_live = kind == Kind.NAMED and (not rels or rels & _HOST_RELS)
    return Kind.LIVE if is_live else kind, "stylesheet" in rels


def _equivalent(meta: Element) -> str:
    return (meta.attr("http-equiv") or "").strip().lower()


def _charset_in(meta: Element) -> charsets.Charset | None:
    label = meta.attr("charset")
    if not label and meta.attr("http-equiv") and _equivalent(meta) == "content-type":
        label = charset_of(meta.attr("content") or "")
    return charsets.labelled_within(label) if label else None


def _label(anchor: Element) -> str:
    image = anchor.select_one("img[alt]")
    label = anchor.attr("aria-label") or anchor.attr("alt") or anchor.attr("title")
    return label or (image is not None and image.attr("alt")) or ""
