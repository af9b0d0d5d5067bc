"""`scrapy restore`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from crawlproject.analysis.command import AnalysisCommand, say

if TYPE_CHECKING:
    from crawlproject.analysis.stored import StoredCrawl


class Command(AnalysisCommand):
    warns_if_unfinished = False

    def short_desc(self) -> str:
        return "Put a mirror and its database back as they were before the last update"

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        from crawlproject.analysis.restore import restore

        say(*restore(crawl))
        return 0
