"""Changes to the mirror folder. Each is committed first and made after, so a crash can only delay it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from crawlproject.files import on_disk, sha256_of
from crawlproject.store import files
from crawlproject.store.database import Database
from crawlproject.store.files import Move
from crawlproject.store.location import FOLDER


def scratch_of(root: Path) -> str:
    return str(root / FOLDER / "scratch")


def history_of(root: Path) -> Path:
    """The folder of replaced and removed files, each named by its SHA-256."""
    return root / FOLDER / "history"


def duplicate(source: str | Path, target: str | Path) -> None:
    """Give a file a second name, or on a disk without hard links a copy."""
    try:
        os.link(source, target)
    except OSError:
        os.replace(shutil.copy2(source, f"{target}.part"), target)


class Journal:
    def __init__(self, db: Database, root: Path) -> None:
        self._db, self._root, self._history = db, str(root), history_of(root)
        self.scratch = scratch_of(root)

    def recover(self) -> None:
        """Make the changes that an earlier run committed, and clear away what it did not."""
        self.carry_out()
        self.clear_scratch()
        os.mkdir(self.scratch)

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def move(self, staged: str, path: str, *, preserve: bool = False) -> None:
        """With `preserve`, the file that it replaces goes to the history."""
        files.add_move(self._db, Move(os.path.basename(staged), path, preserve))

    def remove(self, path: str, *, preserve: bool = False) -> None:
        files.cancel_move(self._db, path)
        files.add_move(self._db, Move(None, path, preserve))

    def carry_out(self) -> None:
        """Call this right after a commit."""
        moves = files.pending_moves(self._db)
        if removals := [move for move in moves if move.staged is None]:
            for move in removals:
                self._remove(move)
            # A move may be done twice, but a removal must not be once another file has the name.
            files.clear_moves(self._db, removals_only=True)
            self._db.commit()
        for move in moves:
            if move.staged is not None:
                self._put(move)
        if moves:
            files.clear_moves(self._db)

    def _remove(self, move: Move) -> None:
        path = on_disk(self._root, move.path)
        if move.preserve:
            self._preserve(path)
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        with suppress(OSError):
            os.removedirs(os.path.dirname(path))

    def _put(self, move: Move) -> None:
        staged, path = f"{self.scratch}/{move.staged}", on_disk(self._root, move.path)
        if move.preserve and os.path.exists(staged):
            self._preserve(path)
        try:
            os.replace(staged, path)
        except FileNotFoundError:
            if os.path.exists(staged):
                os.makedirs(os.path.dirname(path), exist_ok=True)
                os.replace(staged, path)

    def _preserve(self, path: str) -> None:
        if (sha256 := sha256_of(path)) and not (self._history / sha256).exists():
            self._history.mkdir(exist_ok=True)
            duplicate(path, self._history / sha256)
