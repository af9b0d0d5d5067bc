"""A few saved pages of each kind."""

from crawlproject.policy import media
from crawlproject.policy.kinds import Kind
from crawlproject.store.database import Database


def pages_of_each_kind(db: Database, each: int, max_kinds: int) -> list[str]:
    """Pages are of one kind if they name the same scripts and style sheets. Common kinds come first."""
    rows = db.execute(
        f"""
        WITH page AS (
            SELECT path, rank, (
                SELECT group_concat(dst) FROM refs JOIN urls AS file ON file.id = dst
                WHERE src = files.id AND kind = {Kind.ASSET} AND file.media_type IN (?, ?)
            ) AS kind
            FROM files JOIN urls USING (id) WHERE media_type = ? AND live AND node
        ), placed AS (
            SELECT path, kind, row_number() OVER (PARTITION BY kind ORDER BY rank, path) AS place,
                   count(*) OVER (PARTITION BY kind) AS pages, min(rank) OVER (PARTITION BY kind) AS nearest
            FROM page
        ), ranked AS (
            SELECT *, dense_rank() OVER (ORDER BY nearest > 0, pages DESC, kind) AS kind_place FROM placed
        )
        SELECT path FROM ranked WHERE kind_place <= ? AND (place - 1) % ((pages + ? - 1) / ?) = 0
        ORDER BY kind_place, place
        """,
        (media.SCRIPT, media.CSS, media.HTML, max_kinds, each, each),
    )
    return [path for (path,) in rows]
