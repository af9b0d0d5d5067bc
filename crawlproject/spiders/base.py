"""The one spider. `mirror`, `levels` and `graph` differ from it in defaults only."""

import sys
from collections.abc import AsyncIterator, Iterator
from functools import cached_property
from typing import Any, ClassVar, Self, cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.link import Link
from scrapy.settings import BaseSettings
from scrapy.spiders import CrawlSpider, Rule
from twisted.python.failure import Failure

from crawlproject import sample
from crawlproject.console import Console
from crawlproject.engine import requests
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.crawl import Crawl, crawl_opened, describe
from crawlproject.engine.options import Options, Preset, read_options
from crawlproject.engine.summary import summary
from crawlproject.extractor import PageLinks
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.fetch.guard import is_private_host
from crawlproject.items import Page
from crawlproject.outputs.mirror.journal import scratch_of
from crawlproject.parse.parser import Document, Parser
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Role, State
from crawlproject.spiders.defaults import apply_defaults
from crawlproject.spiders.rules import describe_rules, follow_links
from crawlproject.store.queue import Lease

INTERRUPTED = 130


class SiteSpider(CrawlSpider):
    preset: ClassVar[Preset] = Preset()
    rules = (Rule(PageLinks(), follow=True),)

    options: Options
    console: Console
    crawl: Crawl | None = None  # stays None where Scrapy replaces `start`, as `scrapy check` does
    exit_status = 0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Scrapy would make each argument an attribute, and `start` would hide the method.
        own = {name for name in kwargs if hasattr(type(self), name) and not hasattr(SiteSpider, name)}
        super().__init__(*args, **{name: kwargs.pop(name) for name in own})
        self._arguments = {name: str(value) for name, value in kwargs.items()}

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        apply_defaults(settings, cls.preset.depth_limit)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        settings = crawler.settings
        spider.options = read_options(spider.name, cls.preset, spider._arguments, settings)
        if not settings.frozen:
            # Scrapy logs the settings that were changed.
            settings.set("HTTPAUTH_PASS", "", priority=settings.getpriority("HTTPAUTH_PASS") or 0)
        feeds_stdout = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        spider.console = Console(sys.stderr if feeds_stdout else sys.stdout, hide_links=cls.preset.lists_only)
        return spider

    @cached_property
    def may_go_private(self) -> bool:
        start = self.options.start
        if self.settings.getbool("ALLOW_PRIVATE_ADDRESSES"):
            return True
        return not start.startswith(sample.START) and is_private_host(urls.host_of(start))

    @property
    def spool(self) -> str | None:
        return scratch_of(self.options.output) if self.options.output else None

    @cached_property
    def needs_bodies(self) -> bool:
        """A user's own rules and callbacks must see each whole answer, on an update too."""
        return (
            self.rules is not SiteSpider.rules or type(self).parse_start_url is not SiteSpider.parse_start_url
        )

    async def start(self) -> AsyncIterator[Any]:
        options = self.options
        if options.start_note:
            self.console.say(
                f"No start was given, so this crawls {options.start_note}; choose one with -a start=URL"
            )
        rules = describe_rules(self._rules) if self.needs_bodies else ""
        try:
            self.crawl = Crawl(self.crawler, options, options.config(), self.console, rules)
        except Exception as error:
            self.console.error(describe(error, options))
            self.exit_status = 1
            raise CloseSpider("failed", error=True) from error
        with self.crawl.guarded():
            self.crawler.signals.send_catch_log(crawl_opened, crawl=self.crawl)
        self.crawl.wake()
        return
        yield

    def request_for(self, attempt: Attempt) -> Request:
        crawl, lease = self.crawl, attempt.lease
        assert crawl
        if lease.check_only:
            body_policy = BodyPolicy.NOTHING
        elif lease.roles & Role.SITEMAP:
            body_policy = BodyPolicy.MEMORY
        else:
            body_policy = (
                BodyPolicy.FILES
                if crawl.tree
                else BodyPolicy.MEMORY
                if self.needs_bodies
                else BodyPolicy.PAGES
            )
        meta = crawl.asker.meta(lease.url, body_policy) | {
            "attempt": attempt,
            "depth": lease.depth or 0,
            "rule": lease.rule,
        }
        headers = {} if self.needs_bodies else requests.conditions(lease.etag, lease.modified)
        if referrer := requests.referrer_for(lease.referrer, attempt.url):
            headers["Referer"] = referrer
        common: dict[str, Any] = {
            "callback": self.parse_page,
            "errback": self.parse_failure,
            "dont_filter": True,
        }
        if changed := crawl.recorder.requests.get(lease.id):
            request: Request = changed.replace(url=attempt.url, meta=changed.meta | meta, **common)
            for name, value in headers.items():
                request.headers.setdefault(name, value)
            return request
        return Request(attempt.url, headers=headers, meta=meta, **common)

    async def parse_page(self, response: Response, **cb_kwargs: Any) -> AsyncIterator[Any]:
        """Gives a request for each link that is new, then the page's item.

        @url https://sample.example/
        @returns requests 5 5
        @returns items 1 1
        @scrapes url state status depth title links

        @url https://sample.example/guide/
        @returns requests 3 3
        @returns items 1 1

        @url https://sample.example/logo.svg
        @returns requests 0 0
        @returns items 1 1
        """
        crawl, attempt = self.crawl, response.meta.get("attempt")
        if crawl is None or attempt is None:
            attempt = response.meta["attempt"] = self._read_alone(response)
        else:
            with crawl.guarded():
                await crawl.classifier.answer(attempt, response)
            if attempt.state in (None, State.QUEUED):
                crawl.settle(attempt)
                return
        rule = self._rule_of(attempt)
        if attempt.parsed.links or (self.needs_bodies and attempt.state == State.DONE):
            for request in self._follow(response, attempt, rule):
                yield request
        yield Page.of(attempt)
        if self.needs_bodies and attempt.state == State.DONE and (rule or attempt.lease.roles & Role.START):
            callback = cast("Any", rule.callback if rule else self.parse_start_url)
            arguments = (rule.cb_kwargs if rule else {}) | cb_kwargs
            async for output in self.parse_with_rules(response, callback, arguments, follow=False):
                yield output

    async def parse_failure(self, failure: Failure) -> AsyncIterator[Any]:
        crawl, attempt = self.crawl, cast("Any", failure).request.meta["attempt"]
        assert crawl
        assert failure.value
        if crawl.stopping:
            return
        with crawl.guarded():
            await crawl.classifier.error(attempt, failure.value)
        if attempt.state in (None, State.QUEUED):
            crawl.settle(attempt)
            return
        yield Page.of(attempt)
        if rule := self._rule_of(attempt):
            async for output in self._handle_failure(failure, cast("Any", rule.errback)):
                yield output

    async def closed(self, reason: str) -> None:
        crawl = self.crawl
        if crawl is None:
            return
        await crawl.close()
        self.console.end_progress(complete=crawl.complete)
        if crawl.start_answered:
            with crawl.guarded():
                for line in summary(crawl):
                    self.console.say(line)
        crawl.release()
        if crawl.problems or not crawl.complete:
            self.exit_status = INTERRUPTED if reason == "shutdown" else 1
            self.crawler.stats.set_value("crawl/failed", True)
        resume = (
            ". The same command resumes the crawl." if crawl.start_answered and not crawl.complete else ""
        )
        for problem in crawl.problems or ([] if crawl.complete else [f"interrupted ({reason})"]):
            self.console.error(problem + resume)

    def _rule_of(self, attempt: Attempt) -> Rule | None:
        index = attempt.lease.rule
        return None if index is None else self._rules[index]

    def _follow(self, response: Response, attempt: Attempt, own: Rule | None) -> Iterator[Request]:
        if attempt.media_type in media.PAGES and (own is None or own.follow):
            is_known = self.crawl.frontier.is_page if self.crawl else lambda _: False
            yield from follow_links(
                self._rules, own, response, self.options.query, is_known, self._link_request
            )

    def _link_request(self, rule: int, link: Link) -> Request:
        return Request(
            link.url, self.parse_page, meta={"verbatim_url": True, "rule": rule, "link_text": link.text}
        )

    def _read_alone(self, response: Response) -> Attempt:
        """For a response that did not come from the frontier: a contract's, or a test's."""
        url = self.options.query.clean(urls.typed_url(response.url))
        attempt = Attempt(
            Lease(0, url, urls.origin_of(url), depth=0), state=State.DONE, status=response.status
        )
        content_type = requests.header(response, "Content-Type")
        attempt.media_type = media.media_type(content_type, url, response.body[:512])
        if attempt.media_type in media.PAGES:
            document = Document(url, response.body, content_type, attempt.media_type)
            attempt.parsed = Parser(self.options.config()).parse(document, {})
        return attempt
