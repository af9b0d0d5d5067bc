"""One URL from its lease to its record."""

from dataclasses import dataclass, field

from scrapy import Request

from crawlproject.files import Staged
from crawlproject.parse.parser import ParseResult
from crawlproject.policy.kinds import State
from crawlproject.store.queue import Lease


@dataclass(slots=True)
class Tries:
    """What lasts from one attempt at a URL to the next."""

    url: str | None = None  # a spelling to ask for in place of the stored one
    retries: int = 0
    self_redirects: int = 0
    first_failure: tuple[int, str] | None = None  # the status and cause, once the other spelling is tried


@dataclass(slots=True, eq=False)
class Attempt:
    lease: Lease
    tries: Tries = field(default_factory=Tries)
    started: float = 0.0
    downloading: bool = True
    body_bytes: int = 0

    # The outcome. QUEUED means that it is to be tried again after `wait` seconds.
    state: State | None = None
    wait: float = 0.0
    reason: str = ""
    status: int | None = None
    transient: bool = False
    location: str = ""
    unchanged: bool = False

    content_type: str = ""
    media_type: str | None = None
    size: int | None = None
    etag: str | None = None
    modified: str | None = None
    parsed: ParseResult = field(default_factory=ParseResult)
    followed: dict[str, int | None] = field(default_factory=dict)  # URL: the rule that took it
    requests: dict[str, Request] = field(default_factory=dict)  # those that a rule or a middleware changed

    wanted: str | None = None  # the name that it asks for in the mirror
    staged: Staged | None = None
    file: str | None = None

    @property
    def url(self) -> str:
        return self.tries.url or self.lease.url

    def end(self, state: State, reason: str = "") -> None:
        self.state, self.reason = state, reason

    def again(self, wait: float = 0.0) -> None:
        self.state, self.wait = State.QUEUED, wait
