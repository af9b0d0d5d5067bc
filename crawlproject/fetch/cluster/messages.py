"""What passes between the coordinator and a worker. Dask sees only packed bytes."""

import pickle
import zlib
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from crawlproject.fetch.content import Content, Purpose
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.fetch.options import ClientOptions


class Job(NamedTuple):
    request: HttpRequest
    purpose: Purpose | None  # without one, the response comes back whole and unparsed
    needs_body: bool
    # Dask replays a lost task at once, which would break the host's delay.
    paced: bool


class Fetched(NamedTuple):
    exchange: Exchange
    content: Content | None = None


class Undone(Enum):
    LOST = auto()  # with its worker, perhaps after the request was sent
    TOO_LARGE = auto()


Outcome = Fetched | FetchError | Undone


@dataclass(slots=True)
class Order:
    """The first order for a batch brings its jobs. Later ones collect what was not ready."""

    crawl: str
    client: ClientOptions
    batch: int
    jobs: list[Job] = field(default_factory=list)
    context: bytes = b""  # packed once for many batches


class Reply(NamedTuple):
    worker: str  # its address
    outcomes: dict[int, Outcome] | None  # by place in the batch; None if this worker does not have it


def pack(message: object) -> bytes:
    """Compressed, since a batch repeats its headers, and so that no log can quote a credential from it."""
    return zlib.compress(pickle.dumps(message, pickle.HIGHEST_PROTOCOL), 1)


def unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))
