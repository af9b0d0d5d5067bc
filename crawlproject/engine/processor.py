"""Takes an attempt from its response to its outcome: classifies it, parses it and has it reviewed."""

import os
from collections.abc import Awaitable, Callable, Sequence

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Classifier, Fault, Outcome, Tries
from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.outages import OutageMonitor
from crawlproject.engine.site import Site
from crawlproject.errors import LimitError, UserError
from crawlproject.fetch.content import Content, Purpose, content_of, with_staged_copy
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse.pool import Pool, WorkerLostError
from crawlproject.policy import urls
from crawlproject.policy.kinds import PARSER_VERSION, Role, State
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Lease

# Sees each attempt once it has an outcome and its content, and may replace either.
Reviewer = Callable[[Attempt, Exchange], Awaitable[None]]

BOT_CHECK_ADVICE = "Wait, slow down with -s DOWNLOAD_DELAY=2, or pass your browser's -a cookies=FILE"


class Processor:
    def __init__(
        self,
        classifier: Classifier,
        control: Control,
        site: Site,
        hosts: Hosts,
        outages: OutageMonitor,
        frontier: Frontier,
        pool: Pool,
        tree: Tree | None,
        reviewers: Sequence[Reviewer],
    ) -> None:
        self._classifier, self._control, self._site = classifier, control, site
        self._hosts, self._outages, self._frontier = hosts, outages, frontier
        self._pool, self._tree, self._reviewers = pool, tree, reviewers

    def purpose(self, lease: Lease) -> Purpose:
        is_saved = self._tree is not None and lease.roles != Role.SITEMAP
        key = urls.identity(lease.url) if is_saved else None
        return Purpose(key, lease.file, lease.wanted, bool(lease.roles & Role.SITEMAP))

    async def response(self, attempt: Attempt, exchange: Exchange, content: Content | None = None) -> None:
        """`content` is given if a cluster's worker has parsed the response."""
        lease = attempt.lease
        if exchange.status not in self._classifier.retry.statuses:
            self._outages.answered()
            for url_id in self._hosts.answered(lease.origin):
                self._frontier.requeue(url_id)
        if not lease.page:  # a link to it may have been found since it was leased
            entry = self._frontier.entry(lease.id)
            lease = lease._replace(page=entry.page, roles=entry.discovery.roles)
        outcome = self._classifier.response(exchange, lease, attempt.tries)
        if outcome.unchanged:
            await self._parse_saved_copy(attempt)
        elif outcome.state == State.DONE:
            attempt.etag, attempt.modified = (_validator(exchange, it) for it in ("ETag", "Last-Modified"))
            try:
                attempt.content = await self._content(lease, exchange, content)
            except WorkerLostError as error:
                outcome = self._classifier.error(error, attempt.tries)
            except LimitError as error:
                outcome = Outcome(State.FAILED, str(error), exchange.status)
        if exchange.spooled and not attempt.content:
            os.unlink(exchange.spooled.path)
        attempt.outcome = await self._after_fault(attempt, outcome) if outcome.fault else outcome
        for review in self._reviewers:
            await review(attempt, exchange)

    async def error(self, attempt: Attempt, error: BaseException) -> None:
        if isinstance(error, UserError):  # a full disk or a lost cluster is no fault of the URL
            self._control.stop(str(error))
            attempt.outcome = Outcome(State.QUEUED, tries=attempt.tries)
            return
        origin, at_home = attempt.lease.origin, self._site.is_home(attempt.url)
        may_retry = at_home or self._hosts.deserves_retries(origin)
        outcome = self._classifier.error(error, attempt.tries, may_retry=may_retry)
        attempt.outcome = outcome = await self._after_fault(attempt, outcome) if outcome.fault else outcome
        if outcome.state == State.FAILED and outcome.fault and not at_home:
            if outcome.fault is Fault.UNREACHABLE:
                self._hosts.give_up(origin, outcome.reason)
            elif self._hosts[origin].is_failing:
                self._hosts.put_on_trial(origin)

    async def _content(self, lease: Lease, exchange: Exchange, content: Content | None) -> Content:
        content = content or await content_of(exchange, self.purpose(lease), self._pool)
        return with_staged_copy(content, exchange.body, self._tree.journal.scratch) if self._tree else content

    async def _parse_saved_copy(self, attempt: Attempt) -> None:
        """After a 304, for a file that an earlier release parsed, or that was parsed with other options."""
        lease = attempt.lease
        if lease.parser == PARSER_VERSION or not (
            self._tree and self._site.config.reads(lease.media_type or "")
        ):
            return
        if original := self._tree.original(lease.id):
            body, content_type = original
            headers = ((b"Content-Type", (content_type or lease.media_type or "").encode()),)
            try:
                content = await self._content(
                    lease, Exchange(HttpRequest(lease.url), 200, headers, body), None
                )
            except LimitError:
                return
            # The saved original may lack a Refresh header or have gained a byte order mark.
            attempt.content = content._replace(size=lease.size or 0, digest=lease.digest or content.digest)
            attempt.etag, attempt.modified = lease.etag, lease.modified

    async def _after_fault(self, attempt: Attempt, outcome: Outcome) -> Outcome:
        origin, host = attempt.lease.origin, urls.authority_of(attempt.url)
        again = Outcome(State.QUEUED, tries=Tries(attempt.tries.url))
        match outcome.fault:
            case Fault.CHALLENGE if self._site.is_home(attempt.url):
                self._control.stop(
                    f"{host} answers with a bot check in place of its pages; saved copies were kept."
                    f" {BOT_CHECK_ADVICE}"
                )
                return again
            case Fault.SENT_AWAY if self._site.is_home(attempt.url):
                self._control.stop(f"{host} answers {outcome.reason}")
                return again
            case Fault.SENT_AWAY:
                self._hosts.give_up(origin, outcome.reason)
            case Fault.TRANSIENT:
                self._hosts.failed(origin, attempt.lease.url)
            case Fault.EXHAUSTED | Fault.UNREACHABLE:
                self._hosts.failed(origin, attempt.lease.url)
                if await self._outages.was_outage(origin, unreachable=outcome.fault is Fault.UNREACHABLE):
                    return again
        return outcome


def _validator(exchange: Exchange, name: str) -> str | None:
    value = exchange.header(name)
    return value if value and value.isascii() and value.isprintable() else None
