"""`scrapy verify`"""

import argparse

from crawlproject.analysis.command import AnalysisCommand
from crawlproject.errors import UserError
lazy from crawlproject.analysis.stored import StoredCrawl
lazy from crawlproject.analysis.verify.ignoring import IgnoreList
lazy from crawlproject.analysis.verify.opening import verify_in_browser
lazy from crawlproject.analysis.verify.verdict import verify_mirror, verify_site


class Command(AnalysisCommand):
    def short_desc(self) -> str:
        return "Check offline that a mirror is whole, or that the site's links hold"

    def long_desc(self) -> str:
        return (
            "Check offline that every saved file is there and unchanged, and that every local link leads"
            " to a file. The exit status is 1 if not, and the same crawl again repairs the copy."
        )

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "--broken-links",
            action="store_true",
            help="also fail on the site's own broken links and missing #anchors",
        )
        parser.add_argument(
            "--browser",
            action="store_true",
            help="also open some pages of each kind from disk, and fail on a blank page or a load that fails",
        )
        add_verdict_options(parser)

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        if opts.browser and opts.json:
            raise UserError("--browser has no JSON output; run it apart from --json")
        status = self._check(crawl, opts)
        if opts.browser:
            assert self.settings
            status |= not verify_in_browser(crawl, self.settings["BROWSER_PATH"])
        return status

    def _check(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        if opts.broken_links or opts.json:
            ignored = IgnoreList(opts.ignore, opts.ignore_file)
            return 0 if verify_site(crawl, ignored, in_full=opts.all, as_json=opts.json) else 1
        if opts.ignore or opts.ignore_file:
            raise UserError("an ignore list needs --broken-links")
        return 0 if verify_mirror(crawl, in_full=opts.all) else 1


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="PATTERN",
        help="a broken URL to accept, or a regular expression for some (may be repeated)",
    )
    parser.add_argument(
        "--ignore-file", action="append", default=[], metavar="FILE", help="the same, one a line"
    )
    parser.add_argument(
        "--json", action="store_true", help="write the broken links as JSON, and all else to stderr"
    )
    parser.add_argument("--all", action="store_true", help="cut no list short")
