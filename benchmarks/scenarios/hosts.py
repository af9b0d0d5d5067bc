"""A broad crawl, in which a few dead hosts must not idle the connections of the others."""

from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from statistics import median as middle

from benchmarks import BenchmarkError
from benchmarks.bench import Bench
from benchmarks.crawler import crawl_graph
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import generated
from benchmarks.servers.pages import Web

SITE = Web(pages=100_000, hosts=200, stalling=4)
DELAY_MS = 100
TIMEOUT_SECONDS = 5
LIMITS = (64, 256)  # one at which the CPU has time to spare, and the default
PAGES_PER_CONNECTION = 60


@scenario()
def hosts(bench: Bench) -> Iterator[Table]:
    """200 hosts at 100 ms, four of them stalling: the connections that the server sees busy."""
    rows: list[Row] = []
    targets = []
    for limit, outcomes in bench.take_turns(LIMITS, _crawl).items():
        runs, waiting, stalled = zip(*outcomes, strict=True)
        healthy, held = middle(waiting), middle(stalled)
        rows.append(
            {"CONCURRENT_REQUESTS": limit, "Pages": limit * PAGES_PER_CONNECTION, **median(runs).cells()}
            | {"Busy on healthy hosts": healthy, "Busy on stalling hosts": held}
        )
        targets.append(Target.at_least(90, f"Per cent busy of {limit}", 100 * (healthy + held) / limit))
    note = (
        "Busy connections are means between 10% and 90% of the pages, which leaves out the crawl's start "
        f"and its wait for the last time-outs ({TIMEOUT_SECONDS} s)."
    )
    yield Table(f"{SITE.hosts} hosts at {DELAY_MS} ms", rows, targets, note)


def _crawl(limit: int, folder: Path) -> tuple[Run, float, float]:
    """Return the run, and the mean numbers of waiting and of stalled connections."""
    with generated.serve(SITE, DELAY_MS) as server:
        run = crawl_graph(
            server.url,
            folder,
            scope="any",  # safe here: this site links only to its own loopback addresses
            max_pages=limit * PAGES_PER_CONNECTION,
            ALLOW_PRIVATE_ADDRESSES=True,
            CONCURRENT_REQUESTS=limit,
            DOWNLOAD_TIMEOUT=TIMEOUT_SECONDS,
        )
        traffic = server.take_traffic()
    steady = [each for each in traffic.samples if 0.1 * traffic.pages < each.pages < 0.9 * traffic.pages]
    if not steady:
        raise BenchmarkError(f"the crawl ended after {traffic.pages} pages")
    return run, fmean(each.waiting for each in steady), fmean(each.stalled for each in steady)
