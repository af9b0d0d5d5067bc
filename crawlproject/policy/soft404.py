"""Pages that answer 200 and mean 404. The evidence is how the site answers a URL that cannot exist."""

import re
from enum import IntEnum
from typing import NamedTuple
from urllib.parse import unquote

from crawlproject.policy import urls
from crawlproject.policy.evidence import are_one

PROBE_NAME = "no-such-page-7f3a9c41"
_SHORT_TEXT = 1_500
_NOT_FOUND = (
    r"(?:not|n['\u2019]t|cannot) (?:be )?found|(?:does not|doesn['\u2019]t) exist|nothing found|no such page"
    "|nicht gefunden|introuvable|non trouvée|no encontrada|non trovata|não encontrada|niet gevonden"
    "|nie znaleziono|не найдена|が見つかりません|未找到|不存在"
)
_MENTIONS = re.compile(rf"\b404\b|{_NOT_FOUND}", re.IGNORECASE)
_SAYS_ONLY = re.compile(
    rf"\W*(?:(?:error|oops|sorry|404|the|this|that|requested|page|file|url|was|could|can|ca)\W*)*"
    rf"(?:404|{_NOT_FOUND})\W*",
    re.IGNORECASE,
)
_TITLE_BREAK = re.compile(r"\s[|·\u2013\u2014-]\s")
_NAMES_THE_ERROR = re.compile(r"404|not.?found", re.IGNORECASE)


class Sign(IntEnum):
    """What a page's own words suggest."""

    NONE = 0
    WEAK = 1  # worth a probe
    STRONG = 2  # enough by itself


class Probe(NamedTuple):
    """A site's 200 answer to a URL that cannot exist."""

    url: str  # where its redirects ended
    digest: str  # this and the signature are in hexadecimal
    signature: str
    title: str
    heading: str
    text_length: int
    sign: int

    @property
    def was_redirected(self) -> bool:
        return PROBE_NAME not in urls.path_of(self.url)

    def matches(self, digest: bytes | None, signature: bytes | None, title: str, heading: str) -> bool:
        if digest == bytes.fromhex(self.digest):
            return True
        if signature and are_one(bytes.fromhex(self.signature), signature):
            return True
        # A long error page may vary, say with a list of suggestions.
        return bool(_MENTIONS.search(f"{title} {heading}")) and (title, heading) == (self.title, self.heading)


def sign_of(url: str, title: str, heading: str, text: str) -> Sign:
    """
    >>> sign_of("https://example.org/old", "Page not found | Shop", "", "Try the search.").name
    'STRONG'
    >>> sign_of("https://example.org/blog/1", "Why we got 404 errors", "", "It began...").name
    'WEAK'
    >>> sign_of("https://example.org/status/404", "404 Not Found", "", "This status means...").name
    'WEAK'
    """
    is_short = len(text) <= _SHORT_TEXT
    words = title or heading or (" ".join(text.split())[:100] if is_short else "")
    if not _MENTIONS.search(f"{words} {heading}"):
        return Sign.NONE
    is_about_it = _NAMES_THE_ERROR.search(unquote(url[len(urls.origin_of(url)) :]))
    says_so = any(map(_SAYS_ONLY.fullmatch, (*_TITLE_BREAK.split(words), heading)))
    return Sign.STRONG if says_so and is_short and not is_about_it else Sign.WEAK


def probe_beside(url: str) -> str:
    """A URL that cannot exist, and that the server routes as it does this one.

    >>> [probe_beside("https://example.org" + it)[19:] for it in ("/", "/a/b/", "/a/b.php?c")]
    ['/no-such-page-7f3a9c41', '/a/no-such-page-7f3a9c41/', '/a/no-such-page-7f3a9c41.php']
    """
    path = urls.path_of(url)
    if path == "/":
        return urls.origin_of(url) + path + PROBE_NAME
    extension = urls.extension_of(url)
    ending = "/" if path.endswith("/") else f".{extension}" if extension.isalpha() else ""
    return f"{urls.origin_of(url)}{path.rstrip('/').rpartition('/')[0]}/{PROBE_NAME}{ending}"
