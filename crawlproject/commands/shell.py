"""`scrapy shell`, also with `--spider=mirror`."""

import argparse

from scrapy.commands import shell
from scrapy.crawler import Crawler
from scrapy.utils.url import guess_scheme

from crawlproject.single_url import start_at


class Command(shell.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        start_at(self, [guess_scheme(it) for it in args])
        super().run(args, opts)

    def _init_without_reactor(self, crawler: Crawler) -> None:
        # Our components are made from the spider, which Scrapy's shell would make after them.
        crawler.spider = crawler._create_spider()
        super()._init_without_reactor(crawler)
