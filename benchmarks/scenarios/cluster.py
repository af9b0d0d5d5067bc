"""A crawl whose limit is each worker's link, so that scaling shows on a machine with few cores."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks import ROOT, BenchmarkError
from benchmarks.bench import Bench
from benchmarks.crawler import crawl_command, store
from benchmarks.measure import Run, measure
from benchmarks.namespaces import HUB_ADDRESS, Machine, network
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import wide

MEGABITS = 25
SCHEDULER = f"tcp://{HUB_ADDRESS}:8786"
CONNECTIONS_PER_WORKER = 64
START_SECONDS = 60


class Layout(NamedTuple):
    workers: int
    megabits: int | None
    pages: int


class Figures(NamedTuple):
    pages_a_second: float
    coordinator_ms: float
    scheduler_ms: float
    store_bytes: float


CAPPED = [Layout(workers, MEGABITS, 700 * workers) for workers in (1, 2, 4)]
# Batches are full only when answers come fast, as they do for a coordinator near its limit.
UNCAPPED = Layout(4, None, wide.SITE.pages)


@scenario()
def cluster(bench: Bench) -> Iterator[Table]:
    """1, 2 and 4 Dask workers, each on its own capped link, and the coordinator's CPU time a page."""
    if not find_spec("distributed"):
        raise BenchmarkError('Dask is missing: install it with pip install ".[cluster]"')
    turns = bench.take_turns([*CAPPED, UNCAPPED], _measure)
    figures = {layout: Figures(*map(median, zip(*runs, strict=True))) for layout, runs in turns.items()}
    rows: list[Row] = [
        {
            "Workers": layout.workers,
            "Link": f"{layout.megabits} Mbit/s" if layout.megabits else "no cap",
            "Pages": layout.pages,
            "Pages a second": each.pages_a_second,
            "Coordinator CPU, ms a page": each.coordinator_ms,
            "Scheduler CPU, ms a page": each.scheduler_ms,
            "Store, bytes a page": round(each.store_bytes),
        }
        for layout, each in figures.items()
    ]
    gain = figures[CAPPED[-1]].pages_a_second / figures[CAPPED[0]].pages_a_second
    note = (
        f"`graph` over {wide.SITE.hosts} hosts at {wide.DELAY_MS} ms, with pages of "
        f"{wide.PAGE_BYTES // 1000} kB and 20 links. The time of a crawl of one page is taken off each run, "
        "to leave out start-up. The store also holds the URLs that are still queued, except in the last row."
    )
    targets = [Target.at_least(3, "Pages a second with 4 workers, as a multiple of 1", gain)]
    yield Table("Workers in network namespaces", rows, targets, note)


def _measure(layout: Layout, folder: Path) -> Figures:
    with network(layout.workers, layout.megabits) as (hub, machines), ExitStack() as stack:
        stack.enter_context(_service(hub, folder / "site.log", wide.__name__))
        scheduler = stack.enter_context(_dask(hub, folder, "scheduler", "--port=8786"))
        for machine in machines:
            stack.enter_context(_dask(machine, folder, "worker", SCHEDULER, "--nthreads=1", "--no-nanny"))
        url = _wait_for_line(folder / "site.log", "http://")
        for machine in machines:
            _wait_for_line(folder / f"{machine.namespace}.log", "Registered to")
        _crawl(hub, url, layout, 100, folder / "warm")  # workers import the project at their first task
        idle = _crawl(hub, url, layout, 1, folder / "idle")
        before = sum(scheduler.cpu_times()[:2])
        run = _crawl(hub, url, layout, layout.pages, folder / "timed")
        scheduler_seconds = sum(scheduler.cpu_times()[:2]) - before
    return Figures(
        layout.pages / (run.seconds - idle.seconds),
        1000 * (run.cpu_seconds - idle.cpu_seconds) / layout.pages,
        1000 * scheduler_seconds / layout.pages,
        store(folder / "timed").stat().st_size / layout.pages,
    )


def _crawl(hub: Machine, url: str, layout: Layout, pages: int, folder: Path) -> Run:
    folder.mkdir()
    command = crawl_command(
        "graph",
        start=url,
        db=store(folder),
        max_pages=pages,
        DEPTH_LIMIT=0,
        DASK_SCHEDULER=SCHEDULER,
        CONCURRENT_REQUESTS=CONNECTIONS_PER_WORKER * layout.workers,
    )
    return measure(hub.command(command), folder)


@contextmanager
def _dask(machine: Machine, folder: Path, role: str, *words: str) -> Iterator[psutil.Process]:
    log = folder / f"{machine.namespace}.log"
    program = f"distributed.cli.dask_{role}"
    with _service(machine, log, program, *words, f"--host={machine.address}", "--no-dashboard") as process:
        yield process


@contextmanager
def _service(machine: Machine, log: Path, module: str, *words: str) -> Iterator[psutil.Process]:
    with log.open("w") as output:
        process = subprocess.Popen(
            machine.command([sys.executable, "-m", module, *words]),
            env={"PYTHONPATH": str(ROOT), "HOME": str(log.parent), "TMPDIR": str(log.parent)},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield psutil.Process(process.pid)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _wait_for_line(log: Path, text: str) -> str:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        if found := [line for line in log.read_text().splitlines() if text in line]:
            return found[0]
        time.sleep(0.05)
    raise BenchmarkError(f"{log.stem} did not start:\n{log.read_text()[-2000:]}")
