"""Mirror one site with several tools, and set their figures side by side."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from benchmarks.bench import Bench
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table, Target
from benchmarks.servers import nginx
from benchmarks.sites import Site
from benchmarks.tools import OURS, Tool


@dataclass(frozen=True)
class Comparison:
    """Each tool's median run. A target that needs a tool which was not run is left out."""

    title: str
    runs: Mapping[Tool, Run]
    delay: float = 0  # seconds a request, as measured

    def judge(self, peer: Tool, target: Callable[[Run, Run], Target]) -> list[Target]:
        """Apply `target` to our run and the peer's."""
        return [target(self.runs[OURS], self.runs[peer])] if {OURS, peer} <= self.runs.keys() else []

    def faster(self, times: float, *peers: Tool) -> list[Target]:
        return [
            Target.at_least(times, f"Times as fast as {peer}", self._ratio(peer))
            for peer in peers
            if {OURS, peer} <= self.runs.keys()
        ]

    def within(self, times: float, peer: Tool) -> list[Target]:
        what = f"Time as a multiple of {peer}'s"
        return self.judge(
            peer, lambda ours, theirs: Target.at_most(times, what, ours.seconds / theirs.seconds)
        )

    def table(self, targets: Iterable[Target] = ()) -> Table:
        rows: list[Row] = []
        for tool, run in self.runs.items():
            ratio = {"Time / ours": self._ratio(tool)} if OURS in self.runs else {}
            rows.append({"Tool": tool.title, **run.cells(), "Files": len(run.files), **ratio})
        note = f"Measured delay: {self.delay * 1000:.1f} ms a request." if self.delay else ""
        return Table(self.title, rows, list(targets), note)

    def _ratio(self, tool: Tool) -> float:
        return self.runs[tool].seconds / self.runs[OURS].seconds


def compare(
    bench: Bench,
    site: Site,
    tools: Sequence[Tool],
    serving: nginx.Serving = nginx.LOOPBACK,
    connections: int | None = None,
) -> Comparison:
    keys = {tool: (tool, site, serving, connections) for tool in tools}
    pending = [tool for tool in tools if keys[tool] not in bench.finished]
    with bench.folder() as folder, nginx.serve(site, folder, serving) as server:
        delay = server.measure_delay() if serving.delay_ms else 0
        turns = bench.take_turns(
            pending, lambda tool, cwd: tool.mirror(server.url, cwd, server.ca_file, connections)
        )
    bench.finished.update({keys[tool]: median(runs) for tool, runs in turns.items()})
    title = f"{site.title} {serving}" + (f", {connections} connections" if connections else "")
    return Comparison(title, {tool: bench.finished[keys[tool]] for tool in tools}, delay)
