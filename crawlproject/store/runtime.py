"""What the runtime's table and twins are made from."""

from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy import names
from crawlproject.policy.kinds import Kind, Role
from crawlproject.store import graph
from crawlproject.store.database import Database

_TYPE = "coalesce(media_type, '')"


class SavedUrl(NamedTuple):
    url: str
    path: str
    size: int
    media_type: str
    content_type: str
    encoding: str
    undo: bytes | None


def is_used(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM files WHERE scripted"))


def uses(db: Database) -> list[tuple[int, int, str]]:
    """The target, kind and text of the references by which pages load things. A guess's text is left out."""
    graph.index_referrers(db)
    return db.execute(
        f"SELECT DISTINCT dst, kind, CASE kind WHEN {Kind.GUESS} THEN '' ELSE text END FROM urls"
        f" CROSS JOIN refs ON dst = id AND kind IN ({Kind.ASSET}, {Kind.GUESS}, {Kind.LOADED})"
    ).fetchall()


def loads_from_web(db: Database) -> bool:
    """Whether some asset was left to the live site, and may be found there."""
    return bool(
        db.value(
            "SELECT 1 FROM urls WHERE roles & ? AND id NOT IN (SELECT id FROM files) AND state != 'redirect'"
            " AND coalesce(status, 0) NOT IN (404, 410)",
            Role.ASSET,
        )
    )


def file_types(db: Database) -> list[tuple[int, str, str]]:
    """The id, path and media type of each URL's file, in an order that does not depend on the crawl's."""
    return db.execute(f"SELECT id, path, {_TYPE} FROM files JOIN urls USING (id) ORDER BY path").fetchall()


def saved_url(db: Database, url_id: int) -> SavedUrl:
    return SavedUrl._make(
        db.execute(
            f"SELECT url, path, files.size, {_TYPE}, content_type, encoding, undo"
            " FROM files JOIN urls USING (id) WHERE id = ?",
            (url_id,),
        ).fetchone()
    )


def answered(db: Database, home: str) -> Iterator[tuple[int, str, str | None, str, bool, bool]]:
    """Each URL that has a file or redirects, those under `home` first.

    Gives its id, key, path and media type, whether it loads the runtime, and whether it redirects.
    """
    return db.execute(
        f"SELECT id, key, path, {_TYPE}, coalesce(scripted, 0), state = 'redirect'"
        " FROM urls LEFT JOIN files USING (id) WHERE path NOT NULL OR state = 'redirect'"
        " ORDER BY instr(key, ?) != 1, key",
        (home,),
    )


def kind_of_file(db: Database, path: str) -> tuple[str, bool]:
    """A file's media type, and whether it loads the runtime."""
    query = f"SELECT {_TYPE}, scripted FROM files JOIN urls USING (id) WHERE folded = ?"
    media_type, scripted = db.execute(query, (names.folded(path),)).fetchone()
    return media_type, scripted
