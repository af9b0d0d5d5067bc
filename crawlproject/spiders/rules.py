"""Applies a spider's rules to a page."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from scrapy import Request
from scrapy.http import Response
from scrapy.link import Link
from scrapy.spiders import Rule

from crawlproject.engine.attempt import Attempt
from crawlproject.policy import urls


def follow_links(
    rules: Sequence[Rule],
    own: Rule | None,
    response: Response,
    query: urls.QueryPolicy,
    is_known: Callable[[str], bool],
    build_request: Callable[[int, Link], Request],
) -> Iterator[Request]:
    """As in `CrawlSpider`, the first rule to take a link has it. Only a new URL costs a request."""
    attempt: Attempt = response.meta["attempt"]
    parsed, followed = attempt.parsed.links, attempt.followed
    taken: set[str] = set()
    for index, rule in enumerate(rules):
        if rule.from_rules is not None and (own and own.name) not in rule.from_rules:
            continue
        links = rule.link_extractor.extract_links(cast("Any", response))
        for link in cast("Any", rule.process_links)(links):
            url = link.url if link.url in parsed else frontier_url(link.url, response.url, query)
            if url is None or url in taken:
                continue
            taken.add(url)
            if is_known(url):
                followed[url] = index
            elif request := cast("Any", rule.process_request)(build_request(index, link), response):
                request.meta["link_of"] = attempt, index
                yield request


def frontier_url(url: str, base: str, query: urls.QueryPolicy) -> str | None:
    absolute = urls.resolve(url, base)
    return query.clean(absolute) if absolute else None


def describe_rules(rules: Sequence[Rule]) -> str:
    """Changes when the rules do, since the frontier remembers a rule by its place."""
    parts = ("allow_res", "deny_res", "restrict_xpaths", "restrict_text")
    return repr(
        [
            (
                rule.follow,
                getattr(rule.callback, "__name__", None),
                [getattr(rule.link_extractor, it, None) for it in parts],
            )
            for rule in rules
        ]
    )
