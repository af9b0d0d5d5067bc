"""`scrapy why`."""

import argparse

from crawlproject.analysis.command import AnalysisCommand, say
lazy from crawlproject.analysis import why, why_lookup
lazy from crawlproject.analysis.stored import StoredCrawl

_REFERRERS_SHOWN = 10


class Command(AnalysisCommand):
    def syntax(self) -> str:
        return "[options] URL [CRAWL]"

    def short_desc(self) -> str:
        return "Tell what became of a URL in a crawl, how it is reached and who links to it"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("url", metavar="URL", help="a URL, a path on the site, or a file of the mirror")
        parser.add_argument(
            "--all", action="store_true", help=f"list every referrer, not only the first {_REFERRERS_SHOWN}"
        )

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        url, url_id = why_lookup.look_up(crawl, opts.url)
        if url_id is None:
            say(*why.explain_unseen(crawl, url))
            return 1
        say(*why.explain(crawl, url_id, None if opts.all else _REFERRERS_SHOWN))
        return 0
