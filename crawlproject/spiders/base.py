"""The one spider. `mirror`, `levels` and `graph` differ from it in defaults only."""

import sys
import time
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

from crawlproject.console import Console
from crawlproject.engine import requests, summary
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.control import describe
from crawlproject.engine.crawl import Crawl
from crawlproject.engine.options import Options, Preset, read_options
from crawlproject.engine.plan import plan
from crawlproject.engine.signals import crawl_opened
from crawlproject.errors import UserError
from crawlproject.extractor import PageLinks
from crawlproject.fetch import sample
from crawlproject.fetch.content import Content
from crawlproject.fetch.exchange import BodyPolicy, Exchange
from crawlproject.fetch.guard import is_private_host
from crawlproject.items import Page
from crawlproject.outputs.mirror.journal import scratch_of
from crawlproject.parse.jobs import Context
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Role, State
from crawlproject.spiders.defaults import apply_defaults
from crawlproject.spiders.dry_run import dry_run
from crawlproject.spiders.rules import describe_rules, follow_links, take_link
from crawlproject.store import graph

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
        domains = getattr(spider, "allowed_domains", None) or ()
        if isinstance(domains, str):
            raise UserError("allowed_domains must be a list of names")
        starts = [spider.start_urls] if isinstance(spider.start_urls, str) else spider.start_urls
        spider.options = read_options(spider.name, cls.preset, spider._arguments, settings, domains, starts)
        if not settings.frozen:
            if spider.options.max_rate:
                settings.set("DOWNLOAD_MAX_RATE", spider.options.max_rate, priority="cmdline")
            # Scrapy logs the settings that were changed.
            settings.set("HTTPAUTH_PASS", "", priority=settings.getpriority("HTTPAUTH_PASS") or 0)
        feeds_stdout = any(str(uri).startswith("stdout:") for uri in settings.getdict("FEEDS"))
        out = sys.stderr if feeds_stdout else sys.stdout
        spider.console = Console(out, hide_links=cls.preset.lists_only, quiet=cls.preset.check_links)
        return spider

    @cached_property
    def may_go_private(self) -> bool:
        """One private start in a list must not open the network to the public sites beside it."""
        if self.options.allow_private:
            return True
        hosts = dict.fromkeys(map(urls.host_of, self.options.starts))
        return urls.host_of(sample.START) not in hosts and all(map(is_private_host, hosts))

    @property
    def spool(self) -> str | None:
        return scratch_of(self.options.output) if self.options.output else None

    @cached_property
    def needs_bodies(self) -> bool:
        """A user's own rules and callbacks must see each whole response, on an update too."""
        return (
            self.rules is not SiteSpider.rules or type(self).parse_start_url is not SiteSpider.parse_start_url
        )

    @cached_property
    def shows_requests(self) -> bool:
        """Whether any of the user's code sees the requests for a page's links."""
        return self.needs_bodies or bool(self.settings["SPIDER_MIDDLEWARES"])

    @property
    def parse_context(self) -> Context:
        return self.crawl.pool.context if self.crawl else Context(self.options.config())

    async def start(self) -> AsyncIterator[Any]:
        options = self.options
        if options.start_note:
            self.console.say(
                f"No start was given, so this crawls {options.start_note}; choose one with -a start=URL"
            )
        try:
            self.crawl = Crawl(self.crawler, options, self.console, self._describe_rules())
        except Exception as error:
            self.console.error(describe(error, options))
            self.exit_status = 1
            raise CloseSpider("failed", error=True) from error
        self.console.say(plan(self.crawl.options))
        with self.crawl.control.guarded():
            for _, result in self.crawler.signals.send_catch_log(
                crawl_opened, crawl=self.crawl, dont_log=Exception
            ):
                if isinstance(result, Failure):
                    result.raiseException()
        self.crawl.control.wake()
        return
        yield

    def request_for(self, attempt: Attempt) -> Request:
        crawl, lease = self.crawl, attempt.lease
        assert crawl
        if lease.check_only:
            body_policy = BodyPolicy.NOTHING
        elif lease.roles & Role.SITEMAP:
            body_policy = BodyPolicy.MEMORY
        elif crawl.tree:
            body_policy = BodyPolicy.FILES
        else:
            body_policy = BodyPolicy.MEMORY if self.needs_bodies else BodyPolicy.PAGES
        meta = crawl.requester.meta(lease.url, body_policy) | {
            "attempt": attempt,
            "purpose": crawl.processor.purpose(lease),
            "host_delay": crawl.hosts[lease.origin].throttle.delay,
            "may_be_returned": bool(crawl.requester.spare_requests),
            "depth": lease.depth or 0,
            "rule": lease.rule,
        }
        if self.needs_bodies and (rule := self._rule_of(attempt)):
            meta |= {"link_text": graph.link_text(crawl.db, lease.id), "rule_name": rule.name}
        headers = {} if self.needs_bodies else requests.conditions(lease.etag, lease.modified)
        if referrer := crawl.requester.referrer(lease.referrer, attempt.url):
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

    def parse(self, response: Response, **cb_kwargs: Any) -> Any:
        """What `scrapy parse` calls."""
        return self.parse_page(response, **cb_kwargs)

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
        if crawl and attempt:
            outputs = self._outputs(crawl, attempt, response, cb_kwargs)
        else:
            outputs = self._dry_outputs(response, cb_kwargs)
        async for output in outputs:
            yield output

    async def parse_failure(self, failure: Failure) -> AsyncIterator[Any]:
        crawl, attempt = self.crawl, cast("Any", failure).request.meta["attempt"]
        assert crawl
        assert failure.value
        if crawl.control.stopping:
            return
        with crawl.control.guarded():
            await crawl.processor.error(attempt, failure.value)
        if attempt.state in (None, State.QUEUED):
            crawl.record(attempt)
            return
        yield Page.of(attempt, self.options.query)
        if rule := self._rule_of(attempt):
            async for output in self._handle_failure(failure, cast("Any", rule.errback)):
                yield output

    async def closed(self, reason: str) -> None:
        crawl = self.crawl
        if crawl is None:
            return
        await crawl.close()
        self.console.end_progress(complete=crawl.complete)
        if crawl.site.start_answered:
            with crawl.control.guarded():
                for line in _summary(crawl):
                    self.console.say(line)
        crawl.release()
        problems, resumable = crawl.control.problems, crawl.site.start_answered and not crawl.complete
        resume = ". The same command resumes the crawl." if resumable else ""
        if not (problems or crawl.complete):
            if reason.startswith("closespider_"):
                self.console.say(f"Reached {reason.upper()}{resume}")
                return
            problems = [f"interrupted ({reason})"]
        if problems:
            self.exit_status = INTERRUPTED if reason == "shutdown" else 1
            self.crawler.stats.set_value("crawl/failed", True)
        for problem in problems:
            self.console.error(problem + resume)

    async def _outputs(
        self, crawl: Crawl, attempt: Attempt, response: Response, cb_kwargs: dict[str, Any]
    ) -> AsyncIterator[Any]:
        with crawl.control.guarded():
            exchange = crawl.requester.exchange_of(response)
            await crawl.processor.response(attempt, exchange, _parsed_on_cluster(response, exchange))
        if attempt.state in (None, State.QUEUED) or crawl.control.broken:
            crawl.record(attempt)
            return
        rule, content = self._rule_of(attempt), attempt.content
        if content and content.media_type in media.PAGES and (rule is None or rule.follow):
            if crawl is self.crawl and not self.shows_requests:
                attempt.followed = dict.fromkeys(content.parsed.links, 0)  # the one rule takes every link
            else:
                query, is_known = self.options.query, crawl.frontier.is_page
                for request in follow_links(self._rules, rule, response, query, is_known, self._link_request):
                    yield request
        yield Page.of(attempt, self.options.query)
        if self.needs_bodies and content and (rule or attempt.lease.roles & Role.START):
            callback = cast("Any", rule.callback if rule else self.parse_start_url)
            arguments = (rule.cb_kwargs if rule else {}) | cb_kwargs
            async for output in self.parse_with_rules(response, callback, arguments, follow=False):
                yield output

    async def _dry_outputs(self, response: Response, cb_kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        """For a response from outside the frontier. It gives only the links that a crawl would fetch."""
        async with dry_run(self.crawler, self.options, self._describe_rules(), response) as (crawl, attempt):
            response.meta["attempt"] = attempt
            if (rule := response.meta.get("rule")) is not None:
                attempt.lease = attempt.lease._replace(rule=rule)
            outputs = [it async for it in self._outputs(crawl, attempt, response, cb_kwargs)]
            links = [take_link(it, self.options.query) for it in outputs]
            crawl.record(attempt)
            entries = [crawl.frontier.find(url) if url else None for url in links]
        for output, entry in zip(outputs, entries, strict=True):
            if entry is None or entry.state == State.QUEUED:
                yield output

    def _describe_rules(self) -> str:
        return describe_rules(self._rules) if self.needs_bodies else ""

    def _rule_of(self, attempt: Attempt) -> Rule | None:
        index = attempt.lease.rule
        return self._rules[index] if index is not None and index < len(self._rules) else None

    def _link_request(self, rule: int, link: Link) -> Request:
        return Request(
            link.url, self.parse_page, meta={"verbatim_url": True, "rule": rule, "link_text": link.text}
        )


def _parsed_on_cluster(response: Response, exchange: Exchange) -> Content | None:
    """What a worker made of the response, unless a middleware has changed that since."""
    content: Content | None = response.meta.get("content")
    if content is None:
        return None
    sent: Exchange = response.meta["exchange"]
    is_same = (sent.url, sent.body, sent.content_type) == (exchange.url, exchange.body, exchange.content_type)
    return content if is_same else None


def _summary(crawl: Crawl) -> Iterator[str]:
    verb = "Stopped at" if not crawl.complete else "Updated:" if crawl.is_update else "Done:"
    seconds = time.monotonic() - crawl.began
    yield summary.headline(crawl.db, crawl.options, verb, crawl.recorder.unchanged, seconds)
    if crawl.complete:
        yield from summary.details(crawl.db, crawl.options, crawl.control.notes, is_update=crawl.is_update)
    else:
        yield from (note for note in crawl.control.notes if note.startswith("Open "))
