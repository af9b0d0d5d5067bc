"""What a WARC adds to a mirror's time, and the exports that pack a whole crawl."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.crawler import CRAWLPROJECT
from benchmarks.measure import Run, measure, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import nginx
from benchmarks.sites import JDK, Site
from benchmarks.tools import OURS, WGET, Tool

WARC = "site.warc.gz"
EXPORTS = ("site.wacz", "site.md", "--markdown pages", "copy.zip")


def _with(tool: Tool, *words: str) -> Tool:
    return replace(tool, title=f"{tool} {' '.join(words)}", command=lambda job: [*tool.command(job), *words])


OURS_WITH_WARC = _with(OURS, "-a", f"warc={WARC}")
WGET_WITH_WARC = _with(WGET, "--warc-file=site")


@scenario()
def archive(bench: Bench) -> Iterator[Table]:
    """The JDK docs with and without a WARC, beside `wget --warc-file`; then as WACZ, Markdown and a zip."""
    for site in bench.sites(JDK):
        yield _table(bench, site)


def _table(bench: Bench, site: Site) -> Table:
    sizes: dict[str, float] = {}
    with bench.folder() as served, nginx.serve(site, served) as server:

        def turn(tool: Tool, folder: Path) -> dict[str, Run]:
            runs = {str(tool): tool.mirror(server.url, folder)}
            sizes[str(tool)] = _megabytes(folder / WARC)
            for words in EXPORTS if tool is OURS_WITH_WARC else ():
                runs[f"export {words}"] = measure([*CRAWLPROJECT, "export", *words.split()], folder)
                sizes[f"export {words}"] = _megabytes(folder / words.split()[-1])
            return runs

        turns = bench.take_turns([OURS, OURS_WITH_WARC, WGET_WITH_WARC], turn)
    runs = {name: median([it[name] for it in each]) for each in turns.values() for name in each[0]}
    rows: list[Row] = [
        {"Command": name, **run.cells(), "Archive MB": sizes[name]} for name, run in runs.items()
    ]
    crawl, with_warc = (runs[str(it)].seconds for it in (OURS, OURS_WITH_WARC))
    targets = [
        Target.at_most(1.25, "With a WARC, as a multiple of the mirror's time", with_warc / crawl),
        *(
            Target.at_most(
                1, f"`export {it}` as a multiple of the crawl", runs[f"export {it}"].seconds / crawl
            )
            for it in EXPORTS
        ),
    ]
    return Table(f"{site.title} on loopback", rows, targets)


def _megabytes(path: Path) -> float:
    return sum(it.stat().st_size for it in (path, *path.rglob("*")) if it.is_file()) / 1e6
