"""A second try at the files that scripts name."""

from itertools import groupby

from crawlproject.policy import urls
from crawlproject.policy.kinds import Kind, Skip
from crawlproject.store import graph
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

_MAX_FOLDERS = 3
_MAX_PAGES = 1_000  # among which those folders are sought


def guess_again(db: Database, frontier: Frontier) -> None:
    """A name may be beside its script, or beside a page that loads it, as `fetch` has it.

    Its server may also insist on the query that the first try left out.
    """
    graph.index_referrers(db)
    wrong = db.execute(
        f"SELECT src, url, text FROM urls CROSS JOIN refs ON dst = id AND kind = {Kind.GUESS}"
        " WHERE state = 'skipped' AND reason IN (?, ?, ?) AND text != '' ORDER BY src",
        (Skip.WRONG_GUESS, Skip.UNLIKELY_GUESS, Skip.OFFSITE_ASSET),
    ).fetchall()
    for script, rows in groupby(wrong, key=lambda row: row[0]):
        folders = _folders(db, frontier, script)
        for _, tried, name in rows:
            path, mark, query = name.partition("?")
            places = [urls.resolve(path, folder) for folder in folders]
            for url in dict.fromkeys([*places, urls.resolve(mark + query, tried)]):
                if url and url != tried:
                    frontier.add_ref(script, Kind.GUESS, urls.bare(url), "")


def _folders(db: Database, frontier: Frontier, script_id: int) -> list[str]:
    """A module that another one imports has the pages of that one."""
    loader = script = frontier.entry(script_id)
    passed = {loader.id}
    while not (pages := _loading_pages(db, loader.id)) and not loader.page:
        if loader.discovery.referrer is None or loader.discovery.referrer in passed:
            break
        loader = frontier.entry(loader.discovery.referrer)
        passed.add(loader.id)
    folders = list(dict.fromkeys(map(urls.folder_of, pages or [loader.url])))
    return [urls.folder_of(script.url), *folders[:_MAX_FOLDERS]]


def _loading_pages(db: Database, script_id: int) -> list[str]:
    return db.column(
        f"SELECT url FROM refs JOIN urls ON id = src WHERE dst = ? AND kind = {Kind.ASSET} AND live"
        f" ORDER BY rank, url LIMIT {_MAX_PAGES}",
        script_id,
    )
