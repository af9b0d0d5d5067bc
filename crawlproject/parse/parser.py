"""Reads one document: its references, what it says of itself, and its copy for the mirror."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from crawlproject.parse import (
    charsets,
    css,
    custom_properties,
    data,
    edits,
    page_scripts,
    script_edits,
    scripts,
    sitemaps,
)
from crawlproject.parse.charsets import BOM, UTF8, Charset
from crawlproject.parse.edits import Edit
from crawlproject.parse.linker import LinkCache, Linker, link_digest
from crawlproject.parse.markup import Markup
from crawlproject.parse.page import PageFacts, describe
from crawlproject.parse.prolog import PRESCAN, head_start
from crawlproject.policy import media
from crawlproject.policy.config import Config

_XML_DECLARATION = re.compile(r"<\?xml\s[^>]*\?>")
_CHARSET_RULE = re.compile(r'@charset "[^"]*";')


@dataclass(slots=True)
class Document:
    url: str
    body: bytes
    content_type: str  # the header
    media_type: str
    file: str | None = None  # its place in the mirror, if it is to be rewritten
    is_sitemap: bool = False
    is_described: bool = True  # False if only its copy is wanted


@dataclass(slots=True)
class ParseResult:
    links: dict[str, tuple[int, str]] = field(default_factory=dict)  # URL: priority, text
    others: dict[tuple[int, str], str] = field(default_factory=dict)  # (kind, URL): text
    page: PageFacts = field(default_factory=PageFacts)
    copy: bytes | None = None  # None where the body needs no change
    encoding: str = ""
    undo: bytes | None = None  # turns the copy back into the body
    link_digest: bytes | None = None
    scripted: bool = False  # the copy loads the runtime
    digest: bytes | None = None  # SHA-256 of the body


def restore(copy: bytes, encoding: str, undo: bytes | None) -> bytes:
    """The body that a saved file was made from."""
    if undo is None:
        return copy
    charset = Charset(encoding)
    if charset != UTF8 and charsets.marked(copy) == UTF8:  # see `_save_script`
        return charset.encode(edits.apply(UTF8.decode(copy), edits.unpack(undo))[0])
    return charset.edit(copy, charset.decode(copy), edits.unpack(undo))[0]


def charset_for(body: bytes, media_type: str, sent: Charset | None) -> Charset:
    """A body's encoding, by the order of precedence that browsers use. `sent` is the header's."""
    named = charsets.marked(body) or sent or charsets.declared(body)
    return named or (charsets.sniffed(body) if media_type == media.HTML else UTF8)


class Parser:
    def __init__(self, config: Config) -> None:
        self.config = config
        self._cache = LinkCache(config)

    def parse(self, document: Document, known: Mapping[str, str]) -> ParseResult:
        """`known` gives the files of URLs that did not turn out as predicted, by their identity."""
        linker = Linker(self._cache, document.url, document.file, known)
        parsed = ParseResult(linker.links, linker.others)
        if document.is_described:
            parsed.digest = hashlib.sha256(document.body).digest()
        if document.is_sitemap and document.media_type not in media.PAGES:
            sitemaps.scan(document.body, linker.visit)
            return parsed
        if document.media_type in media.DATA:
            data.scan(document.body, document.media_type, document.url, linker.visit)
            return parsed
        sent = charsets.labelled(media.charset_of(document.content_type))
        if document.media_type in (media.SCRIPT, media.MANIFEST):
            self._parse_script(document, sent, linker, parsed)
            return parsed
        read = _parse_css if document.media_type == media.CSS else self._parse_markup
        charset, text, changes = read(document, sent, linker, parsed)
        parsed.encoding = charset.name
        if document.file:
            parsed.link_digest = link_digest(self.config, document.file, linker.overrides)
            if changes:
                parsed.copy, undo = charset.edit(document.body, text, changes)
                parsed.undo = edits.pack(undo)
        return parsed

    def _parse_markup(
        self, document: Document, sent: Charset | None, linker: Linker, parsed: ParseResult
    ) -> tuple[Charset, str, list[Edit]]:
        body, xml = document.body, document.media_type != media.HTML
        charset = charset_for(body, document.media_type, sent)
        markup = Markup(charset.decode(body), xml=xml, editable=bool(document.file))
        within = charsets.declared(body) or UTF8 if xml else markup.charset
        if within and within != charset and not (sent or charsets.marked(body)):
            # As in a browser, a <meta> beyond the first bytes starts the parse again.
            charset = within
            markup = Markup(charset.decode(body), xml=xml, editable=bool(document.file))
        linker.rebase(markup.base, charset.codec)
        changes = markup.scan(linker.visit, linker.stays_online)
        # Styles and scripts without an encoding of their own take the page's.
        matters = markup.loads_text_files or not markup.source.isascii() or charset.is_wide
        if sent and within != sent and matters and not markup.source.startswith(BOM):
            changes.append(_declaration(markup, sent, xml))
        if markup.url_properties:
            markup.add_to_head(
                f"<style>{custom_properties.registrations(markup.url_properties)}</style>", charset
            )
        if document.media_type in media.PAGES:
            if document.file and self.config.runs_scripts:
                url = self.config.query.clean(document.url)
                parsed.scripted = page_scripts.prepare(markup, linker, url, document.file, charset)
            if document.is_described:
                parsed.page = describe(document.url, body, markup, linker, self.config)
        return charset, markup.source, changes

    def _parse_script(
        self, document: Document, sent: Charset | None, linker: Linker, parsed: ParseResult
    ) -> None:
        charset = charset_for(document.body, media.SCRIPT, sent)
        text = charset.decode(document.body)
        scripts.scan(text, linker.visit, document.url)
        if document.file and document.media_type == media.SCRIPT:
            parsed.encoding = charset.name
            parsed.link_digest = link_digest(self.config, document.file, linker.overrides)
            self._save_script(document, text, sent, parsed)

    def _save_script(self, document: Document, text: str, sent: Charset | None, parsed: ParseResult) -> None:
        config, body = self.config, document.body
        changes = script_edits.for_file(text, config.query.clean(document.url)) if config.runs_scripts else []
        all_utf8 = sent == UTF8 and config.page_encoding == UTF8.name
        if sent and not charsets.marked(body) and not all_utf8 and (sent.is_wide or not text.isascii()):
            # A byte order mark is the only way for a script to name its own encoding.
            edited, undo = edits.apply(text, changes)
            undo = [(0, 1, ""), *((start + 1, end + 1, old) for start, end, old in undo)]
            parsed.copy, parsed.undo = UTF8.encode(BOM + edited), edits.pack(undo)
        elif changes:
            parsed.copy, undo = Charset(parsed.encoding).edit(body, text, changes)
            parsed.undo = edits.pack(undo)


def _declaration(markup: Markup, charset: Charset, xml: bool) -> Edit:
    """Puts into the document the encoding that only its header gave."""
    if charset.is_wide:
        return 0, 0, BOM
    if xml:
        found = _XML_DECLARATION.match(markup.source)
        return 0, found.end() if found else 0, f'<?xml version="1.0" encoding="{charset.name}"?>'
    at = head_start(markup.source)
    if charset == UTF8 and at > PRESCAN - 30:
        return 0, 0, BOM
    return at, at, f'<meta charset="{charset.name}">'


def _parse_css(
    document: Document, sent: Charset | None, linker: Linker, _parsed: ParseResult
) -> tuple[Charset, str, list[Edit]]:
    body = document.body
    within = charsets.declared(body)
    charset = charset_for(body, media.CSS, sent)
    text = charset.decode(body)
    linker.rebase(None, charset.codec)
    changes, properties = custom_properties.pinned(text, css.scan(text, linker.visit))
    if properties:
        changes.append((len(text), len(text), "\n" + custom_properties.registrations(properties)))
    if sent and within != sent and (sent.is_wide or not text.isascii()) and not text.startswith(BOM):
        found = _CHARSET_RULE.match(text)
        changes.append((0, found.end() if found else 0, BOM if sent.is_wide else f'@charset "{sent.name}";'))
    return charset, text, changes
