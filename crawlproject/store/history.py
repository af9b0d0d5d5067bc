"""What the store remembers across runs, and the evidence that an update gathers against it."""

from collections.abc import Collection
from typing import NamedTuple

from crawlproject.policy.kinds import Kind
from crawlproject.store.database import Database

_PAGE = "media_type IN ('text/html', 'application/xhtml+xml')"
_LAST_GOOD_RESPONSE = (
    "media_type size title score etag modified heading description canonical robots digest content_digest"
    " signature parser"
).split()
_TABLES_OF_A_RESPONSE = {"refs": "src", "renderings": "id", "link_notes": "id", "contributions": "id"}


class EarlierOutcome(NamedTuple):
    state: str
    reason: str
    status: int | None
    location: str | None


class Held(NamedTuple):
    id: int
    url: str
    cause: str
    signature: bytes | None


def add_version(db: Database, url_id: int, run_id: int, digest: bytes) -> None:
    db.execute("INSERT OR REPLACE INTO versions VALUES (?, ?, ?)", (url_id, run_id, digest))


def saved_pages(db: Database) -> int:
    return int(db.value(f"SELECT count(*) FROM urls WHERE {_PAGE} AND NOT gone"))


def last_page(db: Database, origin: str) -> tuple[str, bytes] | None:
    """The URL and the signature of the page that was found last among those that are done."""
    row: tuple[str, bytes] | None = db.execute(
        f"SELECT url, signature FROM urls WHERE origin = ? AND state = 'done' AND {_PAGE}"
        " AND signature NOT NULL ORDER BY id DESC",
        (origin,),
    ).fetchone()
    return row


def linked_pages(db: Database, url_id: int) -> list[str]:
    """The pages that a page linked to in its last good response, as far as they were fetched."""
    return db.column(
        f"SELECT url FROM refs JOIN urls ON id = dst WHERE src = ? AND kind = {Kind.LINK} AND {_PAGE}"
        " AND NOT gone ORDER BY id",
        url_id,
    )


def media_type(db: Database, url_id: int) -> str:
    return db.value("SELECT media_type FROM urls WHERE id = ?", url_id) or ""


def signature(db: Database, url_id: int) -> bytes | None:
    found: bytes | None = db.value("SELECT signature FROM urls WHERE id = ?", url_id)
    return found


def outline(db: Database, url_id: int) -> list[str]:
    """What the store itself keeps of a response, a line each."""
    names = ("title", "heading", "description", "size")
    row = db.execute(f"SELECT {', '.join(names)} FROM urls WHERE id = ?", (url_id,)).fetchone()
    return [f"{name}: {value}" for name, value in zip(names, row, strict=True) if value]


def hold(db: Database, url_id: int, cause: str, signature: bytes | None) -> None:
    db.execute("INSERT OR REPLACE INTO held VALUES (?, ?, ?)", (url_id, cause, signature))


def held(db: Database) -> list[Held]:
    query = "SELECT id, url, cause, held.signature FROM held JOIN urls USING (id) ORDER BY url"
    return list(map(Held._make, db.execute(query)))


def release(db: Database, url_id: int) -> None:
    db.execute("DELETE FROM held WHERE id = ?", (url_id,))


def add_replacement(db: Database, url_id: int, new: bytes, old: bytes) -> int:
    """Returns how many different responses the signature `new` has replaced. `old` is empty for none."""
    db.execute("INSERT OR REPLACE INTO replacements VALUES (?, ?, ?)", (new, url_id, old))
    return int(db.value("SELECT count(DISTINCT nullif(old, x'')) FROM replacements WHERE new = ?", new))


def replaced_by(db: Database, signature: bytes) -> list[int]:
    """The URLs that took a response with this signature, and have not been taken back."""
    return db.column(
        "SELECT id FROM replacements WHERE new = ? AND id NOT IN (SELECT id FROM held)", signature
    )


def with_signature(db: Database, half: bytes, run_id: int) -> list[int]:
    """The URLs that have given this response in a run."""
    return db.column(
        "SELECT id FROM urls WHERE substr(signature, -?) = ?"
        " AND (state = 'redirect' OR (state = 'done' AND run = ?))",
        *(len(half), half, run_id),
    )


def forget_response(db: Database, url_id: int) -> None:
    assignments = ", ".join(f"{it} = NULL" for it in _LAST_GOOD_RESPONSE if it != "parser")
    db.execute(f"UPDATE urls SET {assignments}, run = 0 WHERE id = ?", (url_id,))
    for table, column in (*_TABLES_OF_A_RESPONSE.items(), ("versions", "id"), ("replacements", "id")):
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (url_id,))


def take_back(db: Database, before: Database, url_id: int, run_id: int) -> None:
    """Give a URL the response and the references that it had before this run."""
    columns = ", ".join(_LAST_GOOD_RESPONSE)
    row = before.execute(f"SELECT {columns} FROM urls WHERE id = ?", (url_id,)).fetchone()
    marks = ", ".join("?" * len(row))
    # Only a URL that was done before counts as fetched in this run. Any other is requested again.
    valid_in = run_id if before.value("SELECT state = 'done' FROM urls WHERE id = ?", url_id) else 0
    db.execute(
        f"UPDATE urls SET ({columns}) = ({marks}), state = 'done', status = 200, live = 1, run = ?"
        " WHERE id = ?",
        (*row, valid_in, url_id),
    )
    db.execute("DELETE FROM versions WHERE id = ? AND run = ?", (url_id, run_id))
    for table, column in _TABLES_OF_A_RESPONSE.items():
        db.execute(f"DELETE FROM {table} WHERE {column} = ?", (url_id,))
        if rows := before.execute(f"SELECT * FROM {table} WHERE {column} = ?", (url_id,)).fetchall():
            db.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def earlier_outcome(before: Database, url_id: int) -> EarlierOutcome | None:
    row = before.execute(
        "SELECT state, reason, status, (SELECT url || CASE text WHEN '' THEN '' ELSE '#' || text END"
        f" FROM refs JOIN urls ON id = dst WHERE src = ?1 AND kind = {Kind.REDIRECT})"
        " FROM urls WHERE id = ?1",
        (url_id,),
    ).fetchone()
    return EarlierOutcome._make(row) if row else None


def unreached_newcomers(db: Database) -> Collection[int]:
    """URLs that got their first file in this run, and that nothing leads to any more."""
    return db.column("SELECT id FROM urls JOIN files USING (id) WHERE state = 'unreached' AND NOT settled")
