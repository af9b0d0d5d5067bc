"""The tables that a crawl can be exported as, and their file formats."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO, TypeAlias

from crawlproject.analysis.broken import FaultRow, fault_rows
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.outputs.cells import as_text
from crawlproject.store.queries import pages

Rows: TypeAlias = Iterable[Sequence[object]]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Rows
    summary: str


def _pages(crawl: StoredCrawl) -> Table:
    db = crawl.db
    return Table(pages.PageRow._fields, pages.page_rows(db), counted(pages.count_pages(db), "page"))


def _links(crawl: StoredCrawl) -> Table:
    db = crawl.db
    return Table(pages.LINK_COLUMNS, pages.link_rows(db), counted(pages.count_links(db), "link"))


def _broken(crawl: StoredCrawl) -> Table:
    from crawlproject.analysis.verify.verdict import caveats, check_site

    links = check_site(crawl)[0]
    rows = list(fault_rows(links.faults))
    notes = "; ".join(caveats(links))
    return Table(FaultRow._fields, rows, counted(len(rows), "row") + (f" ({notes})" if notes else ""))


def write_csv(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)


def write_json_lines(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    file.writelines(it + "\n" for it in _objects(columns, rows))


def write_json(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    file.write("[")
    file.writelines(f"{',' if at else ''}\n{it}" for at, it in enumerate(_objects(columns, rows)))
    file.write("\n]\n")


def _objects(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    return (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return str(value).lower() if isinstance(value, bool) else value


TABLES: dict[str, Callable[[StoredCrawl], Table]] = {"pages": _pages, "links": _links, "broken": _broken}
WRITERS = {".csv": write_csv, ".json": write_json, ".jsonl": write_json_lines, ".ndjson": write_json_lines}
