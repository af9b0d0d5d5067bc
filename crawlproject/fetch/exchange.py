"""The one record of a request and its response, whoever fetched it."""

from collections.abc import Mapping
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from crawlproject.files import Staged
from crawlproject.policy import media, urls

REDIRECTS = frozenset({301, 302, 303, 307, 308})


class BodyPolicy(Enum):
    """Which response bodies are read."""

    NOTHING = "nothing"
    PAGES = "pages"  # only what can hold links
    FILES = "files"  # all; a large one goes to disk
    MEMORY = "memory"  # all, up to the parsed size


class HttpRequest(NamedTuple):
    url: str
    body_policy: BodyPolicy = BodyPolicy.MEMORY
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()
    body: bytes = b""
    read_timeout: float = 30  # seconds without a byte before the request is given up
    max_bytes: int = 0  # 0 means no limit of the user's
    proxy: str | None = None
    proxy_authorization: str | None = None
    spool: str | None = None  # the folder for large bodies
    keep_wire: bool = False  # also record the response as the server sent it
    may_be_returned: bool = False  # see `NotSentError`


class Wire(NamedTuple):
    """A body as the server sent it, with its content encoding and without chunk framing."""

    body: bytes | Staged
    truncated: bool = False  # the body policy or a limit left some of it unread


@lru_cache(maxsize=256)  # a response's headers are asked for a dozen times
def fields_of(headers: tuple[tuple[bytes, bytes], ...]) -> Mapping[bytes, bytes]:
    """The last value of each header, by its name in lower case."""
    return {name.lower(): value for name, value in headers}


class Exchange(NamedTuple):
    request: HttpRequest
    status: int
    headers: tuple[tuple[bytes, bytes], ...] = ()
    body: bytes = b""  # decompressed; empty if it was spooled or not read
    spooled: Staged | None = None
    started: float = 0.0  # seconds since the epoch
    latency: float = 0.0  # seconds until the headers came
    protocol: str = "HTTP/1.1"
    wire: Wire | None = None  # set if the request has `keep_wire`
    start: bytes = b""  # the first bytes of a body that was spooled or left unread

    @property
    def url(self) -> str:
        return self.request.url

    def header(self, name: str) -> str:
        """The last value of a response header, or an empty string."""
        value = fields_of(self.headers).get(name.lower().encode())
        return value.decode("utf-8", "surrogateescape") if value else ""

    @property
    def content_type(self) -> str:
        return self.header("Content-Type").encode("ascii", "ignore").decode()

    @property
    def media_type(self) -> str:
        start = self.body[:512] or self.start
        return media.media_type(self.content_type, self.url, start, self.header("Content-Disposition"))

    @property
    def size(self) -> int:
        """Of the body; for one that was not read, what the server declared."""
        if self.spooled:
            return self.spooled.size
        if self.body:
            return len(self.body)
        length = self.header("Content-Length")
        return int(length) if length.isascii() and length.isdigit() and len(length) < 18 else 0

    @property
    def location(self) -> str | None:
        """Where a redirect leads, with its fragment; None if it leads to no http(s) URL."""
        location = self.header("Location") if self.status in REDIRECTS else ""
        return urls.resolve(location, self.url) if location else None
