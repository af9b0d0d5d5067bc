"""Whether a URL is fetched and, if not, why."""

from dataclasses import dataclass
from typing import NamedTuple

from crawlproject.policy import limits
from crawlproject.policy.kinds import Role, Skip, State
from crawlproject.policy.logout import is_logout_url
from crawlproject.policy.logout import says_logout as says_logout
from crawlproject.policy.media import is_document_url, is_image_url
from crawlproject.policy.scope import Scope
from crawlproject.policy.urls import origin_of, site_of


class Verdict(NamedTuple):
    state: State
    reason: str = ""
    node: bool = False  # part of the levels and the graph
    page: bool = False  # its links are followed
    budgeted: bool = False  # counts against max_pages if it turns out to be HTML
    check: bool = False  # only asked whether it is alive


@dataclass(frozen=True)
class Admission:
    scope: Scope
    depth_limit: int = 0  # 0 means none
    fetch_last_level: bool = True
    mirror: bool = False
    check_external: bool = False
    logged_in: bool = False
    max_redirects: int = limits.REDIRECTS
    max_url_length: int = limits.URL_LENGTH
    asset_origins: frozenset[str] = frozenset()  # those that have served an asset so far
    check_links: bool = False  # assets and <link> targets are requested, though there is no mirror

    def judge(self, url: str, roles: int, depth: int | None, hops: int) -> Verdict:
        """`depth` is None where no chain of links leads to the URL; `hops` counts redirects in a row."""
        if len(url) > self.max_url_length:
            return Verdict(State.FAILED, f"the URL is longer than {self.max_url_length:,} characters")
        if hops > self.max_redirects:
            return Verdict(State.FAILED, f"more than {self.max_redirects} redirects")
        if roles & Role.START:
            return Verdict(State.QUEUED, node=True, page=True, budgeted=True)
        if self.scope.denies(url):
            return Verdict(State.SKIPPED, Skip.DENIED)

        near = not self.depth_limit or (depth is not None and depth <= self.depth_limit)
        outside = self._outside(url)
        node = bool(roles & (Role.PAGE | Role.LINKED)) and not outside and (near or bool(roles & Role.LISTED))
        last = not self.fetch_last_level and depth == self.depth_limit and not roles & Role.LISTED
        page = node and bool(roles & Role.PAGE) and not last
        related = bool(roles & Role.RELATED) and self.mirror and not outside and not self.depth_limit
        document = self.mirror and bool(roles & Role.PAGE) and near and self._is_own_document(url)
        embedded = document or self._embedded(url, roles, near)

        if self.logged_in and (roles & Role.LOGOUT or is_logout_url(url)):
            if not (embedded and is_image_url(url)):
                return Verdict(State.SKIPPED, Skip.LOGOUT, node)
        if page or related or embedded or roles & Role.SITEMAP:
            if not roles & Role.SITEMAP and self.scope.types.rules_out(url, linked=page or related):
                return Verdict(State.SKIPPED, Skip.TYPE, node)
            # Files go ahead of pages, since a signed link to one soon expires.
            free = document or roles & Role.SITEMAP or (embedded and roles & Role.ASSET)
            return Verdict(State.QUEUED, "", node, page, (page or related) and not free)

        reason = self._refusal(roles, outside, node, last)
        if self.check_links and not roles & Role.LINKED and roles & (Role.ASSET | Role.RELATED | Role.NAMED):
            if site_of(url) == self.scope.site:
                return Verdict(State.QUEUED, reason, check=True)
            reason = Skip.OFFSITE_ASSET if roles & Role.ASSET else Skip.SCOPE
        if self.check_external and reason in (Skip.SCOPE, Skip.OFFSITE_ASSET):
            return Verdict(State.QUEUED, reason, check=True)
        return Verdict(State.SKIPPED, reason, node)

    def _outside(self, url: str) -> Skip | None:
        if not self.scope.covers_page(url):
            return Skip.SCOPE
        return None if self.scope.allows(url) else Skip.NOT_ALLOWED

    def _is_own_document(self, url: str) -> bool:
        return is_document_url(url) and (
            origin_of(url) in self.asset_origins or self.scope.covers_document(url)
        )

    def _embedded(self, url: str, roles: int, near: bool) -> bool:
        if not self.mirror:
            return self.check_links and bool(roles & Role.ASSET) and site_of(url) == self.scope.site
        if roles == Role.GUESS and is_document_url(url):
            # A script that holds a page's text also holds its links to other people's papers.
            return self._is_own_document(url)
        wanted = roles & (Role.ASSET | Role.GUESS) or (roles & Role.PAGE and near and is_image_url(url))
        return bool(wanted) and self.scope.covers_asset(url)

    def _refusal(self, roles: int, outside: Skip | None, node: bool, last: bool) -> Skip:
        if node:
            return Skip.LAST_LEVEL if last else Skip.TRAP
        if roles & Role.ASSET and self.mirror:
            return Skip.OFFSITE_ASSET
        if roles & (Role.PAGE | Role.LINKED):
            return outside or Skip.TOO_DEEP
        return Skip.ASSET if roles & Role.ASSET else Skip.UNFOLLOWED
