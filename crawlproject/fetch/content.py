"""Makes a document of an exchange and parses it, in the crawl's own process or on a cluster's worker."""

import hashlib
from typing import NamedTuple

from crawlproject.fetch.exchange import BodyPolicy, Exchange
from crawlproject.files import Staged, stage
from crawlproject.parse import jobs
from crawlproject.parse.parser import Document, ParseResult
from crawlproject.parse.pool import Pool
from crawlproject.parse.prolog import with_refresh
from crawlproject.policy import media, names, signatures


class Purpose(NamedTuple):
    """What the crawl wants a response for."""

    key: str | None = None  # the URL's identity, if it belongs in the mirror
    file: str | None = None  # the name that an earlier run gave it
    wanted: str | None = None  # the name that it asked for then
    is_sitemap: bool = False


class Content(NamedTuple):
    """A successful response, parsed."""

    media_type: str
    content_type: str  # the header
    size: int
    digest: bytes | None  # SHA-256 of the body; None if that was not read
    parsed: ParseResult
    wanted: str | None = None  # the name that it asks for in the mirror
    staged: Staged | None = None

    @property
    def signature(self) -> bytes | None:
        return self.parsed.page.signature or (signatures.file_signature(self.digest) if self.digest else None)


async def content_of(exchange: Exchange, purpose: Purpose, pool: Pool) -> Content:
    """Raises LimitError for a document that cannot be parsed."""
    config, media_type, body = pool.context.config, exchange.media_type, exchange.body
    disposition = exchange.header("Content-Disposition")
    wanted = purpose.key and names.file_name(purpose.key, media_type, config.scope.site, disposition)
    if wanted and not config.scope.types.keeps(wanted, media_type):
        wanted = None  # it is still parsed, since it may lead to files that are kept
    parsed, staged = ParseResult(), exchange.spooled
    if staged is None and (purpose.is_sitemap or config.reads(media_type)):
        if media_type in media.PAGES and (refresh := exchange.header("Refresh")):
            body = with_refresh(body, refresh)
        file = purpose.file if wanted and wanted == purpose.wanted else wanted
        document = Document(exchange.url, body, exchange.content_type, media_type, file, purpose.is_sitemap)
        parsed, staged = await pool.run(jobs.parse, document, len(body))
        if staged is None and body is not exchange.body:
            parsed.copy = parsed.copy or body
    digest = parsed.digest if parsed.digest and body and body is exchange.body else _digest(exchange)
    return Content(media_type, exchange.content_type, exchange.size, digest, parsed, wanted, staged)


def with_staged_copy(content: Content, body: bytes, scratch: str) -> Content:
    """For a file that was not parsed, or was parsed away from the mirror's disk."""
    if content.staged or not content.wanted:
        return content
    copy, content.parsed.copy = content.parsed.copy or body, None
    return content._replace(staged=stage(scratch, copy))


def was_read(exchange: Exchange) -> bool:
    """Whether the body policy let the client read the body of a successful response."""
    policy = exchange.request.body_policy
    if policy is BodyPolicy.PAGES:
        return bool(exchange.body) or exchange.media_type in media.LINKING
    return policy is not BodyPolicy.NOTHING


def _digest(exchange: Exchange) -> bytes | None:
    if exchange.spooled:
        return bytes.fromhex(exchange.spooled.sha256)
    return hashlib.sha256(exchange.body).digest() if was_read(exchange) else None
