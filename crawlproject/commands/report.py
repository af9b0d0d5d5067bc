"""`scrapy report`"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from crawlproject.analysis.command import AnalysisCommand, say
from crawlproject.console import counted

if TYPE_CHECKING:
    from crawlproject.analysis.stored import StoredCrawl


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
        from crawlproject.analysis.output import result_file
        from crawlproject.analysis.report.document import render
        from crawlproject.analysis.report.figures import gather

        with result_file(crawl, Path(opts.output).expanduser()) as file:
            figures = gather(crawl)
            file.writelines(render(crawl.home, figures))
        pages, broken = counted(len(figures["pages"]["url"]), "page"), len(figures["broken"])
        say(f"Wrote {opts.output}: {pages}, {counted(broken, 'broken URL')}.")
        return 0
