"""`scrapy linkcheck`"""

import argparse
import sys
from contextlib import closing, redirect_stdout

from scrapy.exceptions import UsageError

from crawlproject import console
from crawlproject.commands import crawl
from crawlproject.commands.verify import add_verdict_options
from crawlproject.errors import UserError
lazy from crawlproject.analysis.stored import StoredCrawl
lazy from crawlproject.analysis.verify.ignoring import IgnoreList
lazy from crawlproject.analysis.verify.verdict import verify_site


class Command(crawl.Command):
    def syntax(self) -> str:
        return "[options] URL"

    def short_desc(self) -> str:
        return "Check a site's links, assets and anchors, and its links to other sites"

    def long_desc(self) -> str:
        return (
            "Crawl a site without saving it, and list its broken links, assets and #anchors with the pages"
            " to edit. Only pages and style sheets are downloaded. The exit status is 1 if any is broken."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        add_verdict_options(parser)
        super().add_options(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if unknown := [it for it in args if it.startswith("-")]:
            raise UsageError(f"unknown option {unknown[0]}")
        if len(args) + len(opts.spargs.keys() & {"start", "urls"}) != 1:
            raise UsageError("name one URL, or a list of them with -a urls=FILE")
        try:
            ignored = IgnoreList(opts.ignore, opts.ignore_file)
        except UserError as error:
            console.error(str(error))
            self.exitcode = 2
            return
        opts.spargs.update(("start", url) for url in args)
        with redirect_stdout(sys.stderr):
            super().run(["linkcheck"], opts)
        if self.exitcode == 0:
            with closing(StoredCrawl(str(self.spider.options.db))) as stored:
                is_sound = verify_site(stored, ignored, in_full=opts.all, as_json=opts.json)
            self.exitcode = 0 if is_sound else 1
