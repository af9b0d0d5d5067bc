"""What it costs that a copy's scripts run from disk: in the crawl, and when a page opens."""

import shutil
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.bench import Bench
from benchmarks.crawler import crawl_command
from benchmarks.measure import Run, measure, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import generated, nginx
from benchmarks.servers.pages import Page, Web
from benchmarks.sites import JDK

PAGES = 100_000
OPENED_PAGES = 30
MODES = ("keep", "run")
# It reads the page's URL and makes a link, so that the runtime has to consult its table.
SCRIPT = b"""<script>
document.body.append(Object.assign(document.createElement("a"), {href: "/", text: location.pathname}))
</script>"""
_UNTIL_LOADED = "performance.getEntriesByType('navigation')[0].loadEventStart"


@dataclass(frozen=True)
class ScriptedWeb(Web):
    def page(self, address: str, port: int, path: str) -> Page | None:
        page = super().page(address, port, path)
        return page and replace(page, html=page.html + SCRIPT)


@scenario()
def scripts(bench: Bench) -> Iterator[Table]:
    """`scripts=run` against `keep`: the JDK mirror, and opening a page of a 100,000-page copy."""
    for site in bench.sites(JDK):
        with bench.folder() as folder, nginx.serve(site, folder) as server:
            yield _crawl_cost(bench, site.title, server.url)
    yield _opening_cost(bench)


def _mirror(url: str, mode: str, folder: Path) -> Run:
    command = crawl_command("mirror", start=url, output=folder / mode, assets="host", scripts=mode)
    return measure(command, folder)


def _crawl_cost(bench: Bench, title: str, url: str) -> Table:
    turns = bench.take_turns(MODES, lambda mode, folder: _mirror(url, mode, folder))
    runs = {mode: median(each) for mode, each in turns.items()}
    rows: list[Row] = [{"scripts=": mode, **run.cells()} for mode, run in runs.items()]
    extra = 100 * (runs["run"].cpu_seconds / runs["keep"].cpu_seconds - 1)
    return Table(title, rows, [Target.at_most(10, "Extra CPU of `run`, in percent", extra)])


def _opening_cost(bench: Bench) -> Table:
    with bench.folder() as folder, generated.serve(ScriptedWeb(PAGES)) as server:
        for mode in MODES:
            _mirror(server.url, mode, folder)
        times = _opening_times(folder)
    rows: list[Row] = [{"scripts=": mode, "Milliseconds until `load`": it} for mode, it in times.items()]
    target = Target.at_most(50, "Extra milliseconds of `run`", times["run"] - times["keep"])
    note = f"The median of {OPENED_PAGES} pages, opened from disk in Chromium."
    return Table(f"A page of a copy of {PAGES:,} pages", rows, [target], note)


def _opening_times(folder: Path) -> dict[str, float]:
    pages = sorted(it.relative_to(folder / "keep") for it in (folder / "keep").glob("part*/*.html"))
    times: dict[str, list[float]] = {mode: [] for mode in MODES}
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for page in pages[:: len(pages) // OPENED_PAGES][:OPENED_PAGES]:
            for mode in MODES:
                tab.goto((folder / mode / page).as_uri())
                times[mode].append(tab.evaluate(_UNTIL_LOADED))
    return {mode: statistics.median(each) for mode, each in times.items()}
