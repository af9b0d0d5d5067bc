"""The URLs that were left out as traps, each with its pattern and its cause."""

from typing import NamedTuple

from crawlproject.policy.kinds import Kind, Skip, State
from crawlproject.policy.shapes import shape_of, without_tokens
from crawlproject.policy.traps import Cause, matches_any
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

# A row outlives its refusal, so that an update that replays a page's links still knows the cause.
_IS_REFUSED = f"state = '{State.SKIPPED}' AND reason = '{Skip.TRAP}'"
_CURRENT = f"refusals JOIN urls USING (id) WHERE {_IS_REFUSED}"
# An update may find a reason to release a link before it has come to the page that holds it.
_IS_AHEAD = (
    f"state = '{State.UNREACHED}' AND EXISTS"
    f" (SELECT 1 FROM refs WHERE src = source AND kind = {Kind.TRAPPED} AND dst = urls.id)"
)
_RELEASABLE = f"refusals JOIN urls USING (id) WHERE ({_IS_REFUSED} OR {_IS_AHEAD})"


class LeftOut(NamedTuple):
    """The URLs of one pattern that were left out for one cause."""

    pattern: str
    cause: str  # a clause that completes "left out because"
    urls: int
    example: str

    @property
    def option(self) -> str:
        """The argument that takes them in, quoted for a shell."""
        return "-a follow='" + self.pattern.replace("'", "*") + "'"


def left_out(db: Database) -> list[LeftOut]:
    """Largest first."""
    rows = db.execute(
        f"SELECT pattern, cause, count(*), url, min(id) FROM {_CURRENT}"
        " GROUP BY pattern, cause ORDER BY count(*) DESC, pattern, cause"
    )
    return [LeftOut(pattern, Cause[cause], count, url) for pattern, cause, count, url, _ in rows]


def left_out_with(db: Database, url_id: int) -> LeftOut | None:
    """The entry of `left_out` that counts this URL."""
    group = db.execute(f"SELECT pattern, cause FROM {_CURRENT} AND id = ?", (url_id,)).fetchone()
    if group is None:
        return None
    query = f"SELECT count(*), url, min(id) FROM {_CURRENT} AND pattern = ? AND cause = ?"
    count, url, _ = db.execute(query, group).fetchone()
    return LeftOut(group[0], Cause[group[1]], count, url)


def same_page(db: Database, url: str) -> int | None:
    """The page that a URL has been seen to give under other session ids."""
    query = "SELECT first FROM samples WHERE pattern = ? AND cause = ? AND NOT cleared AND marked > 1"
    page: int | None = db.value(query, without_tokens(url), Cause.SESSION.name)
    return page


class Refusals:
    """A URL is refused either for its pattern's samples, or as a link in a stale run."""

    def __init__(self, db: Database, frontier: Frontier) -> None:
        self._db, self._frontier = db, frontier

    def add_for_samples(self, url_id: int, pattern: str, cause: Cause) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO refusals VALUES (?1, ?2, ?3, ?2, NULL, NULL)",
            (url_id, pattern, cause.name),
        )

    def add_link(
        self, url_id: int, url: str, pattern: str, cause: Cause, source: int, run: str | None
    ) -> None:
        awaits = shape_of(url) if cause is Cause.DISOWNED else None
        self._db.execute(
            "INSERT OR REPLACE INTO refusals VALUES (?, ?, ?, ?, ?, ?)",
            (url_id, pattern, cause.name, awaits, source, run),
        )

    def has(self, url_id: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM refusals WHERE id = ? AND source IS NULL", url_id))

    def links_of(self, page_id: int) -> list[tuple[str, Cause]]:
        """The links that were refused when a page was last read, and that nothing has released since."""
        query = (
            "SELECT url, cause FROM refs JOIN urls ON urls.id = dst JOIN refusals ON refusals.id = dst"
            f" WHERE src = ? AND kind = {Kind.TRAPPED}"
        )
        return [(url, Cause[cause]) for url, cause in self._db.execute(query, (page_id,))]

    def release_pattern(self, pattern: str, most: int = -1, *, with_links: bool = False) -> None:
        """Queue the URLs that wait for a pattern's samples."""
        self._release("awaits = ?" + ("" if with_links else " AND source IS NULL"), (pattern,), most)

    def release_run(self, run: str, cause: Cause, most: int) -> int:
        return self._release("refusals.run = ? AND cause = ?", (run, cause.name), most)

    def release_page(self, page_id: int) -> None:
        self._restore_links("src = ?", page_id)
        self._frontier.replay(page_id)

    def release_for_update(self, patterns: tuple[str, ...]) -> None:
        """A page that answers 304 offers its stored links, so those that are now wanted must be restored."""
        if not self._db.value("SELECT 1 FROM contributions"):
            self._restore_links("1")  # an earlier release refused them, by other rules
        elif patterns:
            self._db.connection.create_function("is_followed", 1, lambda url: matches_any(url, patterns))
            is_followed = "(SELECT is_followed(url) FROM urls WHERE id = dst)"
            self._restore_links(is_followed)
            self._db.execute(
                f"UPDATE OR REPLACE refs SET kind = {Kind.ASSET} WHERE kind = {Kind.WITHHELD}"
                f" AND ({is_followed} OR (SELECT is_followed(url) FROM urls WHERE id = src))"
            )

    def _restore_links(self, condition: str, *values: object) -> None:
        self._db.execute(
            f"UPDATE OR REPLACE refs SET kind = {Kind.LINK} WHERE kind = {Kind.TRAPPED} AND {condition}",
            values,
        )

    def _release(self, condition: str, values: tuple[object, ...], most: int) -> int:
        query = f"SELECT id, source FROM {_RELEASABLE} AND {condition} ORDER BY id LIMIT ?"
        rows = self._db.execute(query, (*values, most)).fetchall()
        for url_id, source in rows:
            if source is None:
                self._db.execute("DELETE FROM refusals WHERE id = ?", (url_id,))
                self._frontier.requeue(url_id)
            else:
                self._restore_links("src = ? AND dst = ?", source, url_id)
        for source in {source for _, source in rows} - {None}:
            if self._frontier.entry(source).live:
                self._frontier.replay(source)
        return len(rows)
