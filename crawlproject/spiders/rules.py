"""Applies a spider's rules to a page."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from scrapy import Request
from scrapy.http import Response
from scrapy.link import Link
from scrapy.spiders.crawl import Rule, _identity_process_request

from crawlproject.engine.attempt import Attempt
from crawlproject.policy import urls

_PLAIN_META = {"verbatim_url", "rule", "link_text"}


def follow_links(
    rules: Sequence[Rule],
    own: Rule | None,
    response: Response,
    query: urls.QueryPolicy,
    is_known: Callable[[str], bool],
    build_request: Callable[[int, Link], Request],
) -> Iterator[Request]:
    """As in `CrawlSpider`, the first rule to take a link has it.

    A known URL costs no request, unless the rule would change it.
    """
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
            if rule.process_request is _identity_process_request and is_known(url):
                followed[url] = index
            elif request := cast("Any", rule.process_request)(build_request(index, link), response):
                request.meta["link_of"] = attempt, index
                yield request


def take_link(output: object, query: urls.QueryPolicy) -> str | None:
    """If this is a request for one of a page's links, note it as followed, and return its URL."""
    if not (isinstance(output, Request) and "link_of" in output.meta):
        return None
    attempt, rule = output.meta.pop("link_of")
    url = output.url if output.url in attempt.parsed.links else frontier_url(output.url, attempt.url, query)
    if url is None:
        return output.url
    attempt.followed[url] = rule
    if (
        output.headers
        or output.cookies
        or output.cb_kwargs
        or output.priority
        or output.meta.keys() - _PLAIN_META
    ):
        attempt.requests[url] = output
    return url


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
