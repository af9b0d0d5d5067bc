"""A stored crawl as a file, in the format that the file's name asks for."""

import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import TextIO

from crawlproject.analysis.export_graphml import write_graphml
from crawlproject.analysis.export_tables import TABLES
from crawlproject.analysis.output import STANDARD_OUTPUT, result_file, standard_output
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.table_formats import WRITERS
from crawlproject.errors import UserError

# The first match wins, as in broken-links.csv.
_TABLE_NAMES = {"broken": "broken", "links": "links|edges"}


def _graphml(crawl: StoredCrawl, path: Path) -> str:
    with result_file(crawl, path) as file:
        return write_graphml(file, crawl.db)


def _packed(writer: str) -> Callable[[StoredCrawl, Path], str]:
    """`writer` names a function of `analysis.packing`, which is imported only when it is used."""

    def write(crawl: StoredCrawl, path: Path) -> str:
        with result_file(crawl, path) as file:
            written: str = resolve_name(f"crawlproject.analysis.packing.{writer}")(crawl, file.buffer)
            return written

    return write


# The formats that hold a whole crawl, by the ending of the name. Each returns what it wrote, in words.
FORMATS: dict[str, Callable[[StoredCrawl, Path], str]] = {
    ".graphml": _graphml,
    ".md": _packed("markdown.export:write_markdown"),
    ".wacz": _packed("wacz:write_wacz"),
    ".zip": _packed("zip:write_zip"),
}


def export(crawl: StoredCrawl, target: str, table: str | None) -> str:
    """`table` is a key of `TABLES`, or None to go by the name. Returns what was written, in words."""
    if target.partition(":")[0] == STANDARD_OUTPUT:
        ending = "." + (target.partition(":")[2].lower() or "csv")
        if ending not in WRITERS:
            raise UserError(f"cannot write {target}; give one of -:{', -:'.join(it[1:] for it in WRITERS)}")
        with standard_output() as file:
            return _write_table(crawl, file, ending, table or "pages")
    path = Path(target).expanduser()
    endings = [*WRITERS, *FORMATS]
    ending = next((it for it in endings if path.name.lower().endswith(it)), "")
    if ending in WRITERS:
        with result_file(crawl, path) as file:
            return _write_table(crawl, file, ending, table or _table_named(path))
    if not ending:
        raise UserError(f"cannot tell the format of {path}; end its name in {', '.join(endings)}")
    if table:
        raise UserError(f"a {ending} file holds the whole crawl; leave out --{table}")
    return FORMATS[ending](crawl, path)


def _table_named(path: Path) -> str:
    for table, words in _TABLE_NAMES.items():
        if re.search(f"(?<![a-z])(?:{words})(?![a-z])", path.stem, re.IGNORECASE):
            return table
    return "pages"


def _write_table(crawl: StoredCrawl, file: TextIO, ending: str, name: str) -> str:
    table = TABLES[name](crawl)
    WRITERS[ending](file, table.columns, table.rows)
    return table.summary
