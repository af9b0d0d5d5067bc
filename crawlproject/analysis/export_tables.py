"""The tables that a crawl can be exported as."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from crawlproject.analysis.broken import FaultRow, fault_rows
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.table_formats import Rows
from crawlproject.console import counted
from crawlproject.store import counts
from crawlproject.store.queries import pages
lazy from crawlproject.analysis.verify.verdict import caveats, check_site


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Rows
    summary: str


def _pages(crawl: StoredCrawl) -> Table:
    db = crawl.db
    return Table(pages.PageRow._fields, pages.page_rows(db), counted(counts.nodes(db), "page"))


def _links(crawl: StoredCrawl) -> Table:
    db = crawl.db
    return Table(pages.LINK_COLUMNS, pages.link_rows(db), counted(pages.count_links(db), "link"))


def _broken(crawl: StoredCrawl) -> Table:
    links = check_site(crawl)[0]
    rows = list(fault_rows(links.faults))
    notes = "; ".join(caveats(links))
    return Table(FaultRow._fields, rows, counted(len(rows), "row") + (f" ({notes})" if notes else ""))


TABLES: dict[str, Callable[[StoredCrawl], Table]] = {"pages": _pages, "links": _links, "broken": _broken}
