"""The lines that end a crawl."""

import time
from collections.abc import Iterator

from crawlproject.console import counted, size_text
from crawlproject.engine.crawl import Crawl
from crawlproject.policy.kinds import REMEDIES, Role, Skip
from crawlproject.policy.urls import path_of
from crawlproject.store import graph, runs

_TOP_PAGES = 10
_MOST_PATTERNS = 5
_NOTABLE = (Skip.ROBOTS, Skip.TOO_DEEP, Skip.BUDGET, Skip.QUEUE_FULL, Skip.PRIVATE, Skip.LOGOUT, Skip.IGNORED)


def summary(crawl: Crawl) -> Iterator[str]:
    failed = crawl.db.value(f"SELECT count(*) FROM urls WHERE state = 'failed' AND roles != {Role.GUESS}")
    yield f"{_amount(crawl)}, {counted(failed, 'failure')}, {time.monotonic() - crawl.began:.1f} s."
    if not crawl.complete:
        return
    yield from _left_out(crawl)
    if crawl.options.preset.shows_graph:
        yield from _top_pages(crawl)
    yield from crawl.closing_notes
    yield "Next: scrapy report -o report.html" + (
        " shows each failure and who links to it." if failed else ""
    )


def _amount(crawl: Crawl) -> str:
    db = crawl.db
    verb = "Stopped at" if not crawl.complete else "Updated:" if crawl.run is runs.Run.UPDATE else "Done:"
    if crawl.tree:
        count, size = db.execute("SELECT count(*), total(size) FROM files WHERE id != 0").fetchone()
        amount = f"{counted(count, 'file')}, {size_text(size)}"
    else:
        fetched = db.value("SELECT count(*) FROM urls WHERE state = 'done'")
        amount = f"{counted(db.value('SELECT count(*) FROM nodes'), 'URL')}, {fetched:,} fetched"
    unchanged = crawl.recorder.unchanged
    return f"{verb} {amount}" + (f", {unchanged:,} unchanged" if unchanged else "")


def _left_out(crawl: Crawl) -> Iterator[str]:
    db, options = crawl.db, crawl.options
    skipped = dict(db.execute("SELECT reason, count(*) FROM urls WHERE state = 'skipped' GROUP BY reason"))
    for reason in _NOTABLE:
        if reason in skipped:
            remedy = f"; {REMEDIES[reason]} includes them" if reason in REMEDIES else ""
            yield f"Skipped {counted(skipped[reason], 'URL')} ({reason}){remedy}."
    if online := skipped.get(Skip.OFFSITE_ASSET):
        yield f"Left online: {counted(online, 'asset')} on other hosts; -a assets=any saves them."
    if Skip.TRAP in skipped:
        patterns = [
            pattern
            for (pattern,) in db.execute("SELECT pattern FROM traps ORDER BY length(pattern), pattern")
        ]
        yield f"Skipped {counted(skipped[Skip.TRAP], 'URL')} in a trap; -a traps=off follows them."
        if not crawl.console.hide_links:
            yield from (f"  {pattern}" for pattern in patterns[:_MOST_PATTERNS])
    lost = db.value("SELECT count(*) FROM urls WHERE state = 'unreached' AND media_type NOT NULL")
    if lost:
        yield f"No longer reachable: {counted(lost, 'URL')}" + (
            ", whose files were kept." if crawl.tree else "."
        )
    if options.sitemap:
        listed = db.value(f"SELECT count(*) FROM urls WHERE roles & {Role.LISTED}")
        orphans = db.value("SELECT count(*) FROM nodes WHERE orphan")
        yield f"Sitemaps list {counted(listed, 'URL')}; no link leads to {counted(orphans, 'orphan')}."
    if crawl.tree and options.scope == "host" and path_of(options.start) not in ("/", "/index.html"):
        yield "The whole host was in scope; -a scope=path keeps to the start's folder."


def _top_pages(crawl: Crawl) -> Iterator[str]:
    yield f"{'In-degree':>9}  {'Depth':>5}  URL"
    for in_degree, depth, url in graph.most_linked(crawl.db, _TOP_PAGES):
        yield f"{in_degree:>9,}  {'-' if depth is None else depth:>5}  {url}"
    yield f"The graph is in {crawl.options.db}"
