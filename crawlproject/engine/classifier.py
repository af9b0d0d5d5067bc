"""What an answer, or the lack of one, means for its URL."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawlproject.engine import requests, throttle
from crawlproject.engine.attempt import Attempt, Tries
from crawlproject.engine.requests import header
from crawlproject.errors import LimitError, UserError
from crawlproject.fetch.errors import NetworkError, PrivateAddressError, UnreachableError
from crawlproject.files import stage
from crawlproject.parse import jobs
from crawlproject.parse.parser import Document
from crawlproject.parse.pool import WorkerLostError
from crawlproject.policy import limits, media, names, urls
from crawlproject.policy.kinds import Role, Skip, State
from crawlproject.store.queue import Lease

if TYPE_CHECKING:
    from crawlproject.engine.crawl import Crawl

_SELF_REDIRECTS = 3
# A server that says when to come back has not failed, so it gets more tries.
_EXTRA_PATIENT_RETRIES = 4


class Classifier:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    async def answer(self, attempt: Attempt, response: Response) -> None:
        status = attempt.status = response.status
        attempt.staged = response.meta.get("spooled")
        if status not in self._crawl.asker.retry_statuses:
            self._crawl.outages.answered(attempt.lease.origin)
        if header(response, "cf-mitigated") == "challenge" and self._crawl.outages.is_home(attempt.url):
            self._met_wall(attempt)
        elif status in requests.REDIRECTS:
            self._redirect(attempt, response)
        elif status == 304 and attempt.lease.media_type:
            attempt.status, attempt.unchanged = 200, True
            attempt.media_type, attempt.size = attempt.lease.media_type, attempt.lease.size
            attempt.end(State.DONE)
        elif not 200 <= status < 300:
            await self._refusal(attempt, response)
        elif attempt.lease.check_only:
            attempt.end(State.CHECKED, Skip.SCOPE)
        else:
            await self._content(attempt, response)

    async def error(self, attempt: Attempt, error: BaseException) -> None:
        if isinstance(error, UserError):
            raise error
        if isinstance(error, PrivateAddressError):
            attempt.end(State.SKIPPED, Skip.PRIVATE)
        elif isinstance(error, IgnoreRequest):
            attempt.end(State.SKIPPED, Skip.IGNORED)
        elif isinstance(error, NetworkError):
            unreachable = isinstance(error, UnreachableError)
            if self._crawl.outages.is_dead(attempt.lease.origin) and not self._crawl.outages.is_home(
                attempt.url
            ):
                attempt.tries.retries = self._crawl.asker.retries
            await self._setback(attempt, str(error), unreachable=unreachable)
            dead = unreachable or self._crawl.outages.is_failing(attempt.lease.origin)
            if attempt.state == State.FAILED and dead and not self._crawl.outages.is_home(attempt.url):
                self._crawl.dispatcher.host(attempt.lease.origin).down = str(error)
        else:
            attempt.end(State.FAILED, requests.cause_of(error))

    def _redirect(self, attempt: Attempt, response: Response) -> None:
        location = requests.location_of(response)
        if location is None:
            attempt.end(State.FAILED, f"{requests.status_text(response.status)} to no http or https URL")
        elif urls.identity(self._crawl.config.query.clean(location)) != urls.identity(attempt.lease.url):
            attempt.location = location
            attempt.end(State.REDIRECT)
        elif attempt.tries.self_redirects < _SELF_REDIRECTS:
            # It has set a cookie, or wants another spelling of the same page.
            attempt.tries.url = urls.bare(location)
            attempt.tries.self_redirects += 1
            attempt.again()
        else:
            attempt.end(State.FAILED, "redirect loop")

    async def _refusal(self, attempt: Attempt, response: Response) -> None:
        status, tries = response.status, attempt.tries
        cause = requests.status_text(status)
        if status in self._crawl.asker.retry_statuses and not tries.first_failure:
            wait = requests.retry_after(response)
            if wait is not None and wait > limits.RETRY_AFTER_SECONDS:
                self._sent_away(
                    attempt, f"{cause}, and it asks to be left alone for {wait / 60:,.0f} minutes"
                )
                return
            await self._setback(attempt, cause, wait=wait, patient=status == 429 or wait is not None)
            if attempt.state != State.FAILED:
                return
        other = urls.other_spelling(attempt.url)
        if tries.first_failure:
            attempt.status, cause = tries.first_failure
            attempt.transient = attempt.status in self._crawl.asker.retry_statuses
        elif other and status not in (401, *requests.SLOW_DOWN) and not attempt.lease.check_only:
            tries.url, tries.first_failure = other, (status, cause)
            attempt.again()
            return
        attempt.end(State.FAILED, cause)

    async def _setback(
        self,
        attempt: Attempt,
        cause: str,
        *,
        wait: float | None = None,
        patient: bool = False,
        unreachable: bool = False,
    ) -> None:
        crawl, lease = self._crawl, attempt.lease
        crawl.outages.failed(lease.origin, lease.url)
        allowed = crawl.asker.retries and crawl.asker.retries + patient * _EXTRA_PATIENT_RETRIES
        if attempt.tries.retries < allowed:
            attempt.tries.retries += 1
            attempt.again(
                max(wait, 0.5)
                if wait is not None
                else min(throttle.backoff(attempt.tries.retries), 5 if patient else 60)
            )
        elif await crawl.outages.was_outage(lease.origin, lease.url, unreachable=unreachable):
            attempt.tries = Tries(attempt.tries.url)
            attempt.again()
        else:
            attempt.transient = True
            attempt.end(State.FAILED, cause)

    def _sent_away(self, attempt: Attempt, cause: str) -> None:
        if self._crawl.outages.is_home(attempt.url):
            self._crawl.stop(f"{urls.authority_of(attempt.url)} answers {cause}")
            attempt.again()
        else:
            self._crawl.dispatcher.host(attempt.lease.origin).down = cause
            attempt.transient = True
            attempt.end(State.FAILED, cause)

    async def _content(self, attempt: Attempt, response: Response) -> None:
        lease = attempt.lease
        body = b"" if attempt.staged else response.body
        attempt.content_type = header(response, "Content-Type").encode("ascii", "ignore").decode()
        attempt.media_type = media.media_type(attempt.content_type, response.url, body[:512])
        length = header(response, "Content-Length")
        skipped_body = not body and length.isascii() and length.isdigit() and len(length) < 18
        attempt.size = attempt.staged.size if attempt.staged else int(length) if skipped_body else len(body)
        if ahead := response.meta.get("parsed_ahead"):
            attempt.media_type, attempt.size, attempt.parsed = ahead
        attempt.etag, attempt.modified = (_validator(response, name) for name in ("ETag", "Last-Modified"))
        if attempt.media_type in media.PAGES and not self._may_be_page(lease):
            attempt.end(State.SKIPPED, Skip.WRONG_GUESS if lease.roles == Role.GUESS else Skip.SCOPE)
            return
        attempt.end(State.DONE)
        try:
            await self._read(attempt, response, body)
        except WorkerLostError as error:
            await self._setback(attempt, str(error))
        except LimitError as error:
            attempt.end(State.FAILED, str(error))
        if attempt.state != State.DONE or attempt.media_type not in media.PAGES:
            return
        if await self._crawl.outages.is_wall(attempt):
            self._met_wall(attempt)
        elif attempt.parsed.page.wall and self._crawl.stopping:
            attempt.again()  # it may be a bot check, and there is no asking now
        elif (
            lease.media_type not in (None, *media.PAGES) and media.expected_type(lease.url) not in media.PAGES
        ):
            attempt.end(State.FAILED, f"a page came in place of {lease.media_type}")

    def _may_be_page(self, lease: Lease) -> bool:
        """A guess or a linked image that turns out to be HTML must not bring in a page from outside."""
        current = self._crawl.frontier.entry(lease.id) if not lease.page else None
        return (
            not current
            or current.page
            or bool(current.discovery.roles & (Role.ASSET | Role.RELATED | Role.SITEMAP))
        )

    async def _read(self, attempt: Attempt, response: Response, body: bytes) -> None:
        crawl, lease = self._crawl, attempt.lease
        assert attempt.media_type
        file = None
        if crawl.tree and lease.roles != Role.SITEMAP:
            attempt.wanted = names.file_name(
                urls.identity(lease.url), attempt.media_type, crawl.config.scope.site
            )
            file = (lease.media_type and crawl.tree.path_of(lease.id, attempt.wanted)) or attempt.wanted
        is_sitemap = bool(lease.roles & Role.SITEMAP)
        if attempt.staged:
            return
        if "parsed_ahead" not in response.meta and (is_sitemap or crawl.config.reads(attempt.media_type)):
            document = Document(
                response.url, body, attempt.content_type, attempt.media_type, file, is_sitemap
            )
            attempt.parsed, attempt.staged = await crawl.pool.run(jobs.parse, document, len(body))
        elif crawl.tree and file:
            attempt.staged = stage(crawl.tree.journal.scratch, attempt.parsed.copy or body)

    def _met_wall(self, attempt: Attempt) -> None:
        host = urls.authority_of(attempt.url)
        self._crawl.stop(
            f"{host} answers with a bot check in place of its pages; saved copies were kept."
            " Wait, slow down with -s DOWNLOAD_DELAY=2, or pass your browser's -a cookies=FILE"
        )
        attempt.again()


def _validator(response: Response, name: str) -> str | None:
    value = header(response, name)
    return value if value and value.isascii() and value.isprintable() else None
