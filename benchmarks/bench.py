"""What every scenario is given: the user's choices, scratch folders, and the order of runs."""

import sys
import tempfile
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.measure import Run
from benchmarks.sites import Site
from benchmarks.tools import Tool


@dataclass
class Bench:
    scratch: Path
    repeat: int = 1
    chosen_tools: Sequence[Tool] = ()
    chosen_sites: Sequence[Site] = ()
    # Scenarios that judge the same crawl share its runs, since slow peers take minutes.
    finished: dict[Hashable, Run] = field(default_factory=dict)

    def tools(self, *defaults: Tool) -> Sequence[Tool]:
        return self.chosen_tools or defaults

    def sites(self, *defaults: Site) -> Sequence[Site]:
        return self.chosen_sites or defaults

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Yield an empty folder, and delete it afterwards."""
        with tempfile.TemporaryDirectory(prefix="benchmark-", dir=self.scratch) as folder:
            yield Path(folder)

    def take_turns[Job: Hashable, Outcome](
        self, jobs: Sequence[Job], run: Callable[[Job, Path], Outcome]
    ) -> dict[Job, list[Outcome]]:
        """Call `run(job, empty folder)` in rounds, so that a machine's slow spell touches every job."""
        outcomes: dict[Job, list[Outcome]] = {job: [] for job in jobs}
        for turn in range(1, self.repeat + 1):
            for job, so_far in outcomes.items():
                print(f"running {job} ({turn}/{self.repeat})", file=sys.stderr)
                with self.folder() as folder:
                    so_far.append(run(job, folder))
        return outcomes
