"""Rows as CSV, JSON or JSON Lines."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from crawlproject.outputs.cells import as_text

type Rows = Iterable[Sequence[object]]


def write_csv(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(file)
    writer.writerow(columns)
    writer.writerows(map(_cell, row) for row in rows)


def write_json_lines(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    file.writelines(it + "\n" for it in _objects(columns, rows))


def write_json(file: TextIO, columns: Sequence[str], rows: Rows) -> None:
    file.write("[")
    file.writelines(f"{',' if at else ''}\n{it}" for at, it in enumerate(_objects(columns, rows)))
    file.write("\n]\n")


def _objects(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    return (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    return str(value).lower() if isinstance(value, bool) else value


WRITERS = {".csv": write_csv, ".json": write_json, ".jsonl": write_json_lines, ".ndjson": write_json_lines}
