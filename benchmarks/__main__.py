"""Time the crawler beside its peers. Tables go to stdout in Markdown, and progress to stderr."""

import argparse
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks import BenchmarkError, machine, results
from benchmarks.bench import Bench
from benchmarks.scenarios import Scenario, discover
from benchmarks.sites import SITES
from benchmarks.tools import TOOLS

TMPFS = Path("/dev/shm")
TMPFS_BYTES_NEEDED = 2e9  # containers often have only 64 MB there


def main() -> int:
    scenarios = discover()
    parser = _parser(scenarios)
    args = parser.parse_args()
    names = args.names or [name for name, scenario in scenarios.items() if scenario.by_default]
    if unknown := set(names) - {*scenarios, "plot"}:
        parser.error(f"no such scenario: {', '.join(sorted(unknown))}; --help lists them")
    if args.repeat < 1:
        parser.error("--repeat must be at least 1")
    if not args.scratch.is_dir():
        parser.error(f"--scratch: {args.scratch} is not a folder")
    bench = Bench(args.scratch.resolve(), args.repeat, args.tools, args.sites)
    status, shown = 0, False
    for name in names:
        try:
            if name == "plot":
                _plot()
            else:
                _run(scenarios[name], bench)
                shown = True
        except BenchmarkError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
            status = 1
    if shown:  # last, since a scenario may have installed a peer
        print("## Set-up\n", *(f"- {key}: {value}" for key, value in _setup(bench).items()), sep="\n")
    return status


def _run(scenario: Scenario, bench: Bench) -> None:
    print(f"## {scenario.name}\n\n{scenario.summary}\n", flush=True)
    tables = []
    for table in scenario.run(bench):
        print(table.markdown(), end="\n\n", flush=True)
        tables.append(table)
    results.save(scenario.name, tables, _setup(bench))


def _plot() -> None:
    try:
        from benchmarks import plot  # matplotlib is large, and nothing else needs it
    except ModuleNotFoundError as error:
        raise BenchmarkError(f"install matplotlib: {sys.executable} -m pip install matplotlib") from error
    for path in plot.draw_all():
        print(f"drew {path}", file=sys.stderr)


def _setup(bench: Bench) -> dict[str, str]:
    runs = f"median of {bench.repeat}, tools in turn" if bench.repeat > 1 else "one each"
    return {**machine.describe(), "Output folder": str(bench.scratch), "Runs": runs}


def _parser(scenarios: Mapping[str, Scenario]) -> argparse.ArgumentParser:
    summaries = {name: scenario.summary for name, scenario in scenarios.items()}
    summaries["plot"] = "Draw the saved results into docs/images/."
    named_only = ", ".join([*(name for name, each in scenarios.items() if not each.by_default), "plot"])
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description=__doc__,
        epilog="scenarios:\n" + "\n".join(f"  {name:<12} {text}" for name, text in summaries.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"scenarios to run (default: all but {named_only})")
    add("--tools", type=_list_of(TOOLS), default=(), help=f"replace a comparison's tools: {','.join(TOOLS)}")
    add("--sites", type=_list_of(SITES), default=(), help=f"replace the real sites: {','.join(SITES)}")
    add("--repeat", type=int, default=1, metavar="N", help="give the median of N runs (default: 1)")
    add("--scratch", type=Path, default=_scratch(), metavar="DIR", help="for output (default: %(default)s)")
    return parser


def _list_of[Choice](choices: Mapping[str, Choice]) -> Callable[[str], list[Choice]]:
    def parse(text: str) -> list[Choice]:
        try:
            return [choices[name] for name in text.split(",")]
        except KeyError as error:
            raise argparse.ArgumentTypeError(f"{error} is not one of {', '.join(choices)}") from error

    return parse


def _scratch() -> Path:
    """Prefer memory, so that the disk's mood is no part of a figure."""
    roomy = TMPFS.is_dir() and shutil.disk_usage(TMPFS).free > TMPFS_BYTES_NEEDED
    return TMPFS if roomy else Path(tempfile.gettempdir())


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers stop and scratch is deleted
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
