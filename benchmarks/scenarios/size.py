"""Generated sites at both extremes: start-up cost on a tiny one, growth on huge ones."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.bench import Bench
from benchmarks.compare import Comparison
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import generated
from benchmarks.servers.pages import Web
from benchmarks.tools import OURS, PLAIN, WGET2, Tool

BASE_PAGES = 10_000


@scenario()
def small(bench: Bench) -> Iterator[Table]:
    """A site of ten pages, where start-up is nearly all of the time."""
    turns = bench.take_turns(bench.tools(OURS, WGET2, PLAIN), lambda tool, cwd: _mirror(tool, 10, cwd))
    result = Comparison("Ten pages on loopback", {tool: median(runs) for tool, runs in turns.items()})
    yield result.table(result.within(1.2, PLAIN))


@scenario()
def scale(bench: Bench) -> Iterator[Table]:
    """Time a page and memory on a generated site of 100,000 pages, beside one of 10,000."""
    yield from _growth(bench, 100_000)


@scenario(by_default=False)
def million(bench: Bench) -> Iterator[Table]:
    """The same with 1,000,000 pages. Allow 8 GB of scratch space."""
    yield from _growth(bench, 1_000_000)


def _growth(bench: Bench, pages: int) -> Iterator[Table]:
    for tool in bench.tools(OURS):
        yield _growth_of(bench, tool, pages)


def _growth_of(bench: Bench, tool: Tool, pages: int) -> Table:
    turns = bench.take_turns([BASE_PAGES, pages], lambda size, cwd: _mirror(tool, size, cwd))
    runs = {size: median(each) for size, each in turns.items()}
    pace = {size: 1000 * run.seconds / size for size, run in runs.items()}
    rows: list[Row] = [
        {"Pages": size, **run.cells(), "Files": len(run.files), "ms a page": pace[size]}
        for size, run in runs.items()
    ]
    targets = [
        Target.at_most(
            1.3, f"Time a page as a multiple of that at {BASE_PAGES:,}", pace[pages] / pace[BASE_PAGES]
        ),
        Target.at_most(500, "Peak MB", runs[pages].peak_mb),
    ]
    return Table(f"{tool} on generated sites", rows, targets if tool is OURS else [])


def _mirror(tool: Tool, pages: int, folder: Path) -> Run:
    with generated.serve(Web(pages)) as server:
        run = tool.mirror(server.url, folder)
    if len(run.files) < pages:
        raise BenchmarkError(f"{tool} saved only {len(run.files):,} of {pages:,} pages")
    return run
