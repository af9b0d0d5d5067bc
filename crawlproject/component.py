"""What our Scrapy components have in common."""

from typing import Self

from scrapy.crawler import Crawler

from crawlproject.engine.attempt import Attempt
from crawlproject.items import Page
from crawlproject.spiders.base import SiteSpider


class Component:
    """A middleware or pipeline of our spider."""

    def __init__(self, spider: SiteSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, SiteSpider)
        return cls(crawler.spider)


def attempt_of(item: object, spider: SiteSpider) -> Attempt | None:
    """The attempt that a `Page` tells of, until it is recorded."""
    if isinstance(item, Page) and item.id is not None and spider.crawl:
        return spider.crawl.dispatcher.open.get(item.id)
    return None
