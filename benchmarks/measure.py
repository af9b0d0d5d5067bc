"""Run one command to its end, and measure its time and memory."""

import os
import resource
import shlex
import signal
import statistics
import subprocess
import threading
import time
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import psutil

from benchmarks import ROOT, BenchmarkError
from benchmarks.report import Row

SAMPLE_SECONDS = 0.025
SAMPLES_PER_SEARCH = 10  # finding child processes costs far more than reading their size


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    files: frozenset[str] = field(default=frozenset(), repr=False)

    def cells(self) -> Row:
        """The columns that most tables share."""
        return {"Seconds": self.seconds, "CPU seconds": self.cpu_seconds, "Peak MB": round(self.peak_mb)}


def median(runs: Sequence[Run]) -> Run:
    """The median of each figure, with the files of the run that saved the fewest."""
    return Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        statistics.median(run.peak_mb for run in runs),
        min((run.files for run in runs), key=len),
    )


def measure(
    command: Sequence[str], cwd: Path, env: Mapping[str, str] | None = None, ok: Container[int] = (0,)
) -> Run:
    """Time the whole process, start-up included. An exit status outside `ok` is an error."""
    log = cwd / "console.log"
    with log.open("wb") as console:
        cpu_before, started = _children_cpu(), time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**_environment(cwd), **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=console,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    memory = _MemorySampler(process.pid)
    memory.start()
    try:
        status = process.wait()
        seconds = time.perf_counter() - started
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise
    finally:
        memory.stop()
    if status not in ok:
        tail = "\n".join(log.read_text(errors="replace").splitlines()[-15:])
        raise BenchmarkError(f"`{shlex.join(command)}` exited with status {status}:\n{tail}")
    return Run(seconds, _children_cpu() - cpu_before, memory.peak / 1e6)


def _environment(home: Path) -> dict[str, str]:
    """A bare environment: the caller's proxy, Neo4j or .wgetrc must play no part in a run."""
    kept = {name: os.environ[name] for name in ("PATH", "LANG", "LD_LIBRARY_PATH") if name in os.environ}
    return {**kept, "HOME": str(home), "PYTHONPATH": str(ROOT)}


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class _MemorySampler(threading.Thread):
    """Track the peak of the resident memory summed over a process and its descendants.

    Pages that they share count once for each, so the figure errs against tools with several processes.
    """

    def __init__(self, pid: int) -> None:
        super().__init__()
        self.peak = 0
        self._root = psutil.Process(pid)
        self._finished = threading.Event()

    def run(self) -> None:
        family = [self._root]
        for sample in count(1):
            if sample % SAMPLES_PER_SEARCH == 0:
                with suppress(psutil.NoSuchProcess):
                    family = [self._root, *self._root.children(recursive=True)]
            self.peak = max(self.peak, sum(map(_resident, family)))
            if self._finished.wait(min(SAMPLE_SECONDS, sample / 1000)):  # some runs last only 20 ms
                return

    def stop(self) -> None:
        self._finished.set()
        self.join()


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0
