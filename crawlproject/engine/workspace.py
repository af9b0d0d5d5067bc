"""The folders and the database that a crawl writes to, and its sole right to them."""

import shutil
from contextlib import suppress
from pathlib import Path

from crawlproject.engine.options import Options
from crawlproject.errors import UserError
from crawlproject.policy.urls import site_of
from crawlproject.store import location
from crawlproject.store.database import Database, Lock


class Workspace:
    def __init__(self, options: Options, *, dry: bool = False) -> None:
        """A `dry` one has its database in memory, and leaves nothing."""
        self._options, self._dry = options, dry
        self._made: list[Path] = []
        self._lock: Lock | None = None
        self._is_new = not dry and not options.db.exists()
        self.owns_output = False  # whether this database's crawl has written to the output folder before
        if dry:
            self.db = Database(None)
            return
        try:
            if options.output:
                self._claim_output(options.output)
            self._make(options.db.parent)
            self.db = Database(options.db, write=True)
        except BaseException:
            self._release()
            raise
        try:
            self._check_owner()
        except UserError:
            self.close(keep=False)
            raise

    def announce(self) -> None:
        """Leave word of where this crawl is, once it has begun in earnest."""
        options = self._options
        if self._dry:
            return
        if options.output:
            location.point_to(options.output, options.db)
        # Only a convenience, so a crawl that is started from a read-only folder goes without.
        with suppress(OSError):
            location.remember(options.start, options.db)

    def close(self, *, keep: bool) -> None:
        """Without `keep`, what this run created is removed, so that a failed start leaves nothing."""
        self.db.close()
        if self._is_new and not keep:
            for suffix in ("", ".lock"):
                Path(f"{self._options.db}{suffix}").unlink(missing_ok=True)
        if keep:
            self._made.clear()
        self._release()

    def _claim_output(self, output: Path) -> None:
        self._make(output / location.FOLDER)
        self._lock = Lock(output / location.FOLDER / "lock", output)
        owner = location.database_of(output)
        if owner.exists() and owner.resolve() != self._options.db.resolve():
            raise UserError(f"{output} holds a mirror whose database is {owner}; leave out -a db=")
        self.owns_output = owner.exists()

    def _check_owner(self) -> None:
        options, db = self._options, self.db
        if db.get("start") and site_of(options.start) not in (
            site_of(db.get("start")),
            site_of(db.get("home")),
        ):
            where = f"{options.output} holds a mirror" if options.output else f"{options.db} holds a crawl"
            raise UserError(f"{where} of another site, {db.get('start')}; choose another place")
        db.set(results=options.results and location.path_from(options.db.parent, options.results))
        if options.output:
            db.set(output=location.path_from(options.db.parent, options.output))

    def _make(self, folder: Path) -> None:
        for path in reversed([folder, *folder.parents]):
            if not path.is_dir():
                try:
                    path.mkdir()
                except OSError as error:
                    why = "a file has that name" if path.is_file() else error.strerror
                    raise UserError(f"cannot make the folder {path}: {why}") from error
                self._made.append(path)

    def _release(self) -> None:
        output = self._options.output
        if self._lock and output:
            self._lock.release()
            if output / location.FOLDER in self._made:
                shutil.rmtree(output / location.FOLDER, ignore_errors=True)
        for path in reversed(self._made):
            with suppress(OSError):
                path.rmdir()
