"""`scrapy diff`."""

import argparse

from crawlproject.analysis.command import AnalysisCommand
lazy from crawlproject.analysis import diff
lazy from crawlproject.analysis.diff import names_a_crawl
lazy from crawlproject.analysis.stored import StoredCrawl


class Command(AnalysisCommand):
    def syntax(self) -> str:
        return "[options] [URL] [CRAWL]"

    def short_desc(self) -> str:
        return "Tell what the last update changed, or how it changed one page's text"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "url", nargs="?", metavar="URL", help="a URL, a path on the site, or a file of the mirror"
        )
        parser.add_argument(
            "--all", action="store_true", help="list every change, not only the first of each kind"
        )
        parser.add_argument("--json", action="store_true", help="write every change as one JSON object")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if opts.url is None and args and not args[0].startswith("-"):
            opts.url, *args = args
        if opts.url and opts.crawl is None and not args and names_a_crawl(opts.url):
            opts.url, opts.crawl = None, opts.url
        super().run(args, opts)

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        if opts.url is None:
            diff.show_update(crawl, as_json=opts.json, every=opts.all)
        else:
            diff.show_page(crawl, opts.url, as_json=opts.json)
        return 0
