"""A saved page or style sheet, read again with the crawl's own link finders."""

from collections.abc import Callable
from typing import NamedTuple

from turbohtml import Element

from crawlproject.parse import attributes, charsets, css
from crawlproject.parse.charsets import Charset
from crawlproject.parse.edits import Edit, Visitor
from crawlproject.parse.markup import Markup
from crawlproject.parse.parser import charset_for
from crawlproject.policy import media


class SavedFile(NamedTuple):
    path: str
    content_type: str  # the header
    media_type: str
    encoding: str  # empty unless the file was rewritten

    def charset_of(self, body: bytes) -> Charset:
        known = charsets.labelled(self.encoding or media.charset_of(self.content_type))
        return charset_for(body, self.media_type, known)


class SavedMarkup(Markup):
    # Unlike a copy on disk, a served page keeps its <base>, which its scripts may need.
    new_base: str | None = None

    @property
    def frames(self) -> list[str]:
        """These count as links, yet a browser loads them with the page."""
        return [it.attr("src") or "" for it in self.tree.iter_elements(["frame", "iframe"])]

    def _element(self, element: Element, tag: str, visit: Visitor) -> None:
        if tag == "base":
            self._rewrite(element, {"href": attributes.live}, lambda *_: self.new_base)
        else:
            super()._element(element, tag, visit)


class SavedDocument:
    """`markup` is None for a style sheet or a script. A script has only guesses, which are not scanned."""

    def __init__(self, file: SavedFile, body: bytes, *, editable: bool = False) -> None:
        self.charset = file.charset_of(body)
        self.text = "" if file.media_type == media.SCRIPT else self.charset.decode(body)
        self.markup = None
        if file.media_type not in (media.CSS, media.SCRIPT):
            self.markup = SavedMarkup(self.text, xml=file.media_type != media.HTML, editable=editable)

    def scan(self, visit: Visitor, keeps_hash: Callable[[str], bool] = bool) -> list[Edit]:
        """`keeps_hash` tells whether an `integrity` attribute for this reference may stay."""
        return self.markup.scan(visit, keeps_hash) if self.markup else css.scan(self.text, visit)
