"""`scrapy serve`"""

import argparse

from crawlproject.analysis.command import AnalysisCommand
from crawlproject.errors import UserError
lazy from crawlproject.analysis.serve.server import serve
lazy from crawlproject.analysis.stored import StoredCrawl

_PORTS = range(65_536)


class Command(AnalysisCommand):
    def short_desc(self) -> str:
        return "Serve a mirror on this machine under its original URLs"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "-p", "--port", type=int, help="the port on 127.0.0.1 (default: 8000, or else a free one)"
        )

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        if opts.port is not None and opts.port not in _PORTS:
            raise UserError(f"--port must be from 0 to {_PORTS[-1]}, not {opts.port}")
        serve(crawl, opts.port)
        return 0
