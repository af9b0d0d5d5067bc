"""What a page tells of traps: what it brings, and what the site says of it."""

import re
from collections.abc import Collection, Iterable
from itertools import islice

from crawlproject.parse.markup import Markup
from crawlproject.policy import novelty, shapes, urls
from crawlproject.policy.config import Config
from crawlproject.policy.traps import Evidence, is_named_file

_MOST_ELEMENTS = 500
_LONGEST_CELL = 16
_LONG_TEXT = 600
_NOFOLLOW = re.compile(r"\bnofollow\b", re.IGNORECASE)


def read_evidence(
    url: str,
    markup: Markup,
    text: str,
    links: Collection[str],
    scripts: Iterable[str],
    robots: str,
    canonical: str,
    config: Config,
) -> Evidence:
    """This takes the links out of the tree, so it comes last."""
    nofollow = _nofollow(url, markup, config) if "nofollow" in markup.source else frozenset()
    directives = set(re.split(r"[\s,]+", robots.replace(": ", ":")))
    canonical = canonical and config.query.clean(canonical)
    origin = urls.origin_of(url)
    return Evidence(
        _summary(url, markup, text, links, scripts, config),
        unlisted="none" in directives or {"noindex", "nofollow"} <= directives,
        canonical=canonical if canonical and _place(canonical) != _place(url) else "",
        nofollow=nofollow,
        renews_session=bool(shapes.without_tokens(url))
        and shapes.renew_session(url, (link for link in links if link.startswith(origin))),
    )


def _summary(
    url: str, markup: Markup, text: str, links: Collection[str], scripts: Iterable[str], config: Config
) -> novelty.Summary:
    # Most pages of a static site are like this, and taking them apart would add a quarter to their parse.
    if is_named_file(url) and len(text) > _LONG_TEXT and url + "?" not in " ".join(links):
        return novelty.summarize_whole(text)
    tree = markup.tree
    link_texts = [it.text for it in islice(tree.iter_elements("a"), _MOST_ELEMENTS)]
    images = [it.attr("src") or "" for it in islice(markup.named("img"), _MOST_ELEMENTS)]
    tree.remove("a[href], select")
    cells = [
        cell
        for it in islice(tree.iter_elements("td"), _MOST_ELEMENTS)
        if len(cell := it.text.strip()) <= _LONGEST_CELL
    ]
    content = novelty.Content("\n".join(tree.strings), cells, "\n".join(scripts), link_texts, images)
    return novelty.summarize(url, content, images_by_name=not config.mirror)


def _nofollow(url: str, markup: Markup, config: Config) -> frozenset[str]:
    marked: set[str] = set()
    plain: set[str] = set()
    for anchor in markup.tree.iter_elements("a"):
        if href := anchor.attr("href"):
            (marked if _NOFOLLOW.search(anchor.attr("rel") or "") else plain).add(href)
    base = (markup.base and urls.resolve(markup.base, url)) or url
    return frozenset(
        config.query.clean(link) for href in marked - plain if (link := urls.resolve(href, base))
    )


def _place(url: str) -> str:
    """A canonical link that differs only in scheme, host or ending is the page's own name for itself."""
    path, mark, query = urls.identity(url)[len(urls.origin_of(url)) :].partition("?")
    return path.removesuffix("/").removesuffix(".html") + mark + query
