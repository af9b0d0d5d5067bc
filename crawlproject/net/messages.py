"""What is asked of a server, and what comes back."""

from dataclasses import dataclass, field
from enum import Enum

from crawlproject.files import Staged


class Want(Enum):
    """Which bodies are read."""

    NOTHING = "nothing"
    PAGES = "pages"  # only what can hold links
    FILES = "files"  # all; a large one goes to disk
    MEMORY = "memory"  # all, up to the parsed size


@dataclass(slots=True)
class Ask:
    url: str
    want: Want = Want.MEMORY
    method: str = "GET"
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes = b""
    silence: float = 30  # seconds without a byte before it is given up
    most_bytes: int = 0  # 0 means no limit of the user's
    proxy: str | None = None
    proxy_authorization: str | None = None
    spool: str | None = None  # the folder for large bodies


@dataclass(slots=True)
class Answer:
    status: int
    headers: tuple[tuple[bytes, bytes], ...]
    latency: float  # until the headers came
    body: bytes = b""
    spooled: Staged | None = None


class FetchError(Exception):
    """A request got no usable answer."""

    transient = False


class NetworkError(FetchError):
    """It may work another time."""

    transient = True


class UnreachableError(NetworkError):
    """No connection could be made, so the fault is the host's and not this URL's."""


class PrivateAddressError(FetchError):
    pass


class TooLargeError(FetchError):
    """The body has more than the `most_bytes` that were asked for."""
