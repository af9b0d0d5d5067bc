"""One URL, one identity. Apart from `resolve` and `typed_url`, these take URLs that `resolve` gave."""

import fnmatch
import re
from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote

from ada_url import join_url

from crawlproject.errors import UserError

_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_UNDECODED = re.compile("[\udc80-\udcff]+")
_PATH_PARAMETER = re.compile(r";([^;/=]+)=[^;/]*")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_USERINFO = re.compile(r"[^\s/]*@")
_INDEX = "index.html"
# These name a talk or a lesson as often as a visit.
_AMBIGUOUS_NAME = re.compile(r"session[_-]?id", re.IGNORECASE)
_TOKEN = re.compile(
    r"[A-Za-z0-9]{16}|(?<![A-Za-z0-9])(?=[A-Za-z0-9]{8})[A-Za-z0-9]*\d[A-Za-z]|-[0-9a-f]{12}$"
)


def resolve(reference: str, base: str, codec: str = "utf-8") -> str | None:
    """The http(s) URL that a browser makes of `reference` in a document, or None.

    >>> resolve("../b/y.html#top", "https://example.org/a/x.html")
    'https://example.org/b/y.html#top'
    >>> resolve("mailto:me@example.org", "https://example.org/")
    """
    if not reference.isascii():
        reference = _encode_as_document(reference, codec)
    try:
        url = join_url(base, reference)
    except ValueError:
        return None
    return url if url.startswith(("http://", "https://")) else None


def _encode_as_document(reference: str, codec: str) -> str:
    reference = _UNDECODED.sub(lambda run: quote(run[0], errors="surrogateescape"), reference)
    if codec.startswith("utf"):
        return reference
    # URL Standard, "query state": only the query takes the document's encoding.
    rest, hash_mark, fragment = reference.partition("#")
    path, mark, query = rest.partition("?")
    query = _NON_ASCII.sub(lambda run: quote(run[0], encoding=codec, errors="xmlcharrefreplace"), query)
    return path + mark + query + hash_mark + fragment


def typed_url(text: str) -> str:
    """A URL as a person types or pastes it.

    >>> typed_url(" <Example.org/docs> ")
    'https://example.org/docs'
    """
    text = text.strip().strip("<>\"'\u201c\u201d\u2018\u2019\ufeff\u200b")
    whole = text if _SCHEME.match(text) else "https://" + text
    url = None if text.startswith(("/", ".")) else resolve(whole, "about:blank")
    if url is None:
        raise UserError(f"{_USERINFO.sub('', text)!r} is not an http or https URL")
    return url


def origin_of(url: str) -> str:
    return url[: url.index("/", 8)]


def authority_of(url: str) -> str:
    """The host, with its port unless that is the scheme's own."""
    return origin_of(url).partition("//")[2]


def host_of(url: str) -> str:
    authority = authority_of(url)
    return authority[1 : authority.index("]")] if authority[0] == "[" else authority.partition(":")[0]


def site_of(url: str) -> str:
    """What http and https, with and without `www.`, have in common."""
    return authority_of(url).removeprefix("www.")


def path_of(url: str) -> str:
    return url[url.index("/", 8) :].partition("?")[0]


def folder_of(url: str) -> str:
    address = url.partition("?")[0]
    return address[: address.rindex("/") + 1]


def extension_of(url: str) -> str:
    _, dot, extension = url.partition("?")[0].rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def split_login(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its `user:password@`, and those two."""
    origin = origin_of(url)
    if "@" not in origin:
        return url, None
    scheme, _, authority = origin.partition("//")
    login, _, host = authority.rpartition("@")
    user, _, password = login.partition(":")
    return f"{scheme}//{host}{url[len(origin) :]}", (unquote(user), unquote(password))


def bare(url: str) -> str:
    """What a server is asked for: no fragment and no login."""
    return split_login(url.partition("#")[0])[0]


def identity(url: str, apart: Container[str] = ()) -> str:
    """The key that all spellings of one page share.

    `apart` holds the keys of index pages that have been seen to differ from their folder's page.

    >>> identity("https://example.org/%7eme/%c3%a9/index.html")
    'https://example.org/~me/%C3%A9/'
    """
    if "%" in url:
        url = _ESCAPE.sub(_normal_escape, url)
    address, mark, query = url.partition("?")
    is_index = address.endswith("/" + _INDEX) and url not in apart
    return address[: -len(_INDEX)] + mark + query if is_index else url


def identities(url: str) -> tuple[str, str]:
    """The keys that a URL may have in a store: as an index page that stands apart, and the usual one."""
    return identity(url, apart=[_ESCAPE.sub(_normal_escape, url)]), identity(url)


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    # After a stray "%", a decoded hex digit would make a new escape.
    after_stray = "%" in escape.string[max(escape.start() - 2, 0) : escape.start()]
    return character if _UNRESERVED.match(character) and not after_stray else escape[0].upper()


def other_spelling(url: str) -> str | None:
    """`/foo/index.html` for `/foo/`, and the other way round."""
    address, mark, query = url.partition("?")
    if address.endswith("/"):
        return address + _INDEX + mark + query
    return address[: -len(_INDEX)] + mark + query if address.endswith("/" + _INDEX) else None


def shown_spelling(one: str, other: str) -> str:
    """Which of two spellings the results show, whichever came first."""
    return one if (len(one), one) <= (len(other), other) else other


@dataclass(frozen=True)
class QueryPolicy:
    """Which parts of a query count. `ignored` holds names, with `*` for any ending."""

    strip: bool = False
    ignored: tuple[str, ...] = ()

    @cached_property
    def _ignored(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.ignored)) or "(?!)", re.IGNORECASE)

    def _drops(self, pair: str) -> bool:
        name, _, value = pair.partition("=")
        if not self._ignored.match(name):
            return False
        return not (value and _AMBIGUOUS_NAME.fullmatch(name)) or _TOKEN.search(value) is not None

    def clean(self, url: str) -> str:
        """
        >>> QueryPolicy(ignored=("utm_*",)).clean("https://example.org/?utm_source=x&p=2#top")
        'https://example.org/?p=2'
        >>> QueryPolicy(ignored=("session_id",)).clean("https://example.org/?session_id=12&session_id=5f3a9c01")
        'https://example.org/?session_id=12'
        """
        address, _, query = bare(url).partition("?")
        if ";" in address:
            address = _PATH_PARAMETER.sub(lambda it: "" if self._drops(it[0][1:]) else it[0], address)
        if self.strip or not query:
            return address
        query = "&".join(pair for pair in query.split("&") if not self._drops(pair))
        return f"{address}?{query}" if query else address
