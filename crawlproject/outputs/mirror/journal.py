"""Changes to the mirror folder. Each is committed first and made after, so a crash can only delay it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from crawlproject.store.database import Database
from crawlproject.store.location import FOLDER


def scratch_of(root: Path) -> str:
    return str(root / FOLDER / "scratch")


class Journal:
    def __init__(self, db: Database, root: Path) -> None:
        self._db, self._root = db, str(root)
        self.scratch = scratch_of(root)

    def recover(self) -> None:
        """Make the changes that an earlier run committed, and clear away what it did not."""
        self.carry_out()
        self.clear_scratch()
        os.mkdir(self.scratch)

    def clear_scratch(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def move(self, staged: str, path: str) -> None:
        self._db.execute("INSERT INTO moves (staged, path) VALUES (?, ?)", (os.path.basename(staged), path))

    def remove(self, path: str) -> None:
        self._db.execute("INSERT INTO moves (path) VALUES (?)", (path,))

    def cancel_move(self, path: str) -> None:
        self._db.execute("DELETE FROM moves WHERE path = ? AND staged NOT NULL", (path,))

    def carry_out(self) -> None:
        """Call this right after a commit."""
        changes = self._db.execute("SELECT staged, path FROM moves ORDER BY id").fetchall()
        removals = [f"{self._root}/{path}" for staged, path in changes if staged is None]
        if removals:
            for path in removals:
                with suppress(FileNotFoundError, NotADirectoryError):
                    os.unlink(path)
                with suppress(OSError):
                    os.removedirs(os.path.dirname(path))
            # A move may be done twice, but a removal must not be once another file has the name.
            self._db.execute("DELETE FROM moves WHERE staged IS NULL")
            self._db.commit()
        for staged, path in changes:
            if staged is not None:
                _put(f"{self.scratch}/{staged}", f"{self._root}/{path}")
        if changes:
            self._db.execute("DELETE FROM moves")


def _put(staged: str, path: str) -> None:
    try:
        os.replace(staged, path)
    except FileNotFoundError:
        if os.path.exists(staged):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.replace(staged, path)
