"""The level file: each linked URL under its depth."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from crawlproject.errors import UserError
from crawlproject.files import write_atomically
from crawlproject.outputs.ordinals import ordinal
from crawlproject.store import graph
from crawlproject.store.database import Database

_LEVELS_SHOWN = 12


class LevelFile:
    def __init__(self, path: Path, starts: Sequence[str]) -> None:
        folder = next(it for it in path.resolve().parents if it.exists())
        if path.exists() and not path.is_file():
            raise UserError(f"cannot write the results to {path}: it is not a regular file")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise UserError(f"cannot write the results to {path}: {folder} is not a writable folder")
        self._path, self._starts = path, starts
        self._sizes: Counter[int] = Counter()

    def write(self, db: Database, deepest: int | None) -> None:
        self._path.resolve().parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, self._lines(db, deepest))

    def told(self) -> str:
        sizes = [f"{self._sizes[depth]:,}" for depth in sorted(self._sizes)]
        shown = ", ".join(
            [
                f"{len(self._starts):,}",
                *sizes[:_LEVELS_SHOWN],
                *(["..."] if len(sizes) > _LEVELS_SHOWN else []),
            ]
        )
        return f"Wrote {self._path}; URLs by level: {shown}"

    def _lines(self, db: Database, deepest: int | None) -> Iterator[str]:
        self._sizes.clear()
        yield "Root Page:\n"
        yield from (start + "\n" for start in self._starts)
        for depth, url in graph.levels(db, deepest):
            if depth not in self._sizes:
                yield f"\n{ordinal(depth).capitalize()} Level:\n"
            self._sizes[depth] += 1
            yield url + "\n"
