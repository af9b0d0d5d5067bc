"""The spiders that users run."""

from crawlproject.engine.options import Preset
from crawlproject.spiders.base import SiteSpider


class MirrorSpider(SiteSpider):
    """A copy of a site that works from disk."""

    name = "mirror"
    preset = Preset(scope="host", depth_limit=0, mirror=True)


class LevelsSpider(SiteSpider):
    """A site's links, grouped by click depth."""

    name = "levels"
    preset = Preset(results="results.txt", lists_only=True)


class GraphSpider(SiteSpider):
    """A site's link graph, crawled by keyword priority."""

    name = "graph"
    preset = Preset(order="best", web_budget=10_000, shows_graph=True)


class LinkCheckSpider(SiteSpider):
    """Whether a site's links, assets and anchors hold."""

    name = "linkcheck"
    preset = Preset(scope="host", depth_limit=0, external="check", check_links=True)
