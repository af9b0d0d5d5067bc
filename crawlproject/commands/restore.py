"""`scrapy restore`."""

import argparse

from crawlproject.analysis.command import AnalysisCommand, say
lazy from crawlproject.analysis.restore import restore
lazy from crawlproject.analysis.stored import StoredCrawl


class Command(AnalysisCommand):
    warns_if_unfinished = False

    def short_desc(self) -> str:
        return "Put a mirror and its database back as they were before the last update"

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        say(*restore(crawl))
        return 0
