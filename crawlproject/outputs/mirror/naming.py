"""Gives each saved URL a name that no other file has, ours or the user's."""

import os
import posixpath
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from crawlproject.files import scratch_name
from crawlproject.outputs.mirror.journal import Journal
from crawlproject.policy import names
from crawlproject.store.database import Database

LANDING_ID = 0
_REMEMBERED_FOLDERS = 10_000


class Naming:
    def __init__(self, db: Database, root: Path, journal: Journal) -> None:
        self._db, self._root, self._journal = db, str(root), journal
        self._open_folders: set[str] = set()

    def free_name(self, wanted: str, key: str, leaving: Collection[str] = ()) -> str:
        """`leaving` holds files that are still on disk, but about to go."""
        return next(path for path in names.alternatives(wanted, key) if self.is_free(path, leaving))

    def is_free(self, path: str, leaving: Collection[str] = ()) -> bool:
        folded = names.folded(path)
        # "0" follows "/", so the range holds all that a folder of this name would.
        taken = "SELECT 1 FROM files WHERE folded = ?1 OR (folded > ?1 || '/' AND folded < ?1 || '0')"
        if self._db.value(taken, folded) or (path not in leaving and os.path.lexists(f"{self._root}/{path}")):
            return False
        return self._can_hold(posixpath.dirname(path), leaving)

    def settle(self, home: str) -> None:
        """Hand out the names that several new URLs asked for by rule, and not by order of arrival."""
        rows = "SELECT id, key, wanted, path FROM files JOIN urls USING (id) WHERE NOT settled AND "
        rivals = {row[0]: row for row in self._db.execute(rows + "path != wanted")}
        for _, _, wanted, _ in list(rivals.values()):
            for path in (wanted, *_folders(posixpath.dirname(wanted))):
                rivals |= {
                    row[0]: row for row in self._db.execute(rows + "folded = ?", (names.folded(path),))
                }
        self._db.executemany("UPDATE files SET folded = NULL WHERE id = ?", [(it,) for it in rivals])
        leaving = {row[3] for row in rivals.values()}
        for url_id, key, wanted, old in sorted(
            rivals.values(), key=lambda it: names.claim_order(it[1], it[2], home)
        ):
            path = self.free_name(wanted, key, leaving)
            self._db.execute(
                "UPDATE files SET path = ?, folded = ? WHERE id = ?", (path, names.folded(path), url_id)
            )
            if path != old and os.path.isfile(f"{self._root}/{old}"):
                self._journal.remove(old)
                self._journal.move(
                    shutil.copy(f"{self._root}/{old}", scratch_name(self._journal.scratch)), path
                )
        self._db.execute("UPDATE files SET settled = 1 WHERE NOT settled")

    def _can_hold(self, folder: str, leaving: Collection[str]) -> bool:
        if folder in self._open_folders:
            return True
        for path in _folders(folder):
            on_disk = f"{self._root}/{path}"
            # A symbolic link could lead out of the mirror.
            blocked = os.path.islink(on_disk) or (os.path.lexists(on_disk) and not os.path.isdir(on_disk))
            if (blocked and path not in leaving) or self._db.value(
                "SELECT 1 FROM files WHERE folded = ?", names.folded(path)
            ):
                return False
        if len(self._open_folders) >= _REMEMBERED_FOLDERS:
            self._open_folders.clear()
        self._open_folders.add(folder)
        return True


def _folders(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = posixpath.dirname(folder)
