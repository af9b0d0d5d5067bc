"""Gives each saved URL a name that no other file has, ours or the user's."""

import os
import posixpath
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from crawlproject.files import on_disk, scratch_name
from crawlproject.outputs.mirror.journal import Journal
from crawlproject.policy import names
from crawlproject.store import files
from crawlproject.store.database import Database

_REMEMBERED_FOLDERS = 10_000


class Naming:
    def __init__(self, db: Database, root: Path, journal: Journal) -> None:
        self._db, self._root, self._journal = db, str(root), journal
        self._open_folders: set[str] = set()

    def free_name(self, wanted: str, key: str, leaving: Collection[str] = ()) -> str:
        """`leaving` holds files that are still on disk, but about to go."""
        return next(path for path in names.alternatives(wanted, key) if self.is_free(path, leaving))

    def is_free(self, path: str, leaving: Collection[str] = ()) -> bool:
        if files.is_taken(self._db, path) or (
            path not in leaving and os.path.lexists(on_disk(self._root, path))
        ):
            return False
        return self._can_hold(posixpath.dirname(path), leaving)

    def settle(self, home: str) -> None:
        """Hand out the names that several new URLs asked for by rule, and not by order of arrival."""
        rivals = set(files.displaced(self._db))
        for wanted in [rival.wanted for rival in rivals]:
            for path in (wanted, *folders_of(wanted)):
                rivals.update(files.unsettled_at(self._db, path))
        files.release_names(self._db, (rival.id for rival in rivals))
        leaving = {rival.path for rival in rivals}
        moves = []
        for rival in sorted(rivals, key=lambda it: names.claim_order(it.key, it.wanted, home)):
            path, old = self.free_name(rival.wanted, rival.key, leaving), on_disk(self._root, rival.path)
            files.rename(self._db, rival.id, path)
            if path != rival.path and os.path.isfile(old):
                self._journal.remove(rival.path)
                moves.append((shutil.copy2(old, scratch_name(self._journal.scratch)), path))
        for staged, path in moves:
            self._journal.move(staged, path)
        files.settle_names(self._db)

    def _can_hold(self, folder: str, leaving: Collection[str]) -> bool:
        if folder in self._open_folders:
            return True
        for path in folders_of(posixpath.join(folder, "")):
            place = on_disk(self._root, path)
            # A symbolic link could lead out of the mirror.
            blocked = os.path.islink(place) or (os.path.lexists(place) and not os.path.isdir(place))
            if (blocked and path not in leaving) or files.is_file(self._db, path):
                return False
        if len(self._open_folders) >= _REMEMBERED_FOLDERS:
            self._open_folders.clear()
        self._open_folders.add(folder)
        return True


def folders_of(path: str) -> Iterator[str]:
    """The folders that hold a path, the innermost first."""
    while path := posixpath.dirname(path):
        yield path
