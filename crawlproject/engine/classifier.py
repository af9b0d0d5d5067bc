"""What a response, or the lack of one, means for its URL. Pure: it reads no state and changes none."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from scrapy.exceptions import IgnoreRequest

from crawlproject.engine.requests import cause_of, status_text
from crawlproject.engine.retries import RetryPolicy, retry_after
from crawlproject.fetch.errors import (
    NetworkError,
    NotSentError,
    PartialDownloadError,
    PrivateAddressError,
    TooLargeError,
    UnreachableError,
)
from crawlproject.fetch.exchange import REDIRECTS, Exchange
from crawlproject.parse import doxygen
from crawlproject.parse.pool import WorkerLostError
from crawlproject.policy import limits, media, urls
from crawlproject.policy.kinds import Role, Skip, State
from crawlproject.policy.statuses import SLOW_DOWN
from crawlproject.store.queue import Lease

_SELF_REDIRECTS = 3
_WHOLE_RANGE = re.compile(r"bytes 0-(\d{1,18})/(\d{1,18})")


class Tries(NamedTuple):
    """What lasts from one attempt at a URL to the next."""

    url: str | None = None  # a spelling to request in place of the stored one
    retries: int = 0
    self_redirects: int = 0
    first_failure: tuple[int, str] | None = None  # the status and cause, once the other spelling is tried


class Fault(Enum):
    """What an outcome says of the host."""

    TRANSIENT = auto()  # it may pass, and the URL has retries left
    EXHAUSTED = auto()  # the same, with none left
    UNREACHABLE = auto()  # none left, and there was no connection
    SENT_AWAY = auto()  # the host asks for a longer pause than we wait
    CHALLENGE = auto()  # the host says that this is a bot check
    NO_CONTENT = auto()  # the status says success, and the body is not the resource


class Outcome(NamedTuple):
    state: State  # QUEUED means another attempt, with `tries`, after `wait` seconds
    reason: str = ""
    status: int | None = None
    transient: bool = False  # a later run should try again
    location: str = ""
    unchanged: bool = False
    wait: float = 0.0
    tries: Tries = Tries()
    fault: Fault | None = None


@dataclass(frozen=True)
class Classifier:
    retry: RetryPolicy = RetryPolicy()
    query: urls.QueryPolicy = urls.QueryPolicy()

    def response(self, exchange: Exchange, lease: Lease, tries: Tries) -> Outcome:
        status = exchange.status
        if status != 304 and exchange.header("cf-mitigated") == "challenge":
            return Outcome(State.FAILED, status_text(status), status, fault=Fault.CHALLENGE)
        if status in REDIRECTS:
            return self._redirect(exchange, lease, tries)
        if status == 304 and lease.media_type:
            return Outcome(State.DONE, status=200, unchanged=True)
        if not 200 <= status < 300:
            return self._refusal(exchange, lease, tries)
        if lease.check_only:
            return Outcome(State.CHECKED, Skip.SCOPE, status)
        if status == 202 or (status == 206 and not _is_whole(exchange)):
            cause = f"{status_text(status)} in place of the whole content"
            return Outcome(State.FAILED, cause, status, fault=Fault.NO_CONTENT)
        if not _may_be_page(lease) and exchange.media_type in media.PAGES:
            return Outcome(
                State.SKIPPED, Skip.WRONG_GUESS if lease.roles == Role.GUESS else Skip.SCOPE, status
            )
        return Outcome(State.DONE, status=status)

    def error(self, error: BaseException, tries: Tries, *, may_retry: bool = True) -> Outcome:
        if isinstance(error, NotSentError):
            return Outcome(State.QUEUED, tries=tries)
        if isinstance(error, PrivateAddressError):
            return Outcome(State.SKIPPED, Skip.PRIVATE)
        if isinstance(error, TooLargeError):
            return Outcome(State.SKIPPED, Skip.TOO_LARGE)
        if isinstance(error, IgnoreRequest):
            return Outcome(State.SKIPPED, Skip.IGNORED)
        if not isinstance(error, NetworkError | WorkerLostError):
            return Outcome(State.FAILED, cause_of(error))
        if isinstance(error, PartialDownloadError):  # it got further, so this try does not count
            return Outcome(State.QUEUED, tries=tries)
        if may_retry and (wait := self.retry.wait(tries.retries)) is not None:
            return _retry(wait, tries)
        fault = Fault.UNREACHABLE if isinstance(error, UnreachableError) else Fault.EXHAUSTED
        return Outcome(State.FAILED, str(error), transient=True, fault=fault)

    def _redirect(self, exchange: Exchange, lease: Lease, tries: Tries) -> Outcome:
        status, location = exchange.status, exchange.location
        if location is None:
            return Outcome(State.FAILED, f"{status_text(status)} to no http or https URL", status)
        if urls.identity(self.query.clean(location)) != urls.identity(lease.url):
            return Outcome(State.REDIRECT, status=status, location=location)
        if tries.self_redirects >= _SELF_REDIRECTS:
            return Outcome(State.FAILED, "redirect loop", status)
        # The server has set a cookie, or wants another spelling of the same page.
        again = tries._replace(url=urls.bare(location), self_redirects=tries.self_redirects + 1)
        return Outcome(State.QUEUED, tries=again)

    def _refusal(self, exchange: Exchange, lease: Lease, tries: Tries) -> Outcome:
        if tries.first_failure:
            status, cause = tries.first_failure
            return Outcome(State.FAILED, cause, status, transient=status in self.retry.statuses)
        status, cause, fault = exchange.status, status_text(exchange.status), None
        if status in self.retry.statuses:
            if (asked := retry_after(exchange) or 0) > limits.RETRY_AFTER_SECONDS:
                cause += f", and it asks to be left alone for {asked / 60:,.0f} minutes"
                return Outcome(State.FAILED, cause, status, transient=True, fault=Fault.SENT_AWAY)
            if (wait := self.retry.wait(tries.retries, exchange)) is not None:
                return _retry(wait, tries)
            fault = Fault.EXHAUSTED
        other = urls.other_spelling(tries.url or lease.url)
        if other and status not in (401, *SLOW_DOWN) and not lease.check_only:
            again = tries._replace(url=other, first_failure=(status, cause))
            return Outcome(State.QUEUED, tries=again, fault=fault)
        return Outcome(State.FAILED, cause, status, transient=fault is not None, fault=fault)


def _retry(wait: float, tries: Tries) -> Outcome:
    again = tries._replace(retries=tries.retries + 1)
    return Outcome(State.QUEUED, wait=wait, tries=again, fault=Fault.TRANSIENT)


def _is_whole(exchange: Exchange) -> bool:
    found = _WHOLE_RANGE.fullmatch(exchange.header("Content-Range").strip())
    return found is not None and int(found[1]) + 1 == int(found[2])


def _may_be_page(lease: Lease) -> bool:
    """A guess or a linked image that turns out to be HTML must not bring in a page from outside."""
    is_named_as_page = lease.roles & Role.GUESS and doxygen.is_results_page(lease.url)
    return bool(lease.page or lease.roles & (Role.ASSET | Role.RELATED | Role.SITEMAP) or is_named_as_page)
