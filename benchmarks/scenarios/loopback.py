"""Real sites with no delay, where only CPU and memory count."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from benchmarks.bench import Bench
from benchmarks.compare import compare
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import nginx
from benchmarks.sites import JDK, Site
from benchmarks.tools import HTTRACK, OURS, PLAIN, WGET, WGET2


@scenario()
def loopback(bench: Bench) -> Iterator[Table]:
    """The JDK docs on loopback, with every tool."""
    for site in bench.sites(JDK):
        result = compare(bench, site, bench.tools(OURS, WGET2, WGET, HTTRACK, PLAIN))
        yield result.table(
            result.faster(0.4, WGET2) + result.faster(3, WGET, HTTRACK) + result.faster(15, PLAIN)
        )


@scenario()
def mirror(bench: Bench) -> Iterator[Table]:
    """The JDK docs on loopback: every file that wget gets, sooner than wget and a plain spider."""
    for site in bench.sites(JDK):
        result = compare(bench, site, bench.tools(OURS, WGET, PLAIN))
        yield result.table(
            result.faster(8, PLAIN) + result.faster(1.5, WGET) + result.judge(WGET, _no_file_lost)
        )


@scenario()
def memory(bench: Bench) -> Iterator[Table]:
    """Peak memory on the JDK docs, summed over all processes, beside a plain spider's."""
    for site in bench.sites(JDK):
        result = compare(bench, site, bench.tools(OURS, PLAIN))
        yield result.table(result.judge(PLAIN, _less_memory) + result.judge(OURS, _within_300_mb))


@scenario()
def update(bench: Bench) -> Iterator[Table]:
    """Updating an unchanged mirror of the JDK docs, beside its first crawl."""
    for site in bench.sites(JDK):
        yield _update(bench, site)


def _update(bench: Bench, site: Site) -> Table:
    with bench.folder() as folder, nginx.serve(site, folder) as server:

        def crawl(cwd: Path) -> tuple[Run, int]:
            return OURS.mirror(server.url, cwd), server.take_statuses()[304]

        pairs = bench.take_turns([OURS], lambda _, cwd: {"first": crawl(cwd), "update": crawl(cwd)})[OURS]
    runs = {name: median([pair[name][0] for pair in pairs]) for name in pairs[0]}
    rows: list[Row] = [
        {"Crawl": name, **run.cells(), "Files": len(run.files), "304 answers": pairs[0][name][1]}
        for name, run in runs.items()
    ]
    speed = runs["first"].seconds / runs["update"].seconds
    return Table(
        f"{site.title} on loopback", rows, [Target.at_least(1.5, "Times as fast as the first", speed)]
    )


def _no_file_lost(ours: Run, wget: Run) -> Target:
    # Tools spell a query in a file's name differently, so those files match by their stem.
    def found(name: str) -> bool:
        path, _, query = unquote(name).partition("?")
        stem = path.rpartition(".")[0]
        return name in ours.files or (bool(query) and any(file.startswith(stem) for file in ours.files))

    lost = sorted(name for name in wget.files - {"./robots.txt"} if not found(name))
    return Target.at_most(
        0, "Files that only wget saved" + (f", such as {lost[0]}" if lost else ""), len(lost)
    )


def _within_300_mb(ours: Run, _same: Run) -> Target:
    return Target.at_most(300, "Peak memory in MB", ours.peak_mb)


def _less_memory(ours: Run, plain: Run) -> Target:
    return Target.at_most(1, "Memory as a multiple of the plain spider's", ours.peak_mb / plain.peak_mb)
