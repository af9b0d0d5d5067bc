"""What an answer, or the lack of one, means for its URL."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from crawlproject.core import limits, media, names, pace, urls
from crawlproject.core.kinds import Role, Skip, State
from crawlproject.core.reader import Document
from crawlproject.errors import LimitError, UserError
from crawlproject.files import stage
from crawlproject.net.messages import NetworkError, PrivateAddressError, UnreachableError
from crawlproject.reading import jobs
from crawlproject.reading.pool import WorkerLostError
from crawlproject.session import asking
from crawlproject.session.asking import header
from crawlproject.session.visit import Tries, Visit
from crawlproject.store.queue import Lease

if TYPE_CHECKING:
    from crawlproject.session.crawl import Crawl

_SELF_REDIRECTS = 3
# A server that says when to come back has not failed, so it gets more tries.
_EXTRA_PATIENT_RETRIES = 4


class Examiner:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    async def answer(self, visit: Visit, response: Response) -> None:
        status = visit.status = response.status
        visit.staged = response.meta.get("spooled")
        if status not in self._crawl.asker.retry_statuses:
            self._crawl.watch.answered(visit.lease.origin)
        if header(response, "cf-mitigated") == "challenge" and self._crawl.watch.is_home(visit.url):
            self._met_wall(visit)
        elif status in asking.REDIRECTS:
            self._redirect(visit, response)
        elif status == 304 and visit.lease.media_type:
            visit.status, visit.unchanged = 200, True
            visit.media_type, visit.size = visit.lease.media_type, visit.lease.size
            visit.end(State.DONE)
        elif not 200 <= status < 300:
            await self._refusal(visit, response)
        elif visit.lease.check_only:
            visit.end(State.CHECKED, Skip.SCOPE)
        else:
            await self._content(visit, response)

    async def error(self, visit: Visit, error: BaseException) -> None:
        if isinstance(error, UserError):
            raise error
        if isinstance(error, PrivateAddressError):
            visit.end(State.SKIPPED, Skip.PRIVATE)
        elif isinstance(error, IgnoreRequest):
            visit.end(State.SKIPPED, Skip.IGNORED)
        elif isinstance(error, NetworkError):
            unreachable = isinstance(error, UnreachableError)
            if self._crawl.watch.is_dead(visit.lease.origin) and not self._crawl.watch.is_home(visit.url):
                visit.tries.retries = self._crawl.asker.retries
            await self._setback(visit, str(error), unreachable=unreachable)
            dead = unreachable or self._crawl.watch.is_failing(visit.lease.origin)
            if visit.state == State.FAILED and dead and not self._crawl.watch.is_home(visit.url):
                self._crawl.dispatcher.host(visit.lease.origin).down = str(error)
        else:
            visit.end(State.FAILED, asking.cause_of(error))

    def _redirect(self, visit: Visit, response: Response) -> None:
        location = asking.location_of(response)
        if location is None:
            visit.end(State.FAILED, f"{asking.status_text(response.status)} to no http or https URL")
        elif urls.identity(self._crawl.plan.query.clean(location)) != urls.identity(visit.lease.url):
            visit.location = location
            visit.end(State.REDIRECT)
        elif visit.tries.self_redirects < _SELF_REDIRECTS:
            # It has set a cookie, or wants another spelling of the same page.
            visit.tries.url = urls.bare(location)
            visit.tries.self_redirects += 1
            visit.again()
        else:
            visit.end(State.FAILED, "redirect loop")

    async def _refusal(self, visit: Visit, response: Response) -> None:
        status, tries = response.status, visit.tries
        cause = asking.status_text(status)
        if status in self._crawl.asker.retry_statuses and not tries.first_failure:
            wait = asking.retry_after(response)
            if wait is not None and wait > limits.RETRY_AFTER_SECONDS:
                self._sent_away(visit, f"{cause}, and it asks to be left alone for {wait / 60:,.0f} minutes")
                return
            await self._setback(visit, cause, wait=wait, patient=status == 429 or wait is not None)
            if visit.state != State.FAILED:
                return
        other = urls.other_spelling(visit.url)
        if tries.first_failure:
            visit.status, cause = tries.first_failure
            visit.transient = visit.status in self._crawl.asker.retry_statuses
        elif other and status not in (401, *asking.SLOW_DOWN) and not visit.lease.check_only:
            tries.url, tries.first_failure = other, (status, cause)
            visit.again()
            return
        visit.end(State.FAILED, cause)

    async def _setback(
        self,
        visit: Visit,
        cause: str,
        *,
        wait: float | None = None,
        patient: bool = False,
        unreachable: bool = False,
    ) -> None:
        crawl, lease = self._crawl, visit.lease
        crawl.watch.failed(lease.origin, lease.url)
        allowed = crawl.asker.retries and crawl.asker.retries + patient * _EXTRA_PATIENT_RETRIES
        if visit.tries.retries < allowed:
            visit.tries.retries += 1
            visit.again(
                max(wait, 0.5)
                if wait is not None
                else min(pace.backoff(visit.tries.retries), 5 if patient else 60)
            )
        elif await crawl.watch.was_outage(lease.origin, lease.url, unreachable=unreachable):
            visit.tries = Tries(visit.tries.url)
            visit.again()
        else:
            visit.transient = True
            visit.end(State.FAILED, cause)

    def _sent_away(self, visit: Visit, cause: str) -> None:
        if self._crawl.watch.is_home(visit.url):
            self._crawl.stop(f"{urls.authority_of(visit.url)} answers {cause}")
            visit.again()
        else:
            self._crawl.dispatcher.host(visit.lease.origin).down = cause
            visit.transient = True
            visit.end(State.FAILED, cause)

    async def _content(self, visit: Visit, response: Response) -> None:
        lease = visit.lease
        body = b"" if visit.staged else response.body
        visit.content_type = header(response, "Content-Type").encode("ascii", "ignore").decode()
        visit.media_type = media.media_type(visit.content_type, response.url, body[:512])
        length = header(response, "Content-Length")
        skipped_body = not body and length.isascii() and length.isdigit() and len(length) < 18
        visit.size = visit.staged.size if visit.staged else int(length) if skipped_body else len(body)
        if ahead := response.meta.get("read_ahead"):
            visit.media_type, visit.size, visit.reading = ahead
        visit.etag, visit.modified = (_validator(response, name) for name in ("ETag", "Last-Modified"))
        if visit.media_type in media.PAGES and not self._may_be_page(lease):
            visit.end(State.SKIPPED, Skip.WRONG_GUESS if lease.roles == Role.GUESS else Skip.SCOPE)
            return
        visit.end(State.DONE)
        try:
            await self._read(visit, response, body)
        except WorkerLostError as error:
            await self._setback(visit, str(error))
        except LimitError as error:
            visit.end(State.FAILED, str(error))
        if visit.state != State.DONE or visit.media_type not in media.PAGES:
            return
        if await self._crawl.watch.is_wall(visit):
            self._met_wall(visit)
        elif visit.reading.wall and self._crawl.stopping:
            visit.again()  # it may be a bot check, and there is no asking now
        elif (
            lease.media_type not in (None, *media.PAGES) and media.expected_type(lease.url) not in media.PAGES
        ):
            visit.end(State.FAILED, f"a page came in place of {lease.media_type}")

    def _may_be_page(self, lease: Lease) -> bool:
        """A guess or a linked image that turns out to be HTML must not bring in a page from outside."""
        current = self._crawl.frontier.entry(lease.id) if not lease.page else None
        return (
            not current
            or current.page
            or bool(current.claim.roles & (Role.ASSET | Role.RELATED | Role.SITEMAP))
        )

    async def _read(self, visit: Visit, response: Response, body: bytes) -> None:
        crawl, lease = self._crawl, visit.lease
        assert visit.media_type
        file = None
        if crawl.tree and lease.roles != Role.SITEMAP:
            visit.wanted = names.file_name(urls.identity(lease.url), visit.media_type, crawl.plan.scope.site)
            file = (lease.media_type and crawl.tree.path_of(lease.id, visit.wanted)) or visit.wanted
        is_sitemap = bool(lease.roles & Role.SITEMAP)
        if visit.staged:
            return
        if "read_ahead" not in response.meta and (is_sitemap or crawl.plan.reads(visit.media_type)):
            document = Document(response.url, body, visit.content_type, visit.media_type, file, is_sitemap)
            visit.reading, visit.staged = await crawl.pool.run(jobs.read, document, len(body))
        elif crawl.tree and file:
            visit.staged = stage(crawl.tree.journal.scratch, visit.reading.copy or body)

    def _met_wall(self, visit: Visit) -> None:
        host = urls.authority_of(visit.url)
        self._crawl.stop(
            f"{host} answers with a bot check in place of its pages; saved copies were kept."
            " Wait, slow down with -s DOWNLOAD_DELAY=2, or pass your browser's -a cookies=FILE"
        )
        visit.again()


def _validator(response: Response, name: str) -> str | None:
    value = header(response, name)
    return value if value and value.isascii() and value.isprintable() else None
