"""What a scenario yields, and how it reads in Markdown."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

Cell = str | int | float
Row = dict[str, Cell]


@dataclass(frozen=True)
class Target:
    what: str
    measured: float
    goal: str
    met: bool

    @classmethod
    def at_least(cls, goal: float, what: str, measured: float) -> Self:
        return cls(what, measured, f"at least {goal:g}", measured >= goal)

    @classmethod
    def at_most(cls, goal: float, what: str, measured: float) -> Self:
        return cls(what, measured, f"at most {goal:g}", measured <= goal)

    def markdown(self) -> str:
        verdict = "met" if self.met else "**missed**"
        return f"- {self.what}: {format_cell(self.measured)} (target: {self.goal}), {verdict}"


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]
    targets: list[Target] = field(default_factory=list)
    note: str = ""

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        textual = {column for row in self.rows for column, cell in row.items() if isinstance(cell, str)}
        lines = [
            _line(columns),
            _line("---" if column in textual else "---:" for column in columns),
            *(_line(format_cell(row.get(column, "")) for column in columns) for row in self.rows),
        ]
        verdicts = "\n".join(target.markdown() for target in self.targets)
        return "\n\n".join(filter(None, [f"### {self.title}", "\n".join(lines), self.note, verdicts]))


def format_cell(cell: Cell) -> str:
    """Three figures or so: repeated runs agree on no more."""
    if isinstance(cell, str):
        return cell
    decimals = 0 if isinstance(cell, int) or cell >= 100 else 1 if cell >= 10 else 2
    return f"{cell:,.{decimals}f}"


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
