"""The HTTP side of a record: a request's or a response's head, without what is secret."""

from collections.abc import Collection, Iterable
from http.client import responses

from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.policy import urls

# Any other header of a request may be a key or a login.
_PUBLIC = frozenset(
    "host user-agent accept accept-language accept-encoding referer range if-range if-none-match"
    " if-modified-since sec-fetch-dest sec-fetch-mode".split()
)
_SECRET = frozenset({b"set-cookie", b"set-cookie2", b"authentication-info", b"proxy-authentication-info"})
# Common Crawl's prefix for a header that no longer describes the stored body.
_UNDONE = b"X-Crawler-"


def request_head(request: HttpRequest, private: Collection[str]) -> bytes:
    """`private` names, in lower case, the headers that the user gave."""
    url = urls.bare(request.url)
    headers = [it for it in request.headers if it[0].lower() in _PUBLIC and it[0].lower() not in private]
    if not any(name.lower() == "host" for name, _ in headers):
        headers.insert(0, ("Host", urls.authority_of(url)))
    lines = [f"{request.method} {url[len(urls.origin_of(url)) :]} HTTP/1.1", *map(": ".join, headers), "", ""]
    return "\r\n".join(lines).encode(errors="replace")


def response_head(exchange: Exchange) -> bytes:
    """Readers of WARC know only HTTP/1, so later versions are written in its form."""
    version = "HTTP/1.0" if exchange.protocol == "HTTP/1.0" else "HTTP/1.1"
    status = f"{version} {exchange.status} {responses.get(exchange.status, 'Unknown')}\r\n"
    return status.encode() + response_fields(exchange) + b"\r\n"


def response_fields(exchange: Exchange) -> bytes:
    return fields(
        (_UNDONE + name if lower == b"transfer-encoding" else name, value)
        for name, value in exchange.headers
        if (lower := name.lower()) not in _SECRET
    )


def fields(pairs: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(b"%b: %b\r\n" % (name, b" ".join(value.splitlines())) for name, value in pairs)
