"""Digests that tell whether a page's content has changed, and whether two URLs give one page."""

import hashlib
import re
from collections.abc import Collection, Iterable
from urllib.parse import quote, unquote

from crawlproject.policy.urls import origin_of

# A longer page is compared exactly. What stands in for a site, such as a login form, is shorter.
_MASKED_TEXT = 8_000
# With so little text, a page's content may be the data in its inline scripts.
_SCRIPTED_TEXT = 500
_FEW_REFERENCES = 10
_TOKEN = re.compile(r"(?<![\w-])(?=[\w-]{8})[^\W\d]*(?:-[^\W\d]*)*\d[\w-]*")
_FROM_A_DIGIT = re.compile(r"[0-9]\S*")
# Hexadecimal, a long number, or digits in two places. A name with a number, such as "article-12", is none.
_RANDOM = re.compile(r"^[\da-fA-F-]+$|\d{7}|\d\D+\d")
_QUERY_TOKEN = re.compile(r"=(?=[\w%+-]*\d)[\w%+-]{8,}")
_NOISE = re.compile(rb"<!--.*?-->|(?<![\w+/-])(?:[A-Za-z_+/-]*+\d[\w+/-]*+)", re.DOTALL)
_HALF = 8


def fingerprint(*parts: str | Iterable[str]) -> bytes:
    """A short digest. The order within a part that is not a string does not count."""
    text = "\0".join(part if isinstance(part, str) else "\n".join(sorted(part)) for part in parts)
    return hashlib.sha256(text.encode("utf-8", "replace")).digest()[:12]


def without_tokens(text: str) -> str:
    """
    >>> without_tokens("See article-12. Ray ID: 7d2f0a9c41b3")
    'See article-12. Ray ID: *'
    """
    # Finding the few words with a digit first is several times faster than trying `_TOKEN` everywhere.
    pieces: list[str] = []
    done = 0
    for found in _FROM_A_DIGIT.finditer(text):
        start = max(text.rfind(" ", done, found.start()) + 1, done)
        if found.end() - start >= 8:
            pieces += text[done:start], _TOKEN.sub(_mask, text[start : found.end()])
            done = found.end()
    return "".join(pieces) + text[done:]


def _mask(word: re.Match[str]) -> str:
    return "*" if _RANDOM.search(word[0]) else word[0]


def without_query_tokens(url: str) -> str:
    """
    >>> without_query_tokens("https://example.org/cart?item=12&nonce=5f3a9c01d2")
    'https://example.org/cart?item=12&nonce=*'
    """
    return _QUERY_TOKEN.sub("=*", url)


def content_digest(text: str, references: Iterable[str], scripts: Iterable[str]) -> bytes:
    """Equal for two versions of a page that a reader could not tell apart."""
    digest = hashlib.sha256(text.encode("utf-8", "replace").translate(None, b" \t\r\n"))
    digest.update(without_query_tokens("\n".join(references)).encode("utf-8", "replace"))
    if len(text) <= _SCRIPTED_TEXT:
        digest.update(without_tokens("\n".join(scripts)).encode("utf-8", "replace"))
    return digest.digest()[:12]


def page_signature(url: str, text: str, references: Collection[str], scripts: Iterable[str]) -> bytes:
    """Two digests of a page, for `halves`: one without tokens, and one without its own URL as well."""
    if len(text) > _MASKED_TEXT:
        return fingerprint(text)[:_HALF] * 2
    # Redirect stubs and frame sets differ only in their references. A menu's links tell nothing.
    listed = "\n".join(["", *references]) if len(references) <= _FEW_REFERENCES else ""
    data = without_tokens("\n".join(scripts)) if len(text) <= _SCRIPTED_TEXT else ""
    tokenless = anonymous = without_tokens(text + without_query_tokens(listed))
    if (masked := (_without_url(url, text), _without_url(url, listed))) != (text, listed):
        anonymous = without_tokens(masked[0] + without_query_tokens(masked[1]))
    return fingerprint(tokenless, data)[:_HALF] + fingerprint(anonymous)[:_HALF]


def redirect_signature(url: str, location: str) -> bytes:
    """As `page_signature`, for a redirect from `url`."""
    address, mark, query = location.partition("?")
    exact = fingerprint("redirect", address, mark, without_tokens(query))
    return exact[:_HALF] + fingerprint("redirect", address, without_tokens(_without_url(url, query)))[:_HALF]


def file_signature(sha256: bytes) -> bytes:
    """As `page_signature`, for any other file."""
    return sha256[:_HALF] * 2


def halves(signature: bytes) -> tuple[bytes, bytes]:
    """Two responses are one page if they agree in either half."""
    return signature[:_HALF], signature[_HALF:]


def _without_url(url: str, text: str) -> str:
    """A login form names the page that it will return to, in any of these spellings."""
    target = url[len(origin_of(url)) :]
    if target == "/":
        return text
    if "%" not in text and "%" not in target:
        return text.replace(target, "*")
    encoded = quote(target, safe="")
    for spelling in dict.fromkeys((target, unquote(target), encoded, quote(target), quote(encoded, safe=""))):
        text = text.replace(spelling, "*")
    return text


def without_noise(source: bytes) -> bytes:
    """A document without what may differ on each request: tokens, numbers and comments."""
    return _NOISE.sub(b"", source)
