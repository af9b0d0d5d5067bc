"""Draw the saved results as the docs' plots."""

from collections.abc import Iterator
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from benchmarks import ROOT, BenchmarkError, results
from benchmarks.report import Cell, Table, format_cell
from benchmarks.tools import OURS

FOLDER = ROOT / "docs" / "images"
ACCENT, GREY = "#1f6fb2", "#b4bcc4"


def draw_all(folder: Path = FOLDER) -> Iterator[Path]:
    """Draw each plot that has results, and yield its file."""
    figures = {}
    if tables := results.load("http2") + results.load("latency") + results.load("loopback"):
        figures["speed.png"] = _speed(tables)
    if tables := results.load("strategies"):
        figures["strategies.png"] = _strategies(tables[0])
    if not figures:
        raise BenchmarkError("no results yet: run http2, latency, loopback or strategies first")
    folder.mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(folder / name, dpi=140)
        yield folder / name


def _speed(tables: list[Table]) -> Figure:
    columns = min(2, len(tables))
    rows = -(-len(tables) // columns)
    figure = Figure(figsize=(5 * columns, 0.4 + 2 * rows), layout="constrained")
    figure.suptitle("Seconds to mirror a site (shorter is better)", fontweight="bold")
    slots = max(len(table.rows) for table in tables)
    for position, table in enumerate(tables, 1):
        axes = figure.add_subplot(rows, columns, position)
        tools = [str(row["Tool"]) for row in table.rows]
        colours = [ACCENT if tool == OURS.title else GREY for tool in tools]
        _bars(axes, list(range(len(tools))), [row["Seconds"] for row in table.rows], colours, 0.7)
        _frame(axes, table.title, tools, slots)
    return figure


def _strategies(table: Table) -> Figure:
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    figure.suptitle(table.title, fontweight="bold")
    cases = list(dict.fromkeys(str(row["Limits"]) for row in table.rows))
    for position, column in enumerate(("Wanted found, %", "Seconds", "Peak MB"), 1):
        axes = figure.add_subplot(1, 3, position)
        for order, colour, shift in (("bfs", GREY, -0.2), ("best", ACCENT, 0.2)):
            values = [row[column] for row in table.rows if row["Order"] == order]
            _bars(axes, [index + shift for index in range(len(cases))], values, [colour], 0.38)
        _frame(axes, column, cases if position == 1 else [], len(cases))
    handles = [Patch(color=GREY, label="bfs"), Patch(color=ACCENT, label="best")]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _bars(axes: Axes, places: list[float], values: list[Cell], colours: list[str], height: float) -> None:
    bars = axes.barh(places, [float(value) for value in values], height, color=colours)
    axes.bar_label(bars, [format_cell(value) for value in values], padding=3, fontsize=9)


def _frame(axes: Axes, title: str, labels: list[str], slots: int) -> None:
    """Each bar carries its figure, so it needs no scale."""
    axes.set_title(title, loc="left", fontsize=10)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(slots - 0.5, -0.5)
    axes.set_xticks([])
    axes.margins(x=0.15)
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
