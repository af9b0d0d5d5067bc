"""`scrapy export`."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from scrapy.exceptions import UsageError

from crawlproject.analysis.command import AnalysisCommand, say
from crawlproject.errors import UserError
lazy from crawlproject.analysis.export import export
lazy from crawlproject.analysis.packing.markdown.export import write_markdown_folder
lazy from crawlproject.analysis.stored import StoredCrawl
lazy from crawlproject.outputs.neo4j.address import EXAMPLE, read_address
lazy from crawlproject.outputs.neo4j.server import Server
lazy from crawlproject.outputs.neo4j.writer import GraphWriter

_FILE_HELP = (
    "its ending names the format: .csv, .json or .jsonl for a table, .graphml for the graph,"
    " .md for the pages as Markdown, .zip for the mirror, .wacz for the crawl's WARC."
    " - writes CSV to the standard output, and -:json or -:jsonl those formats"
)


class Command(AnalysisCommand):
    def syntax(self) -> str:
        return "[options] (FILE | --markdown DIR | --neo4j) [CRAWL]"

    def short_desc(self) -> str:
        return "Write a crawl as a table, a graph, Markdown, a zip or a WACZ, or to Neo4j"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("file", nargs="?", metavar="FILE", help=_FILE_HELP)
        choice = parser.add_mutually_exclusive_group()
        for table, text in (
            ("pages", "a row for each page (the default, unless FILE has 'links' or 'broken' in its name)"),
            ("links", "a row for each link"),
            ("broken", "a row for each broken link, asset and anchor on each page"),
        ):
            choice.add_argument(f"--{table}", dest="table", action="store_const", const=table, help=text)
        choice.add_argument("--markdown", metavar="DIR", help="write a Markdown file for each page")
        choice.add_argument("--neo4j", action="store_true", help="load the graph into the Neo4j at NEO4J_URI")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if opts.neo4j or opts.markdown:
            # There is no FILE, so what argparse took for it names the crawl.
            args = args if opts.crawl is None else [opts.crawl, *args]
            opts.crawl = opts.file
        elif opts.file is None:
            raise UsageError("name a FILE, such as pages.csv, or give --markdown DIR or --neo4j")
        super().run(args, opts)

    def inspect(self, crawl: StoredCrawl, opts: argparse.Namespace) -> int:
        if opts.neo4j:
            self._load_neo4j(crawl)
        elif opts.markdown:
            say(f"Wrote {write_markdown_folder(crawl, Path(opts.markdown).expanduser())} to {opts.markdown}")
        else:
            written = export(crawl, opts.file, opts.table)
            if opts.file.partition(":")[0] == "-":
                say(f"Wrote {written}", stream=sys.stderr)
            else:
                say(f"Wrote {written} to {opts.file}")
        return 0

    def _load_neo4j(self, crawl: StoredCrawl) -> None:
        assert self.settings is not None
        address = read_address(self.settings.get)
        if address is None:
            raise UserError(f"set NEO4J_URI, such as {EXAMPLE}, in the environment or with -s")
        with closing(Server(address)) as server:
            say(GraphWriter(server, crawl.db).write_all(finished=crawl.finished).told(address))
