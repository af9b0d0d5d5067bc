"""Answers a page's requests under the crawl's rules, from what the crawl already has where it can."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from crawlproject.engine.hosts import Hosts
from crawlproject.engine.rendering.downloads import POLL_SECONDS, Downloads
from crawlproject.engine.requests import conditions
from crawlproject.engine.robots import Robots
from crawlproject.engine.site import Site
from crawlproject.fetch.browser.messages import BrowserRequest, RefusedError, Resource
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import Exchange
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.policy import limits, urls
from crawlproject.policy.admission import Admission, Verdict
from crawlproject.policy.kinds import Role, Skip, State
from crawlproject.store import renderings
from crawlproject.store.database import Database
from crawlproject.store.frontier import Entry, Frontier


def judge_resource(admission: Admission, url: str) -> Verdict:
    """Whether a mirror would fetch this URL as an asset."""
    return replace(admission, mirror=True, check_external=False).judge(url, Role.ASSET, None, 0)


class Resources:
    def __init__(
        self,
        site: Site,
        db: Database,
        frontier: Frontier,
        hosts: Hosts,
        tree: Tree | None,
        downloads: Downloads,
        robots_of: Callable[[str], Awaitable[Robots | None]],
        commit: Callable[[], object],
    ) -> None:
        self._site, self._db, self._frontier, self._hosts, self._tree = site, db, frontier, hosts, tree
        self._downloads, self._robots_of, self._commit = downloads, robots_of, commit
        # By id, the pages that wait for the browser. They stay leased meanwhile, and may ask for each other.
        self.waiting_pages: dict[int, Resource] = {}

    async def get(self, page: str, request: BrowserRequest, *, anew: bool = False) -> Resource:
        """Raises RefusedError."""
        visited = {request.url} if anew else set()
        for _ in range(limits.REDIRECTS + 1):
            if not request.is_data:
                request = request._replace(url=self._site.config.query.clean(request.url))
            await self._check(page, request.url)
            # A redirect back to the same URL has set a cookie, so that one is sent anew.
            found = await self._get_one(request, reuse=request.method == "GET" and request.url not in visited)
            if isinstance(found, Resource):
                # The user chose the start's site, so its pages may read whatever the crawl may fetch.
                is_trusted = self._site.is_home(page) or not request.is_data
                return found._replace(allow_origin=urls.origin_of(page)) if is_trusted else found
            visited.add(request.url)
            # As in a browser, a script's own credentials do not follow a redirect to another origin.
            if urls.origin_of(found) != urls.origin_of(request.url):
                request.headers.pop("authorization", None)
            request = request._replace(url=found)
        raise RefusedError(f"more than {limits.REDIRECTS} redirects")

    def delay_of(self, origin: str) -> float:
        return self._hosts[origin].throttle.delay

    async def _check(self, page: str, url: str) -> None:
        admission, origin = self._frontier.admission, urls.origin_of(url)
        verdict = judge_resource(admission, url)
        # A page may need a type of file that the mirror does not keep.
        if verdict.state != State.QUEUED and verdict.reason != Skip.TYPE:
            raise RefusedError(verdict.reason)
        if admission.logged_in and self._site.is_home(url) and not self._site.is_home(page):
            raise RefusedError("a page of another site must not use the login")
        robots = await self._robots_of(origin)
        if cause := self._hosts[origin].down or (robots and robots.failure):
            raise RefusedError(cause)
        if robots and not robots.allows(url):
            raise RefusedError("robots.txt forbids it")

    async def _get_one(self, request: BrowserRequest, *, reuse: bool) -> Resource | str:
        """The resource, or where it redirects to."""
        url = request.url
        while True:
            exchange = await self._downloads.kept(url) if reuse else None
            entry = self._entry(url)
            if exchange is None and reuse and entry:
                if entry.id in self.waiting_pages:
                    return self.waiting_pages[entry.id]
                if entry.state == State.LEASED:
                    await asyncio.sleep(POLL_SECONDS)
                    continue
                if known := self._outcome_of(entry):
                    return known
            saved = (
                self._saved(entry) if entry and reuse and (not exchange or exchange.status == 304) else None
            )
            if exchange is None or (exchange.status == 304 and not saved):
                exchange = await self._fetch(request, entry if saved else None, reuse=reuse and not exchange)
            if exchange:
                return saved if saved and exchange.status == 304 else _resource_of(exchange)

    async def _fetch(self, request: BrowserRequest, saved: Entry | None, *, reuse: bool) -> Exchange | None:
        """None if the frontier or another page has come to it first."""
        before = self._entry(request.url)

        def is_needed() -> bool:
            entry = self._entry(request.url)
            is_taken = entry and entry.state != State.QUEUED and entry.state != (before and before.state)
            return not (reuse and (is_taken or self._downloads.has(request.url)))

        if saved:
            validators = conditions(*renderings.validators(self._db, saved.id))
            request = request._replace(headers=request.headers | validators)
        try:
            return await self._downloads.fetch(request, is_needed)
        except FetchError as error:
            raise RefusedError(str(error)) from error

    def _entry(self, url: str) -> Entry | None:
        """The frontier knows a URL only without the parameters that the crawl ignores."""
        return self._frontier.find(url) if self._site.config.query.clean(url) == url else None

    def _outcome_of(self, entry: Entry) -> Resource | str | None:
        """What this run's own request for it gave, if that is still at hand."""
        if entry.state == State.DONE and self._tree:
            # Its file is in place once it is committed.
            return self._saved(entry) or (self._saved(entry) if self._commit() else None)
        status, location = renderings.last_response(self._db, entry.id)
        if entry.state == State.REDIRECT:
            return location
        is_final = entry.state == State.FAILED and status and not entry.discovery.roles & Role.PAGE
        return Resource(status) if is_final and status else None

    def _saved(self, entry: Entry) -> Resource | None:
        original = self._tree.original(entry.id) if self._tree else None
        return Resource(200, original[1], original[0]) if original else None


def _resource_of(exchange: Exchange) -> Resource | str:
    if exchange.location:
        return urls.bare(exchange.location)
    allowed = exchange.header("Access-Control-Allow-Origin")
    return Resource(
        exchange.status, exchange.content_type, exchange.body, allowed if allowed.isascii() else ""
    )
