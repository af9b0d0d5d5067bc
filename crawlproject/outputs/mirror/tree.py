"""The saved files: which URL has which, and putting new ones in place."""

import html
import os
from collections.abc import Iterator
from pathlib import Path

from crawlproject.files import Staged, sha256_of, stage
from crawlproject.outputs.mirror.journal import Journal
from crawlproject.outputs.mirror.naming import LANDING_ID, Naming
from crawlproject.parse.parser import ParseResult
from crawlproject.policy import names
from crawlproject.store.database import Database

INDEX = "index.html"
_LANDING = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={href}">
<title>{url}</title>
<p>A copy of <a href="{href}">{url}</a></p>
"""


def damaged_files(db: Database, root: Path) -> Iterator[tuple[int, str, bool]]:
    """The id and path of each saved file that is not as it was written, and whether it is there at all."""
    for url_id, path, sha256 in db.execute("SELECT id, path, sha256 FROM files"):
        found = sha256_of(f"{root}/{path}")
        if found != sha256:
            yield url_id, path, found is not None


class Tree:
    def __init__(self, db: Database, root: Path) -> None:
        self._db, self.root = db, root
        self.journal = Journal(db, root)
        self.naming = Naming(db, root, self.journal)
        self._damaged: set[int] = set()

    def find_damage(self) -> list[int]:
        """Make sure that damaged files are fetched whole the next time, and give their ids."""
        for url_id, _, _ in list(damaged_files(self._db, self.root)):
            self._damaged.add(url_id)
            self._db.execute("UPDATE urls SET etag = NULL, modified = NULL WHERE id = ?", (url_id,))
        return sorted(self._damaged - {LANDING_ID})

    def forget_missing(self) -> None:
        """A file that was lost and could not be fetched again is no longer part of the mirror."""
        for url_id in self._damaged:
            if not os.path.isfile(f"{self.root}/{self.path_of(url_id)}"):
                self._db.execute("DELETE FROM files WHERE id = ?", (url_id,))

    def path_of(self, url_id: int, wanted: str | None = None) -> str | None:
        """A URL's file; with `wanted`, only if it got its name when it asked for that one."""
        query = "SELECT path FROM files WHERE id = ? AND wanted = coalesce(?, wanted)"
        path: str | None = self._db.value(query, url_id, wanted)
        return path

    def keep(
        self, url_id: int, key: str, wanted: str, staged: Staged, content_type: str, parsed: ParseResult
    ) -> str:
        """Make a staged file this URL's copy, and return its path."""
        path: str
        old = self._db.execute(
            "SELECT path, wanted, settled, sha256 FROM files WHERE id = ?", (url_id,)
        ).fetchone()
        if old and old[1] == wanted and not os.path.isdir(f"{self.root}/{old[0]}"):
            path, _, settled, sha256 = old
        else:
            # It is new, or its type has changed and the old name would no longer open.
            leaving = self.drop(url_id) if old else []
            if url_id != LANDING_ID and names.folded(wanted) == INDEX:
                leaving += self.drop(LANDING_ID)
            path, settled, sha256 = self.naming.free_name(wanted, key, leaving), False, None
        self._db.execute(
            "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(url_id, path, names.folded(path), wanted, int(settled), staged.size, staged.sha256),
                *(content_type, parsed.encoding, parsed.undo, parsed.link_digest),
            ),
        )
        if sha256 == staged.sha256 and url_id not in self._damaged:
            os.unlink(staged.path)
        else:
            self.journal.move(staged.path, path)
        self._damaged.discard(url_id)
        return path

    def add_landing_page(self, start_file: str, start: str) -> str:
        """Let `index.html` open the copy if nothing else has that name. Returns the file to open."""
        if self.path_of(LANDING_ID) is None and not self.naming.is_free(INDEX):
            return start_file
        href = names.relative_reference(INDEX, start_file)
        page = _LANDING.format(href=html.escape(href), url=html.escape(start))
        return self.keep(
            LANDING_ID, start, INDEX, stage(self.journal.scratch, page.encode()), "text/html", ParseResult()
        )

    def drop(self, url_id: int) -> list[str]:
        path = self.path_of(url_id)
        self._db.execute("DELETE FROM files WHERE id = ?", (url_id,))
        if path is None or os.path.isdir(f"{self.root}/{path}"):
            return []
        self.journal.cancel_move(path)
        self.journal.remove(path)
        return [path]
