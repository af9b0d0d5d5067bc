"""A document as the site sent it, but for the links that would lead out of the served copy."""

import re
from collections.abc import Iterable
from functools import cache

from crawlproject.analysis.documents import SavedDocument
from crawlproject.analysis.serve.catalog import Catalog, Copy
from crawlproject.parse.edits import Edit
from crawlproject.parse.page_scripts import FOLDER
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Kind

SERVED_RUNTIME = f"/{FOLDER}/served.js"
_SERVER = "http://served.invalid"
_IMPORTED = re.compile(r"""\b(?:from|import)\s*\(?\s*["']((?:https?:)?/[^"'\s]*)["']""")
_MAPPED = re.compile(r'"((?:https?:)?//[^"\s]*)"')


def with_local_links(catalog: Catalog, copy: Copy, body: bytes) -> bytes:
    if copy.file.media_type == media.SCRIPT:
        charset = copy.file.charset_of(body)
        text = charset.decode(body)
        changes = _local_modules(catalog, _IMPORTED.finditer(text), copy.url)
        return charset.edit(body, text, changes)[0] if changes else body
    document = SavedDocument(copy.file, body, editable=True)
    codec, markup = document.charset.codec, document.markup
    base = (markup and markup.base and urls.resolve(markup.base, copy.url, codec)) or copy.url
    served_base = _served(catalog.address_of(base))
    if markup and markup.base:
        if urls.resolve(markup.base, _served(catalog.address_of(copy.url)), codec) != served_base:
            markup.new_base = catalog.address_of(base)

    @cache
    def respell(spelling: str) -> str | None:
        url = urls.resolve(spelling, base, codec)
        as_served = urls.resolve(spelling, served_base, codec)
        if url is None or as_served == _served(catalog.address_of(url)):
            return None
        link = catalog.link_to(url)
        return None if link == as_served else link

    def visit(spelling: str, kind: int, _text: str) -> str | None:
        return None if kind in (Kind.GUESS, Kind.LIVE, Kind.NAMED) else respell(spelling)

    def keeps_hash(spelling: str) -> bool:
        url = urls.resolve(spelling, base, codec)
        found = catalog.find(catalog.address_of(url)) if url else None
        return found is None or (
            isinstance(found, Copy) and found.file.media_type != media.CSS and not found.undo
        )

    changes = document.scan(visit, keeps_hash)
    if markup and copy.scripted:
        markup.add_to_head(f'<script src="{SERVED_RUNTIME}"></script>', document.charset)
        for script in markup.named("script"):
            pattern = _MAPPED if script.attr("type") == "importmap" else _IMPORTED
            changes += _local_modules(
                catalog, pattern.finditer(markup.source, *markup.content_span(script)), base
            )
    return document.charset.edit(body, document.text, changes)[0] if changes else body


def _local_modules(catalog: Catalog, specifiers: Iterable[re.Match[str]], base: str) -> list[Edit]:
    """No script can redirect an `import`, so one that would leave the server is rewritten."""
    resolved = ((it, urls.resolve(it[1], base)) for it in specifiers)
    return [
        (*it.span(1), local) for it, url in resolved if url and (local := catalog.address_of(url)) != it[1]
    ]


def _served(address: str) -> str:
    return _SERVER + address.replace("/.//", "//", 1)
