"""The lines that end a crawl."""

from collections.abc import Iterator

from crawlproject.console import counted, size_text
from crawlproject.engine.options import Options
from crawlproject.engine.trap_notes import left_out_lines
from crawlproject.policy.kinds import REMEDIES, Skip
from crawlproject.policy.media import is_document_url
from crawlproject.policy.urls import path_of
from crawlproject.program import command
from crawlproject.store import changes, counts, documents, files, graph, history, runs
from crawlproject.store.database import Database

_TOP_PAGES = 10
_NOTABLE = (
    Skip.ROBOTS,
    Skip.TOO_DEEP,
    Skip.BUDGET,
    Skip.QUEUE_FULL,
    Skip.PRIVATE,
    Skip.LOGOUT,
    Skip.TOO_LARGE,
    Skip.IGNORED,
)


def headline(db: Database, options: Options, verb: str, unchanged: int, seconds: float) -> str:
    if options.output:
        count, size = files.totals(db)
        amount = f"{counted(count, 'file')}, {size_text(size)}"
    else:
        amount = f"{counted(counts.nodes(db), 'URL')}, {counts.fetched(db):,} fetched"
    held = len(history.held(db))
    for count, word in ((unchanged - held, "unchanged"), (held, "held back")):
        amount += f", {count:,} {word}" if count > 0 else ""
    return f"{verb} {amount}, {counted(counts.failures(db), 'failure')}, {seconds:.1f} s."


def details(db: Database, options: Options, notes: list[str], *, is_update: bool) -> Iterator[str]:
    """For a crawl that is complete."""
    if is_update:
        told = changes.told(changes.counts(db))
        yield f"Changes: {told}; {command('diff')} lists them." if told else "Changes: none."
    yield from _left_out(db, options)
    if options.preset.shows_graph:
        yield from _top_pages(db, options)
    yield from notes
    yield f"Next: {command('report -o report.html')}" + (
        " shows each failure and who links to it." if counts.failures(db) else ""
    )


def _left_out(db: Database, options: Options) -> Iterator[str]:
    skipped = counts.skipped(db)
    for reason in _NOTABLE:
        if reason in skipped:
            remedy = f"; {REMEDIES[reason]} includes them" if reason in REMEDIES else ""
            if reason == Skip.BUDGET and options.max_bytes and runs.bytes_spent(db) >= options.max_bytes:
                remedy = "; a higher -a max_bytes= includes them"
            yield f"Skipped {counted(skipped[reason], 'URL')} ({reason}){remedy}."
    if online := skipped.get(Skip.OFFSITE_ASSET):
        yield f"Left online: {counted(online, 'asset')} on other hosts; -a assets=any saves them."
    if options.output:
        yield from _files_left_out(db, options, skipped)
    if Skip.TRAP in skipped:
        yield from left_out_lines(db, skipped[Skip.TRAP], hide_links=options.preset.lists_only)
    if lost := counts.unreachable(db):
        has_files = options.output and files.unwanted(db)
        kept = ", whose files were kept; -a prune=yes removes them" if has_files else ""
        yield f"No longer reachable: {counted(lost, 'URL')}{kept}."
    if options.sitemap:
        listed, orphans = counted(counts.listed(db), "URL"), counted(counts.orphans(db), "orphan")
        yield f"Sitemaps list {listed}; no link leads to {orphans}."
    if options.output and options.scope == "host" and path_of(options.start) not in ("/", "/index.html"):
        yield "The whole host was in scope; -a scope=path keeps to the start's folder."


def _files_left_out(db: Database, options: Options, skipped: dict[str, int]) -> Iterator[str]:
    if linked := sum(is_document_url(url) for _, url, _ in documents.left_outside(db)):
        wider = "" if options.assets == "any" else "; -a assets=any takes those on the hosts of its assets"
        yield f"Left online: {counted(linked, 'linked document')} on other sites{wider}."
    if Skip.TYPE in skipped:
        yield f"Skipped {counted(skipped[Skip.TYPE], 'file')} of other types."
    if Skip.NOT_ALLOWED in skipped:
        yield (
            f"Skipped {counted(skipped[Skip.NOT_ALLOWED], 'page')} (not allowed), and what only they link to;"
            " to choose files by type, use -a accept= in place of allow."
        )
    if Skip.UNLIKELY_GUESS in skipped:
        unlikely = counted(skipped[Skip.UNLIKELY_GUESS], "URL")
        yield f"Skipped {unlikely} guessed from scripts, after many like them were wrong."


def _top_pages(db: Database, options: Options) -> Iterator[str]:
    yield f"{'In-degree':>9}  {'Depth':>5}  URL"
    for in_degree, depth, url in graph.most_linked(db, _TOP_PAGES):
        yield f"{in_degree:>9,}  {'-' if depth is None else depth:>5}  {url}"
    yield f"The graph is in {options.db}"
