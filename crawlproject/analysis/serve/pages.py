"""A document as the site sent it, but for the links that would lead out of the served copy."""

from functools import cache

from crawlproject.analysis.documents import SavedDocument
from crawlproject.analysis.serve.catalog import Catalog, Copy
from crawlproject.parse import edits
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Kind

_SERVER = "http://served.invalid"


def with_local_links(catalog: Catalog, copy: Copy, body: bytes) -> bytes:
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
        return None if kind in (Kind.GUESS, Kind.LIVE) else respell(spelling)

    def keeps_hash(spelling: str) -> bool:
        url = urls.resolve(spelling, base, codec)
        found = catalog.find(catalog.address_of(url)) if url else None
        return found is None or (isinstance(found, Copy) and found.file.media_type != media.CSS)

    changes = document.scan(visit, keeps_hash)
    return document.charset.encode(edits.apply(document.text, changes)[0]) if changes else body


def _served(address: str) -> str:
    return _SERVER + address.replace("/.//", "//", 1)
