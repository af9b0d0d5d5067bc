"""What our Scrapy components have in common."""

from typing import Self

from scrapy.crawler import Crawler

from crawlproject.spiders.base import SiteSpider


class Component:
    """A middleware or pipeline of our spider."""

    def __init__(self, spider: SiteSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, SiteSpider)
        return cls(crawler.spider)
