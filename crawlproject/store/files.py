"""The mirror's files, and the changes to its folder that are committed but perhaps not made yet."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawlproject.policy import names
from crawlproject.policy.kinds import Kind, Role, Skip
from crawlproject.store.database import Database

# Files that the crawler makes up have no URL. The landing page has this id, and the others lower ones.
LANDING_ID = 0
_REWRITTEN = f"kind NOT IN {Kind.GUESS, Kind.LOADED, Kind.REDIRECT, Kind.LISTED, Kind.SITEMAP, Kind.NAMED}"


class File(NamedTuple):
    id: int
    path: str
    wanted: str
    settled: bool
    size: int
    sha256: str
    content_type: str
    encoding: str
    undo: bytes | None
    link_digest: bytes | None
    scripted: bool


class Move(NamedTuple):
    staged: str | None  # None removes the file
    path: str
    preserve: bool  # the file that it replaces or removes goes to the history


class Rival(NamedTuple):
    id: int
    key: str
    wanted: str
    path: str


_FILE = f"SELECT {', '.join(File._fields)} FROM files"
_PUT = (
    f"INSERT OR REPLACE INTO files (folded, {', '.join(File._fields)}) VALUES (?{', ?' * len(File._fields)})"
)
_UNSETTLED = "SELECT id, key, wanted, path FROM files JOIN urls USING (id) WHERE NOT settled AND "


def get(db: Database, file_id: int) -> File | None:
    row = db.execute(_FILE + " WHERE id = ?", (file_id,)).fetchone()
    return File._make(row) if row else None


def path_of(db: Database, file_id: int) -> str | None:
    path: str | None = db.value("SELECT path FROM files WHERE id = ?", file_id)
    return path


def digests(db: Database) -> Iterator[tuple[int, str, str]]:
    """The id, path and SHA-256 of each file."""
    return db.execute("SELECT id, path, sha256 FROM files")


def totals(db: Database) -> tuple[int, float]:
    """The number and the bytes of the files that came from the site."""
    count, size = db.execute(f"SELECT count(*), total(size) FROM files WHERE id > {LANDING_ID}").fetchone()
    return count, size


def put(db: Database, file: File) -> None:
    db.execute(_PUT, (names.folded(file.path), *file))


def forget(db: Database, file_id: int) -> None:
    db.execute("DELETE FROM files WHERE id = ?", (file_id,))
    forget_validators(db, file_id)


def forget_validators(db: Database, url_id: int) -> None:
    """A 304 must never stand for a file that the mirror does not have."""
    db.execute("UPDATE urls SET etag = NULL, modified = NULL, run = 0 WHERE id = ?", (url_id,))


def generated(db: Database) -> dict[str, int]:
    """The ids of the files that the crawler made up, the landing page aside, by the name they asked for."""
    return dict(db.execute(f"SELECT wanted, id FROM files WHERE id < {LANDING_ID}"))


def start_file(db: Database) -> tuple[str, str] | None:
    """The path and the URL of the first start that is saved."""
    row: tuple[str, str] | None = db.execute(
        f"SELECT path, url FROM urls JOIN files USING (id) WHERE roles & {Role.START} AND state = 'done'"
        " ORDER BY id"
    ).fetchone()
    return row


def unwanted(db: Database) -> list[int]:
    """Files whose URLs the finished crawl did not reach, refused, or found moved for good."""
    return db.column(
        "SELECT id FROM files JOIN urls USING (id) WHERE state IN ('unreached', 'checked')"
        " OR (state = 'skipped' AND reason NOT IN (?, ?)) OR (state = 'redirect' AND status IN (301, 308))",
        Skip.BUDGET,
        Skip.QUEUE_FULL,
    )


def is_taken(db: Database, path: str) -> bool:
    """By a file, or by a folder, on a disk that ignores letter case."""
    # "0" follows "/", so the range holds all that a folder of this name would.
    query = "SELECT 1 FROM files WHERE folded = ?1 OR (folded > ?1 || '/' AND folded < ?1 || '0')"
    return bool(db.value(query, names.folded(path)))


def is_file(db: Database, path: str) -> bool:
    return bool(db.value("SELECT 1 FROM files WHERE folded = ?", names.folded(path)))


def displaced(db: Database) -> list[Rival]:
    """New files that did not get the name they asked for."""
    return list(map(Rival._make, db.execute(_UNSETTLED + "path != wanted")))


def unsettled_at(db: Database, path: str) -> list[Rival]:
    return list(map(Rival._make, db.execute(_UNSETTLED + "folded = ?", (names.folded(path),))))


def release_names(db: Database, ids: Iterable[int]) -> None:
    db.executemany("UPDATE files SET folded = NULL WHERE id = ?", [(it,) for it in ids])


def rename(db: Database, file_id: int, path: str) -> None:
    db.execute("UPDATE files SET path = ?, folded = ? WHERE id = ?", (path, names.folded(path), file_id))


def settle_names(db: Database) -> None:
    db.execute("UPDATE files SET settled = 1 WHERE NOT settled")


def add_move(db: Database, move: Move) -> None:
    db.execute("INSERT INTO moves (staged, path, preserve) VALUES (?, ?, ?)", move)


def cancel_move(db: Database, path: str) -> None:
    db.execute("DELETE FROM moves WHERE path = ? AND staged NOT NULL", (path,))


def pending_moves(db: Database) -> list[Move]:
    return list(map(Move._make, db.execute("SELECT staged, path, preserve FROM moves ORDER BY id")))


def clear_moves(db: Database, *, removals_only: bool = False) -> None:
    db.execute("DELETE FROM moves" + (" WHERE staged IS NULL" if removals_only else ""))


def link_target(db: Database, url_id: int) -> tuple[str, str, str, int | None, str | None]:
    """A URL with its state, reason, status and file."""
    query = "SELECT url, state, reason, status, path FROM urls LEFT JOIN files USING (id) WHERE id = ?"
    url, state, reason, status, path = db.execute(query, (url_id,)).fetchone()
    return url, state, reason, status, path


def referenced(db: Database) -> Iterator[tuple[int, int, str, str, str | None]]:
    """For each URL and each kind of rewritten reference to it: id, kind, key, state and file."""
    return db.execute(
        f"SELECT dst, kind, key, state, path FROM (SELECT DISTINCT dst, kind FROM refs WHERE {_REWRITTEN})"
        " JOIN urls ON urls.id = dst LEFT JOIN files ON files.id = dst"
    )


def documents_with(
    db: Database, overrides: Iterable[tuple[int, int, str, str]]
) -> Iterator[tuple[int, str, bytes, str | None, str]]:
    """Each linked file's id, path and link digest, once for every override (id, kind, key, target) in it."""
    db.execute("CREATE TEMP TABLE IF NOT EXISTS overrides (dst, kind, key, target, PRIMARY KEY (dst, kind))")
    # Without its type, `src` could not be looked up by the index, and each file would scan the table.
    db.execute("CREATE TEMP TABLE IF NOT EXISTS overridden (src INTEGER, key, target)")
    db.execute("CREATE INDEX IF NOT EXISTS temp.overridden_source ON overridden (src)")
    db.execute("DELETE FROM overrides")
    db.execute("DELETE FROM overridden")
    db.executemany("INSERT INTO overrides VALUES (?, ?, ?, ?)", overrides)
    db.execute(
        "INSERT INTO overridden SELECT src, key, target FROM overrides CROSS JOIN refs USING (dst, kind)"
    )
    return db.execute(
        "SELECT id, path, link_digest, key, target FROM files LEFT JOIN overridden ON src = id"
        " WHERE link_digest NOT NULL ORDER BY id"
    )
