"""Opening a crawl database: its format, its one writer and its settings."""

import json
import sqlite3
from importlib.resources import files
from pathlib import Path
from typing import Any

from crawlproject.errors import UserError

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"crwl")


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
    """A writer always has a transaction open, which only `commit` ends."""

    def __init__(self, path: Path, *, write: bool = False) -> None:
        self.path = path
        self._lock = Lock(path.with_name(path.name + ".lock"), path) if write else None
        try:
            self.connection = _connect(path, write)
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

    def close(self) -> None:
        """What was not committed is dropped."""
        self.connection.close()
        if self._lock:
            self._lock.release()


def _connect(path: Path, write: bool) -> sqlite3.Connection:
    mode = "rwc" if write else "rw"  # a reader that may write cleans up the log files behind itself
    try:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode={mode}", uri=True, isolation_level=None)
        ((owner, version, tables),) = connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
    except sqlite3.DatabaseError as error:
        raise UserError(f"cannot open {path} as a crawl database: {error}") from error
    is_new = write and not tables
    if not is_new and (owner != _APPLICATION_ID or version > FORMAT):
        connection.close()
        ours = owner == _APPLICATION_ID
        raise UserError(
            f"{path} was written by a newer crawlproject" if ours else f"{path} is not a crawl database"
        )
    connection.execute("PRAGMA cache_size=-8192")
    if not write:
        connection.execute("PRAGMA query_only=ON")
        return connection
    connection.executescript(
        "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=8000"
    )
    if is_new:
        schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
        connection.executescript(
            f"BEGIN; {schema}; PRAGMA application_id={_APPLICATION_ID}; PRAGMA user_version={FORMAT}; COMMIT"
        )
    connection.execute("BEGIN")
    return connection
