"""A crawl's pages, links or graph as a file, in the format that its name asks for."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from crawlproject.analysis import export_rows
from crawlproject.analysis.export_graphml import write_graphml
from crawlproject.analysis.output import result_file
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.outputs.cells import as_text

_NAMES_LINKS = re.compile(r"(?<![a-z])(?:links|edges)(?![a-z])", re.IGNORECASE)


def export(crawl: StoredCrawl, path: Path, table: str | None) -> str:
    """`table` is "pages", "links", or None to go by the file's name. Returns what was written, in words."""
    ending = path.suffix.lower()
    if ending not in (*_TABLE_WRITERS, ".graphml"):
        raise UserError(f"cannot tell the format of {path}; end its name in .csv, .jsonl or .graphml")
    if table and ending == ".graphml":
        raise UserError(f"a GraphML file holds both pages and links; leave out --{table}")
    with result_file(crawl, path) as file:
        return _write(crawl, file, ending, table or _table_named(path))


def _table_named(path: Path) -> str:
    return "links" if _NAMES_LINKS.search(path.stem) else "pages"


def _write(crawl: StoredCrawl, file: TextIO, ending: str, table: str) -> str:
    db = crawl.db
    pages = counted(db.value("SELECT count(*) FROM nodes"), "page")
    if ending == ".graphml":
        write_graphml(file, db)
    elif table == "links":
        _TABLE_WRITERS[ending](file, export_rows.LINK_COLUMNS, export_rows.links(db))
    else:
        _TABLE_WRITERS[ending](file, export_rows.PageRow._fields, export_rows.pages(db))
        return pages
    links = counted(db.value("SELECT count(*) FROM edges"), "link")
    return f"{pages} and {links}" if ending == ".graphml" else links


def _write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return str(value).lower() if isinstance(value, bool) else value


def _write_json_lines(file: TextIO, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


_TABLE_WRITERS = {".csv": _write_csv, ".jsonl": _write_json_lines, ".ndjson": _write_json_lines}
