"""A second try at the files that scripts name."""

from crawlproject.policy import urls
from crawlproject.policy.kinds import Kind, Skip
from crawlproject.store import graph
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

_MOST_FOLDERS = 3


def guess_again(db: Database, frontier: Frontier) -> None:
    """A name that is not beside its script may be beside a page that loads it, as `fetch` has it."""
    graph.index_referrers(db)
    wrong = db.execute(
        f"SELECT src, text FROM urls CROSS JOIN refs ON dst = id AND kind = {Kind.GUESS}"
        " WHERE state = 'skipped' AND reason IN (?, ?) AND text != '' ORDER BY src",
        (Skip.WRONG_GUESS, Skip.OFFSITE_ASSET),
    ).fetchall()
    folders: dict[int, list[str]] = {}
    for script, name in wrong:
        if script not in folders:
            pages = db.execute(
                f"SELECT url FROM refs JOIN urls ON id = src WHERE dst = ? AND kind = {Kind.ASSET} AND live"
                " ORDER BY rank, url",
                (script,),
            )
            folders[script] = list(dict.fromkeys(urls.folder_of(url) for (url,) in pages))[:_MOST_FOLDERS]
        for folder in folders[script]:
            if url := urls.resolve(name, folder):
                frontier.add_ref(script, Kind.GUESS, urls.bare(url), "")
