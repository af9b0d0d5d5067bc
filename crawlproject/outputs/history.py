"""The crawl before each of its last updates: a snapshot of the store, and the files replaced since."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from crawlproject.errors import UserError
from crawlproject.files import on_disk, scratch_name, sha256_of
from crawlproject.outputs.mirror.journal import Journal, history_of
from crawlproject.policy.signatures import without_noise
from crawlproject.store import changes, files, history, runs
from crawlproject.store.database import Database

NOTHING_TO_RESTORE = "there is nothing to restore: no update that changed something is in the history"
_LARGEST_COMPARED = 4_000_000


def snapshots_of(database: Path) -> dict[int, Path]:
    """By the run that each one precedes, the oldest first."""
    found = _folder(database).glob("before-*.db")
    return dict(sorted((int(it.stem.removeprefix("before-")), it) for it in found))


def _folder(database: Path) -> Path:
    return database.with_name(database.name + ".history")


class History:
    def __init__(self, db: Database, root: Path | None) -> None:
        """`root` is the mirror's folder, if there is one."""
        self._db, self._root = db, root
        self._journal = Journal(db, root) if root else None

    @property
    def _run_id(self) -> int:
        run = runs.last_run(self._db)
        return run.id if run else 0

    @property
    def _snapshot(self) -> Path:
        return _folder(self._db.path) / f"before-{self._run_id}.db"

    def tidy(self) -> None:
        """Remove what a restore, or a crawl that was killed before its first commit, has left."""
        stale = [path for run_id, path in snapshots_of(self._db.path).items() if run_id > self._run_id]
        for path in stale:
            path.unlink()
        if stale:
            self._collect_garbage()
        self._db.set(restoring=False)

    def begin_update(self) -> None:
        """Call this before the update's first commit."""
        if not self._snapshot.exists():
            self._snapshot.parent.mkdir(exist_ok=True)
            self._db.copy_to(self._snapshot)

    def earlier_outcome(self, url_id: int) -> history.EarlierOutcome | None:
        """What became of a URL in the run before this update."""
        self.begin_update()
        with closing(Database(self._snapshot)) as before:
            return history.earlier_outcome(before, url_id)

    def take_back(self, url_id: int) -> bool:
        """Undo what this update did to one URL, which must be committed and carried out.

        Returns False if the URL had no good response to go back to, and is left without any.
        """
        with closing(Database(self._snapshot)) as before:
            if not history.media_type(before, url_id):
                history.forget_response(self._db, url_id)
                if self._journal and (path := files.path_of(self._db, url_id)):
                    self._journal.remove(path)
                    files.forget(self._db, url_id)
                return False
            history.take_back(self._db, before, url_id, self._run_id)
            old, new = files.get(before, url_id), files.get(self._db, url_id)
        if self._journal is None or old is None or old == new:
            return True
        if new and new.path != old.path:
            self._journal.remove(new.path, preserve=True)
        files.put(self._db, old)
        if not self._bring_back(self._journal, old.path, old.sha256):
            files.forget_validators(self._db, url_id)
        return True

    def compare(self) -> None:
        """Store what this update has changed. This commits."""
        if self._snapshot.exists():
            changes.record(self._db, self._snapshot)

    def end_update(self, keep: int) -> None:
        """Keep the last `keep` updates that changed something."""
        snapshots = snapshots_of(self._db.path)
        if self._snapshot.exists() and not (changes.counts(self._db) or self._files_changed()):
            snapshots.pop(self._run_id).unlink()
        for path in list(snapshots.values())[: max(len(snapshots) - keep, 0)]:
            path.unlink()
        self._collect_garbage()

    def restore(self) -> None:
        """Go back to before the last update that changed something."""
        if not self._db.get("restoring"):  # else a restore was cut off, and this completes it
            self.tidy()
            if not (snapshots := snapshots_of(self._db.path)):
                raise UserError(NOTHING_TO_RESTORE)
            self._go_back_to(snapshots[max(snapshots)])
        if self._journal:
            self._journal.carry_out()
            self._journal.clear_scratch()
        self.tidy()
        self._db.commit()

    def _go_back_to(self, snapshot: Path) -> None:
        """The moves are written into a copy of the snapshot, which then replaces the store in one step."""
        draft = snapshot.with_name("restoring.part")
        for suffix in ("", "-wal", "-shm"):
            Path(f"{draft}{suffix}").unlink(missing_ok=True)
        shutil.copyfile(snapshot, draft)
        with closing(Database(draft, write=True)) as before:
            files.clear_moves(before)
            if self._journal and self._root:
                self._journal.recover()
                self._plan_moves(before, Journal(before, self._root))
            before.set(restoring=True, output=self._db.get("output"))
            self._db.replace_with(before)
        for suffix in ("", ".lock"):
            Path(f"{draft}{suffix}").unlink()

    def _plan_moves(self, before: Database, journal: Journal) -> None:
        current = {path: sha256 for _, path, sha256 in files.digests(self._db)}
        homes = {sha256: path for path, sha256 in current.items()}
        wanted = list(files.digests(before))
        for path in current.keys() - {path for _, path, _ in wanted}:
            journal.remove(path, preserve=True)
        for file_id, path, sha256 in wanted:
            if (
                path not in current
                and os.path.lexists(on_disk(self._root or "", path))
                and not self._is_ours(path)
            ):
                files.forget(before, file_id)  # the user has put a file there since
            elif current.get(path) != sha256:
                self._bring_back(journal, path, sha256, homes.get(sha256))

    def _is_ours(self, path: str) -> bool:
        """Whether the update has made this path a folder, or given it another letter case."""
        return files.is_taken(self._db, path)

    def _bring_back(self, journal: Journal, path: str, sha256: str, elsewhere: str | None = None) -> bool:
        """False if the file was already damaged when it was replaced."""
        assert self._root
        for source in (history_of(self._root) / sha256, Path(on_disk(self._root, elsewhere or path))):
            if sha256_of(source) == sha256:
                # A copy, since a link would let an edit of the mirror's file change the history too.
                journal.move(shutil.copy2(source, scratch_name(journal.scratch)), path, preserve=True)
                return True
        return False

    def _files_changed(self) -> bool:
        """A page that differs only in a token, or in a time in a script, has not changed."""
        if self._root is None:
            return False
        with closing(Database(self._snapshot)) as before:
            old = {path: sha256 for _, path, sha256 in files.digests(before)}
        for _, path, sha256 in files.digests(self._db):
            was = old.pop(path, None)
            if was != sha256 and (
                was is None or _differ(history_of(self._root) / was, Path(on_disk(self._root, path)))
            ):
                return True
        return bool(old)

    def _collect_garbage(self) -> None:
        folder = history_of(self._root) if self._root else None
        if folder and folder.is_dir():
            for name in set(os.listdir(folder)).difference(self._needed()):
                os.unlink(folder / name)
        for emptied in filter(None, (folder, _folder(self._db.path))):
            with suppress(OSError):
                emptied.rmdir()

    def _needed(self) -> Iterator[str]:
        for snapshot in snapshots_of(self._db.path).values():
            with closing(Database(snapshot)) as before:
                yield from (sha256 for _, _, sha256 in files.digests(before))


def _differ(old: Path, new: Path) -> bool:
    if not all(it.is_file() and it.stat().st_size <= _LARGEST_COMPARED for it in (old, new)):
        return True
    return without_noise(old.read_bytes()) != without_noise(new.read_bytes())
