"""The cost of the results other than a mirror: levels, the graph, and the graph in Neo4j."""

from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median as middle

from benchmarks import graph_load
from benchmarks.bench import Bench
from benchmarks.crawler import crawl_graph, crawl_levels
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import nginx
from benchmarks.sites import JDK, Site
from benchmarks.tools import OURS

SAMPLE_LINKS = 2000
EXPORT = "export --neo4j"
LIVE = "graph with Neo4j"


@scenario()
def spiders(bench: Bench) -> Iterator[Table]:
    """`levels` and `graph` beside `mirror` on the JDK docs."""
    for site in bench.sites(JDK):
        runs = _time(bench, site, {"mirror": OURS.mirror, "levels": crawl_levels, "graph": crawl_graph})
        targets = [
            Target.at_most(
                1, f"`{name}` as a multiple of `mirror`", runs[name].seconds / runs["mirror"].seconds
            )
            for name in ("levels", "graph")
        ]
        yield _table(site, runs, targets)


@scenario()
def live(bench: Bench) -> Iterator[Table]:
    """What writing to Neo4j during a crawl of the JDK docs adds, beside loading it afterwards."""
    for site in bench.sites(JDK):
        runs = _time(bench, site, {"graph": crawl_graph, LIVE: _crawl_into_neo4j, EXPORT: _export_afterwards})
        added = (runs[LIVE].seconds - runs["graph"].seconds) / runs[EXPORT].seconds
        yield _table(site, runs, [Target.at_most(1, "Time added, as a multiple of the load time", added)])


@scenario()
def neo4j(bench: Bench) -> Iterator[Table]:
    """Loading the JDK docs' graph into Neo4j, beside one query a link."""
    for site in bench.sites(JDK):
        yield _loads(bench, site)


def _time(bench: Bench, site: Site, commands: dict[str, Callable[[str, Path], Run]]) -> dict[str, Run]:
    with bench.folder() as folder, nginx.serve(site, folder) as server:
        turns = bench.take_turns(list(commands), lambda name, cwd: commands[name](server.url, cwd))
    return {name: median(runs) for name, runs in turns.items()}


def _table(site: Site, runs: dict[str, Run], targets: list[Target]) -> Table:
    rows: list[Row] = [{"Command": name, **run.cells()} for name, run in runs.items()]
    return Table(f"{site.title} on loopback", rows, targets)


def _crawl_into_neo4j(url: str, folder: Path) -> Run:
    with graph_load.empty_neo4j() as database:
        return crawl_graph(url, folder, database.env)


def _export_afterwards(url: str, folder: Path) -> Run:
    crawl_graph(url, folder)
    with graph_load.empty_neo4j() as database:
        return graph_load.export(folder, database)


def _loads(bench: Bench, site: Site) -> Table:
    with bench.folder() as folder, nginx.serve(site, folder) as server:
        crawl_graph(server.url, folder)
        outcomes = bench.take_turns([EXPORT], lambda *_: _load_both_ways(folder))[EXPORT]
    links, batched, single = (middle(figures) for figures in zip(*outcomes, strict=True))
    rows: list[Row] = [
        {"Load": name, "Links": round(links), "Seconds": seconds, "Links a second": round(links / seconds)}
        for name, seconds in ((EXPORT, batched), ("one query a link (extrapolated)", single))
    ]
    note = (
        "The export is timed as a whole process, into a server that has just started. One query a link is "
        f"extrapolated from {SAMPLE_LINKS:,} random links on the warmed server."
    )
    target = Target.at_least(20, "Times as fast as one query a link", single / batched)
    return Table(f"{site.title} into Neo4j", rows, [target], note)


def _load_both_ways(folder: Path) -> tuple[int, float, float]:
    """Return the number of links, and the seconds that they take in batches and one by one."""
    with graph_load.empty_neo4j() as database:
        batched = graph_load.export(folder, database).seconds
        links = graph_load.count_links(database)
        return links, batched, links * graph_load.seconds_per_single_link(folder, database, SAMPLE_LINKS)
