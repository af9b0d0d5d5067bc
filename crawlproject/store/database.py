"""Opening a crawl database: its format, its one writer and its settings."""

import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from crawlproject.errors import UserError
from crawlproject.store import migrations
from crawlproject.store.location import sqlite_uri

_OLDEST_SQLITE = (3, 31)


class Lock:
    """Held by one process at a time. The system lets go of it however that process ends."""

    def __init__(self, path: Path, what: Path) -> None:
        self._connection = sqlite3.connect(path, timeout=0, isolation_level=None)
        try:
            self._connection.executescript("PRAGMA journal_mode=OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            self._connection.close()
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UserError(f"another crawl is running on {what}") from error
            raise

    def release(self) -> None:
        self._connection.close()


class Database:
    """A writer always has a transaction open, which only `commit` ends. Without a path it is in memory."""

    def __init__(self, path: Path | None, *, write: bool = False) -> None:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise UserError(f"SQLite 3.31 or later is needed, and this Python has {sqlite3.sqlite_version}")
        self.path = path or Path(":memory:")
        self._lock = Lock(path.with_name(path.name + ".lock"), path) if write and path else None
        try:
            self.connection = _open_writer(path) if write or path is None else _open_reader(path)
        except BaseException:
            if self._lock:
                self._lock.release()
            raise
        self.execute = self.connection.execute
        self.executemany = self.connection.executemany

    def value(self, query: str, *parameters: object) -> Any:
        """The first column of a query's first row, or None."""
        row = self.execute(query, parameters).fetchone()
        return row[0] if row else None

    def column(self, query: str, *parameters: object) -> list[Any]:
        """The first column of all rows."""
        return [row[0] for row in self.execute(query, parameters)]

    def get(self, name: str) -> Any:
        return json.loads(self.value("SELECT value FROM meta WHERE name = ?", name) or "null")

    def set(self, **values: object) -> None:
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        self.executemany("INSERT OR REPLACE INTO meta VALUES (?, ?)", rows)

    def widen_cache(self) -> None:
        """For a crawl so large that most of its links must be looked up here."""
        self.execute("PRAGMA cache_size=-98304")  # a sort takes as much again

    def commit(self) -> None:
        self.execute("COMMIT")
        self.execute("BEGIN")

    @contextmanager
    def one_moment(self) -> Iterator[None]:
        """A reader's queries in this block see one state, whatever a crawl commits meanwhile."""
        self.execute("BEGIN")
        try:
            yield
        finally:
            self.execute("COMMIT")

    @contextmanager
    def attached(self, path: Path, name: str) -> Iterator[None]:
        """Lets a writer read another database of this format. It commits before and after the block."""
        self.execute("COMMIT")
        self.execute(f"ATTACH ? AS {name}", (str(path),))
        self.execute("BEGIN")
        yield
        self.execute("COMMIT")
        self.execute(f"DETACH {name}")
        self.execute("BEGIN")

    def copy_to(self, path: Path) -> None:
        """Write what is committed to a new file, which appears whole or not at all."""
        partial = path.with_suffix(".part")
        partial.unlink(missing_ok=True)
        with closing(_connect(self.path, "rw")) as source, closing(sqlite3.connect(partial)) as copy:
            copy.execute("PRAGMA journal_mode=OFF")
            source.backup(copy)
            copy.execute("PRAGMA journal_mode=DELETE")
        partial.replace(path)

    def replace_with(self, other: Database) -> None:
        """Become a copy of another writer's database, in one transaction."""
        for database in (self, other):
            database.execute("COMMIT")
        other.connection.backup(self.connection)
        for database in (self, other):
            database.execute("BEGIN")

    def close(self) -> None:
        """What was not committed is dropped."""
        self.connection.close()
        if self._lock:
            self._lock.release()


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    return sqlite3.connect(f"{sqlite_uri(path.resolve())}?mode={mode}", uri=True, isolation_level=None)


def _format_of(connection: sqlite3.Connection, path: Path, *, may_be_new: bool) -> int:
    """0 for an empty database."""
    ((owner, version, tables),) = connection.execute(
        "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    )
    if may_be_new and not tables:
        return 0
    if owner != migrations.APPLICATION_ID or version > migrations.FORMAT:
        connection.close()
        ours = owner == migrations.APPLICATION_ID
        raise UserError(
            f"{path} was written by a newer crawlproject" if ours else f"{path} is not a crawl database"
        )
    return int(version)


def _open_writer(path: Path | None) -> sqlite3.Connection:
    try:
        connection = _connect(path, "rwc") if path else sqlite3.connect(":memory:", isolation_level=None)
        version = _format_of(connection, path, may_be_new=True) if path else 0
    except sqlite3.DatabaseError as error:
        raise UserError(f"cannot open {path} as a crawl database: {error}") from error
    connection.executescript(
        "PRAGMA cache_size=-8192; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
        " PRAGMA wal_autocheckpoint=8000"
    )
    try:
        migrations.upgrade(connection, version)
    except BaseException:
        connection.close()
        raise
    connection.execute("BEGIN")
    return connection


def _open_reader(path: Path) -> sqlite3.Connection:
    """Reading never changes the file: an earlier format is migrated in a private copy."""
    try:
        connection = _connect_reader(path)
        version = _format_of(connection, path, may_be_new=False)
        if version < migrations.FORMAT:
            connection = _private_copy(connection)
            migrations.upgrade(connection, version)
    except sqlite3.DatabaseError as error:
        raise UserError(f"cannot open {path} as a crawl database: {error}") from error
    connection.executescript("PRAGMA cache_size=-8192; PRAGMA query_only=ON")
    return connection


def _connect_reader(path: Path) -> sqlite3.Connection:
    log = Path(f"{path}-wal")
    if os.access(path, os.W_OK) and os.access(path.parent, os.W_OK):
        # A reader that may write removes the empty log that it makes, but would fold in a killed crawl's.
        return _connect(path, "ro" if log.exists() else "rw")
    if not log.exists():
        return _connect(path, "ro&immutable=1")
    if Path(f"{path}-shm").exists():
        return _connect(path, "ro")
    # SQLite reads a log only with its index, which it cannot make in a read-only folder.
    with tempfile.TemporaryDirectory() as folder:
        for file in (path, log):
            shutil.copyfile(file, Path(folder, file.name))
        return _private_copy(_connect(Path(folder, path.name), "rw"))


def _private_copy(source: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect("", isolation_level=None)  # a temporary file, which SQLite removes
    with closing(source):
        source.backup(copy)
    return copy
