"""Adds what the browser found to what reading found, and tells whether any of it was new."""

from collections.abc import Iterable, Mapping

from crawlproject.engine.rendering.resources import judge_resource
from crawlproject.engine.site import Site
from crawlproject.fetch.browser.messages import Rendering
from crawlproject.parse.page import PageFacts
from crawlproject.parse.parser import ParseResult
from crawlproject.policy import urls
from crawlproject.policy.kinds import Kind, Role, State
from crawlproject.policy.signatures import without_query_tokens
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Lease

_RUN_OR_READ = ("script", "fetch", "xhr")
_BUILT_GROWTH = 1.5
_REMEMBERED_PASSAGES = 100_000


class Findings:
    def __init__(self, site: Site, frontier: Frontier) -> None:
        self._site, self._frontier = site, frontier
        self._found: set[str] = set()  # also those of pages that are not recorded yet
        self._passages: set[int] = set()  # that scripts have added
        self._shells: dict[bytes | None, bytes | None] = {}  # a content digest, before and after rendering

    def is_shell(self, static: PageFacts) -> bool:
        """Whether a rendered page had the very same markup, so that only scripts can tell the two apart."""
        return static.content_digest in self._shells

    def is_built(self, static: PageFacts, rendered: PageFacts) -> bool:
        """Whether the page's content is the work of its scripts."""
        earlier = self._shells.setdefault(static.content_digest, rendered.content_digest)
        return earlier != rendered.content_digest or rendered.text_length > _BUILT_GROWTH * static.text_length

    def is_own_content(self, static: PageFacts, added: Mapping[int, int]) -> bool:
        """Whether scripts gave a page much text that they gave no other, unlike a menu or a banner."""
        own = sum(length for checksum, length in added.items() if checksum not in self._passages)
        if len(self._passages) < _REMEMBERED_PASSAGES:
            self._passages.update(added)
        return own > (_BUILT_GROWTH - 1) * static.text_length

    def add_links(self, lease: Lease, parsed: ParseResult, rendered: ParseResult) -> bool:
        added = {url: link for url, link in rendered.links.items() if url not in parsed.links}
        parsed.links.update(added)
        depth = None if lease.depth is None else lease.depth + 1
        return self._any_new(it for it in added if self._is_nearer(it, depth))

    def add_files(self, parsed: ParseResult, rendered: ParseResult, rendering: Rendering) -> bool:
        """The markup that scripts made also names files that were not loaded, such as those of a srcset."""
        named = {url: "other" for kind, url in rendered.others if kind == Kind.ASSET}
        loaded = {self._site.config.query.clean(url): kind for url, kind in rendering.loaded.items()}
        read = {url for _, url in parsed.others}
        for url, kind in (named | loaded).items():
            if kind in _RUN_OR_READ or (Kind.ASSET, url) not in parsed.others:
                parsed.others[Kind.LOADED, url] = kind
        return self._any_new(
            self._likeness(it) for it in named | loaded if it not in read and self._is_unknown(it)
        )

    def _any_new(self, found: Iterable[str]) -> bool:
        count = len(self._found)
        self._found.update(found)
        return len(self._found) > count

    def _is_nearer(self, url: str, depth: int | None) -> bool:
        verdict = self._frontier.admission.judge(url, Role.PAGE | Role.LINKED, depth, 0)
        if not verdict.node and (verdict.state != State.QUEUED or verdict.check):
            return False
        entry = self._frontier.find(url)
        if entry is None or not entry.discovery.roles & Role.PAGE:
            return True
        return depth is not None and (entry.discovery.depth is None or entry.discovery.depth > depth)

    def _is_unknown(self, url: str) -> bool:
        entry = self._frontier.find(url)
        is_known = entry is not None and entry.state not in (State.UNREACHED, State.SKIPPED)
        return not is_known and judge_resource(self._frontier.admission, url).state == State.QUEUED

    def _likeness(self, url: str) -> str:
        """Counters and ads put something new into the query of every request, which is no find."""
        return without_query_tokens(url) if self._site.is_home(url) else urls.bare(url).partition("?")[0]
