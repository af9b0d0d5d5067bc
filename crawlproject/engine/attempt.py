"""One request for a URL, from its lease to its record."""

from dataclasses import dataclass, field

from scrapy import Request

from crawlproject.engine.classifier import Outcome, Tries
from crawlproject.fetch.content import Content
from crawlproject.parse.parser import ParseResult
from crawlproject.policy.kinds import State
from crawlproject.store.queue import Lease
from crawlproject.store.renderings import StoredRendering

_NOTHING_PARSED = ParseResult()


@dataclass(slots=True, eq=False)
class Attempt:
    lease: Lease
    tries: Tries = Tries()
    started: float = 0.0
    downloading: bool = False
    body_bytes: int = 0

    outcome: Outcome | None = None
    content: Content | None = None  # of a successful response that is to be stored
    rendering: StoredRendering | None = None  # if a browser found what reading had not
    etag: str | None = None
    modified: str | None = None
    followed: dict[str, int | None] = field(default_factory=dict)  # URL: the rule that took it
    requests: dict[str, Request] = field(default_factory=dict)  # those that a rule or a middleware changed
    file: str | None = None  # set once the mirror has taken its copy

    @property
    def url(self) -> str:
        return self.tries.url or self.lease.url

    @property
    def state(self) -> State | None:
        return self.outcome.state if self.outcome else None

    @property
    def parsed(self) -> ParseResult:
        return self.content.parsed if self.content else _NOTHING_PARSED
