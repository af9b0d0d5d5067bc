"""The commands that read a stored crawl, beside the crawl that they read."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.crawler import CRAWLPROJECT
from benchmarks.measure import measure, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import generated, nginx
from benchmarks.servers.pages import Web
from benchmarks.sites import JDK
from benchmarks.tools import OURS

PAGES = 100_000
START_UP = "version"
WHY = "why"
OTHERS = (
    "report",
    "verify",
    "verify --broken-links",
    "export pages.csv",
    "export links.csv",
    "export a.graphml",
)
FOUND_FAULTS = 1  # an exit status; real sites have broken links


@scenario()
def commands(bench: Bench) -> Iterator[Table]:
    """`why`, `report`, `verify` and `export` on the JDK docs and on 100,000 generated pages."""
    for site in bench.sites(JDK):
        with bench.folder() as folder, nginx.serve(site, folder) as server:
            yield _table(bench, site.title, server.url, folder)
    with bench.folder() as folder, generated.serve(Web(PAGES)) as site_of_pages:
        yield _table(bench, f"{PAGES:,} generated pages", site_of_pages.url, folder)


def _table(bench: Bench, title: str, url: str, folder: Path) -> Table:
    crawl = OURS.mirror(url, folder)
    some_page = max(name for name in crawl.files if name.endswith(".html"))
    words = {it: it.split() for it in (START_UP, WHY, *OTHERS)} | {WHY: [WHY, f"copy/{some_page}"]}
    turns = bench.take_turns(
        list(words),
        lambda name, _: measure(
            [*CRAWLPROJECT, *words[name]], folder, ok=(0, FOUND_FAULTS) if "--broken-links" in name else (0,)
        ),
    )
    runs = {"crawl mirror": crawl} | {name: median(each) for name, each in turns.items()}
    rows: list[Row] = [{"Command": name, **run.cells()} for name, run in runs.items()]
    slowest = max(runs[name].seconds for name in OTHERS)
    targets = [
        Target.at_most(1.5, "`why` as a multiple of start-up", runs[WHY].seconds / runs[START_UP].seconds),
        Target.at_most(1, "The slowest command as a multiple of the crawl", slowest / crawl.seconds),
    ]
    return Table(title, rows, targets)
