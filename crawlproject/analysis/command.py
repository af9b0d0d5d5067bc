"""What the commands that read a stored crawl share."""

import argparse
import sqlite3
import sys
from abc import abstractmethod
from contextlib import closing
from typing import TextIO

from scrapy.commands import ScrapyCommand

from crawlproject import console
from crawlproject.errors import UserError
from crawlproject.program import name_in_usage
lazy from crawlproject.analysis.stored import StoredCrawl

_BAD_INPUT = 2
_INTERRUPTED = 130


def say(*lines: str, stream: TextIO | None = None) -> None:
    """Lines for the standard output. A site's text in them cannot act on the terminal."""
    console.write(stream or sys.stdout, "".join(console.printable(line) + "\n" for line in lines))


class AnalysisCommand(ScrapyCommand):
    """A command that answers from a stored crawl, which its last, optional argument names."""

    requires_crawler_process = False
    warns_if_unfinished = True

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        """The command's own options, and the arguments that come before the crawl."""

    @abstractmethod
    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        """Do the work and return the exit status. A `UserError` becomes one line and status 2."""

    def syntax(self) -> str:
        return "[options] [CRAWL]"

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        name_in_usage(parser)
        self.add_arguments(parser)
        parser.add_argument(
            "crawl",
            nargs="?",
            metavar="CRAWL",
            help="a mirror folder or a crawl database (default: the last crawl made from this folder)",
        )
        super().add_options(parser)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        try:
            _refuse_left_over(args)
            with closing(StoredCrawl(opts.crawl)) as crawl:
                if self.warns_if_unfinished and not crawl.finished:
                    console.write(sys.stderr, "This crawl is unfinished: what follows is its state so far.\n")
                self.exitcode = self.inspect(crawl, opts)
        except UserError as error:
            self._refuse(str(error))
        except sqlite3.DatabaseError as error:
            self._refuse(f"cannot read the crawl database: {error}")
        except OSError as error:
            self._refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except KeyboardInterrupt:
            self.exitcode = _INTERRUPTED

    def _refuse(self, message: str) -> None:
        console.error(message)
        self.exitcode = _BAD_INPUT


def _refuse_left_over(words: list[str]) -> None:
    """Scrapy hands a command the words that its parser did not take."""
    if unknown := [it for it in words if it.startswith("-")]:
        raise UserError(f"unknown option {unknown[0]}; --help lists the options")
    if words:
        raise UserError(f"unexpected argument {words[0]}; name one mirror folder or crawl database")
