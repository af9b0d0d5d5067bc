"""`scrapy fetch`, also with `--spider=mirror`."""

import argparse

from scrapy.commands import fetch

from crawlproject.single_url import start_at


class Command(fetch.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        start_at(self, args)
        super().run(args, opts)
