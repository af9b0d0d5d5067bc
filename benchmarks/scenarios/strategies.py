"""Breadth-first beside best-first: what each finds within a budget of pages."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import median as middle
from typing import NamedTuple

from benchmarks.bench import Bench
from benchmarks.crawler import crawl_graph
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table
from benchmarks.scenarios import scenario
from benchmarks.servers import generated
from benchmarks.servers.university import University

BUDGET = 600
DELAY_MS = 2
ORDERS = ("bfs", "best")
# The default rules name real universities' hosts. These are the same keywords, for any host.
RULES = [
    {"priority": 1, "keywords": ["graduate"]},
    {"priority": 2, "keywords": ["admissions"]},
    {"priority": 10, "keywords": ["help", "policy"]},
]


class Limits(NamedTuple):
    """A queue or depth of 0 has no limit."""

    queue: int = 0
    depth: int = 0
    concurrency: int = 16


# One limit changes at a time, which keeps the runs few and each effect plain.
CASES = {
    "no limits": Limits(),
    "queue 500": Limits(queue=500),
    "queue 50": Limits(queue=50),
    "depth 4": Limits(depth=4),
    "depth 3": Limits(depth=3),
    "concurrency 4": Limits(concurrency=4),
    "concurrency 1": Limits(concurrency=1),
}


@scenario()
def strategies(bench: Bench) -> Iterator[Table]:
    """`bfs` and `best` on a university-like site, over queue sizes, depths and concurrency."""
    site = University()
    with generated.serve(site, DELAY_MS) as server:
        jobs = [(case, order) for case in CASES for order in ORDERS]
        turns = bench.take_turns(jobs, lambda job, cwd: _crawl(server, CASES[job[0]], job[1], cwd))
    rows: list[Row] = []
    for (case, order), outcomes in turns.items():
        runs, pages, wanted = zip(*outcomes, strict=True)
        found = {"Pages": round(middle(pages)), "Wanted found, %": 100 * middle(wanted) / site.wanted}
        rows.append({"Limits": case, "Order": order, **found, **median(runs).cells()})
    note = (
        f"The site has {len(site.nodes):,} pages and answers in {DELAY_MS} ms. "
        f"{site.wanted} pages are wanted, and {site.unsigned} of those have no keyword on the route to them. "
        f"Pages are counted at the server. Concurrency is {Limits().concurrency} unless stated."
    )
    yield Table(f"Wanted pages found within a budget of {BUDGET}", rows, note=note)


def _crawl(server: generated.Server, limits: Limits, order: str, folder: Path) -> tuple[Run, int, int]:
    """Return the run, the pages that it fetched, and how many of them are wanted."""
    options: dict[str, object] = {
        "order": order,
        "max_pages": BUDGET,
        "DEPTH_LIMIT": limits.depth,
        "CONCURRENT_REQUESTS": limits.concurrency,
        "PRIORITY_RULES": json.dumps(RULES),
    }
    if limits.queue:
        options["max_queue"] = limits.queue
    run = crawl_graph(server.url, folder, None, **options)
    traffic = server.take_traffic()
    return run, traffic.pages, len(traffic.wanted)
