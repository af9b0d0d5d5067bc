"""Questions about the stored link graph."""

from collections.abc import Iterator

from crawlproject.policy import limits
from crawlproject.policy.kinds import Kind, Role
from crawlproject.store.database import Database


def index_referrers(db: Database) -> None:
    """Made once the frontier is empty, which is several times cheaper than keeping it up all along."""
    db.execute("CREATE INDEX IF NOT EXISTS refs_by_target ON refs (dst, kind)")


def drop_referrer_index(db: Database) -> None:
    db.execute("DROP INDEX IF EXISTS refs_by_target")


def count_in_degrees(db: Database) -> None:
    index_referrers(db)
    db.execute("CREATE TEMP TABLE counted (id INTEGER PRIMARY KEY)")
    db.execute("INSERT INTO counted SELECT id FROM urls WHERE live AND page")
    db.execute(
        "UPDATE urls SET in_degree = (SELECT count(*) FROM refs WHERE dst = urls.id"
        f" AND kind IN ({Kind.LINK}, {Kind.TRAPPED}) AND +src IN counted) WHERE node"
    )
    db.execute("DROP TABLE counted")


def starts(db: Database) -> list[str]:
    """With the URLs that they redirect to."""
    return db.column(f"SELECT url FROM urls WHERE roles & {Role.START}")


def given_starts(db: Database) -> list[str]:
    return db.column(f"SELECT url FROM urls WHERE roles & {Role.START} AND hops = 0 ORDER BY id")


def levels(db: Database, deepest: int | None) -> Iterator[tuple[int, str]]:
    """Each linked URL with its depth, from level 1 down and sorted."""
    return db.execute(
        f"SELECT depth, url FROM urls WHERE node AND roles & {Role.LINKED} AND depth BETWEEN 1 AND ?"
        " ORDER BY depth, url",
        (1 << 60 if deepest is None else deepest,),
    )


def watch_levels(db: Database) -> None:
    db.execute("CREATE INDEX IF NOT EXISTS open_levels ON urls (depth) WHERE state IN ('queued', 'leased')")


def open_level(db: Database) -> int | None:
    """The least depth with a page still to be read. That level and those above it are complete."""
    level: int | None = db.value("SELECT min(depth) FROM urls WHERE state IN ('queued', 'leased')")
    return level


def most_linked(db: Database, count: int) -> list[tuple[int, int | None, str]]:
    query = "SELECT in_degree, depth, url FROM nodes ORDER BY in_degree DESC, url LIMIT ?"
    return db.execute(query, (count,)).fetchall()


def redirect_chain(db: Database, url_id: int) -> list[tuple[int, str]]:
    """The ids that a URL's redirects lead through, each with its fragment. A loop is walked once."""
    chain: dict[int, str] = {}
    while len(chain) <= limits.REDIRECTS:
        step = db.execute(
            f"SELECT dst, text FROM refs JOIN urls ON id = src WHERE src = ? AND kind = {Kind.REDIRECT}"
            " AND state = 'redirect'",
            (url_id,),
        ).fetchone()
        if step is None or step[0] in chain:
            break
        url_id, chain[step[0]] = step
    return list(chain.items())


def linking_page(db: Database, url_id: int) -> str | None:
    """A page that refers to this URL, or to the redirect that leads to it."""
    for _ in range(limits.REDIRECTS + 2):
        row = db.execute(
            "SELECT page.id, page.url, page.state FROM urls JOIN urls AS page ON page.id = urls.referrer"
            " WHERE urls.id = ?",
            (url_id,),
        ).fetchone()
        if row is None or row[2] != "redirect":
            return row[1] if row else None
        url_id = row[0]
    return None


def parsed_as(db: Database, url_id: int) -> tuple[str, str, int]:
    """A URL, its key, and the version of the parser that found its references."""
    url, key, parser = db.execute("SELECT url, key, parser FROM urls WHERE id = ?", (url_id,)).fetchone()
    return url, key, parser


def link_text(db: Database, url_id: int) -> str:
    """The text of the link by which a URL, or the redirect that leads to it, was reached."""
    for _ in range(limits.REDIRECTS + 2):
        row = db.execute(
            "SELECT src, kind, text FROM urls JOIN refs ON src = referrer AND dst = id"
            f" WHERE id = ? AND kind IN ({Kind.LINK}, {Kind.REDIRECT}) ORDER BY kind",
            (url_id,),
        ).fetchone()
        if row is None or row[1] == Kind.LINK:
            return row[2] if row else ""
        url_id = row[0]
    return ""
