"""A whole site's link check beside lychee's."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks import BenchmarkError
from benchmarks.bench import Bench
from benchmarks.crawler import CRAWLPROJECT
from benchmarks.measure import Run, measure, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import nginx
from benchmarks.sites import POSTGRES, PYTHON, Site

OURS, LYCHEE = "crawlproject linkcheck", "lychee"
OURS_FOUND_FAULTS, LYCHEE_FOUND_FAULTS = 1, 2  # exit statuses


@scenario(by_default=False)
def linkcheck(bench: Bench) -> Iterator[Table]:
    """Links, assets and anchors of the PostgreSQL and Python docs, beside the lychee on the PATH."""
    lychee = shutil.which(LYCHEE)
    if lychee is None:
        raise BenchmarkError("lychee is missing: conda-forge has it, and so has `cargo install lychee`")
    for site in bench.sites(POSTGRES, PYTHON):
        for serving in (nginx.LOOPBACK, nginx.NETWORK):
            with bench.folder() as folder, nginx.serve(site, folder, serving) as server:
                yield _compare(bench, site, serving, server, lychee)


def _compare(bench: Bench, site: Site, serving: nginx.Serving, server: nginx.Server, lychee: str) -> Table:
    pages: list[str] = []

    def check(tool: str, folder: Path) -> tuple[Run, int, set[str]]:
        server.take_statuses()
        if tool == OURS:
            run, broken = _ours(server.url, folder)
            requests = server.take_statuses().total()
            pages[:] = _pages_found(folder)
            return run, requests, broken
        run, broken = _lychee(lychee, server.url, pages, folder)
        return run, server.take_statuses().total(), broken

    turns = bench.take_turns([OURS, LYCHEE], check)
    runs = {tool: median([it[0] for it in each]) for tool, each in turns.items()}
    rows: list[Row] = [
        {"Tool": tool, **runs[tool].cells(), "Requests": each[0][1], "Broken URLs": len(each[0][2])}
        for tool, each in turns.items()
    ]
    # lychee lists a missing page once for each fragment that it is linked with.
    ours = turns[OURS][0][2]
    missed = sorted(url for url in turns[LYCHEE][0][2] if ours.isdisjoint([url, url.partition("#")[0]]))
    targets = [
        Target.at_least(1, "Times as fast as lychee", runs[LYCHEE].seconds / runs[OURS].seconds),
        Target.at_most(0, "Found only by lychee" + (f", such as {missed[0]}" if missed else ""), len(missed)),
    ]
    note = (
        f"lychee does not crawl, so it is given the {len(pages):,} pages, which version 0.23 reads one at a"
        " time. Its limits for a host are lifted. Both leave other sites out."
    )
    return Table(f"{site.title} {serving}", rows, targets, note)


def _ours(url: str, folder: Path) -> tuple[Run, set[str]]:
    run = measure([*CRAWLPROJECT, "linkcheck", url, "-a", "external=off"], folder, ok=(0, OURS_FOUND_FAULTS))
    return run, {it["target"] for it in _export(folder, "broken.json")}


def _pages_found(folder: Path) -> list[str]:
    return [it["url"] for it in _export(folder, "pages.json") if it["media_type"] == "text/html"]


def _export(folder: Path, name: str) -> list[dict[str, str]]:
    measure([*CRAWLPROJECT, "export", name], folder)
    return list(json.loads((folder / name).read_bytes()))


def _lychee(program: str, url: str, pages: list[str], folder: Path) -> tuple[Run, set[str]]:
    (folder / "pages.txt").write_text("\n".join(pages))
    one_host = ["--include", f"^http://{re.escape(urlsplit(url).netloc)}/", "--exclude", ".*"]
    unthrottled = ["--host-concurrency", "128", "--host-request-interval", "0ms"]
    output = ["--no-progress", "--format", "json", "--output", "result.json"]
    command = [program, "--include-fragments", *one_host, *unthrottled, *output, "--files-from", "pages.txt"]
    run = measure(command, folder, ok=(0, LYCHEE_FOUND_FAULTS))
    errors = json.loads((folder / "result.json").read_bytes())["error_map"]
    return run, {it["url"] for each in errors.values() for it in each}
