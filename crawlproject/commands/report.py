"""`scrapy report`"""

import argparse
from pathlib import Path

from crawlproject.analysis.command import AnalysisCommand, say
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.program import command
lazy from crawlproject.analysis.output import result_file
lazy from crawlproject.analysis.report.document import render
lazy from crawlproject.analysis.report.figures import gather
lazy from crawlproject.analysis.stored import StoredCrawl


class Command(AnalysisCommand):
    def short_desc(self) -> str:
        return "Write a crawl's report: broken links, pages and a picture of the link graph"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "-o",
            "--output",
            default="report.html",
            metavar="FILE",
            help="the HTML file, which opens offline (default: %(default)s)",
        )

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        path = Path(opts.output).expanduser()
        # A name without an ending may be a folder, which has an error of its own.
        if opts.output == "-" or path.suffix.lower() not in (".html", ".htm", ""):
            raise UserError(
                f"cannot write {opts.output}: the report is a web page, so end its name in .html;"
                f" for data, use {command('export pages.json')} or {command('export broken.csv')}"
            )
        with result_file(crawl, path) as file:
            figures = gather(crawl)
            file.writelines(render(crawl.home, figures))
        pages, broken = counted(figures["pageCount"], "page"), counted(figures["brokenCount"], "broken URL")
        unchecked = sum(it.total for it in figures["unchecked"])
        caveat = f", {unchecked:,} not checked" if unchecked else ""
        say(f"Wrote {opts.output}: {pages}, {broken}{caveat}.")
        return 0
