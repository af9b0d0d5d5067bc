"""What became of one URL, in words."""

from collections.abc import Iterator
from itertools import islice

from crawlproject.analysis.soft404 import soft_404_at
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.why_lookup import neighbours
from crawlproject.analysis.why_remedies import obstacles, remedy
from crawlproject.console import counted, size_text
from crawlproject.policy.kinds import REMEDIES, Kind, Role, Skip, State
from crawlproject.store import counts, files, graph, history, refusals, routes
from crawlproject.store.database import Database
from crawlproject.store.queries import lookup
from crawlproject.store.queries.lookup import UrlRecord

_NEIGHBOURS = 5
_LEFT_OUT = (State.SKIPPED, State.CHECKED)
_LONGEST_TEXT = 80
_LINKS = (Kind.LINK, Kind.TRAPPED, Kind.UNFOLLOWED)
_KINDS = {
    Kind.LINK: "link",
    Kind.ASSET: "asset",
    Kind.GUESS: "name in a script",
    Kind.LOADED: "file that its scripts load",
    Kind.REDIRECT: "redirect",
    Kind.WITHHELD: "asset of an unlisted page",
    Kind.UNFOLLOWED: "link that no rule took",
    Kind.TRAPPED: "link in a trap",
    Kind.LISTED: "sitemap entry",
    Kind.SITEMAP: "sitemap",
    Kind.RELATED: "<link> element or table of contents",
    Kind.NAMED: "<link> element",
    Kind.FORM: "form",
}
_STATES = {
    State.QUEUED: "queued",
    State.LEASED: "being fetched",
    State.DONE: "fetched",
    State.REDIRECT: "redirects",
    State.CHECKED: "checked and alive, but not fetched",
    State.UNREACHED: "no longer reachable: only an earlier crawl found a way to it",
}
# The pages skipped for these reasons were not read, so their links are unknown.
_UNREAD = (Skip.TOO_DEEP, Skip.LAST_LEVEL, Skip.BUDGET, Skip.QUEUE_FULL, Skip.ROBOTS, Skip.TRAP)


def explain(crawl: StoredCrawl, url_id: int, max_referrers: int | None) -> Iterator[str]:
    record = lookup.record(crawl.db, url_id)
    yield record.url
    yield from (f"  {name + ':':<14}{value}" for name, value in _facts(crawl, record) if value is not None)
    if route := routes.shortest_route(crawl.db, url_id):
        yield ""
        yield "Shortest route:"
        yield from (
            f"  {'-> ' if at else ''}{step.url}{_how(step.kind, step.text)}" for at, step in enumerate(route)
        )
    yield ""
    yield from _referrers(crawl.db, url_id, max_referrers)


def explain_unseen(crawl: StoredCrawl, url: str) -> Iterator[str]:
    db = crawl.db
    yield url
    yield f"  Not seen{'' if crawl.finished else ' so far'}: nothing that this crawl has read refers to it."
    if changes := obstacles(crawl, url, None):
        yield f"  A link to it would be followed only with {changes}"
    skipped = counts.skipped(db)
    for reason in _UNREAD:
        if reason in skipped:
            unread = counted(skipped[reason], "skipped URL")
            yield f"  It may lie behind {unread} ({reason}); try {REMEDIES[reason]}"
    if not changes and not db.get("options")["sitemap"]:
        yield "  If the site's sitemap lists it, -a sitemap=yes finds it."
    if similar := neighbours(crawl, url, _NEIGHBOURS):
        yield from ("", "Similar URLs that were seen:", *(f"  {it}" for it in similar))


def _facts(crawl: StoredCrawl, record: UrlRecord) -> Iterator[tuple[str, object]]:
    db = crawl.db
    yield "State", _state(crawl, record)
    if held := next((it for it in history.held(db) if it.id == record.id), None):
        yield "Held back", f"{held.cause}; the saved version was kept, and -a force=yes accepts the new one"
    if doubt := soft_404_at(crawl, record.id):
        yield "Link check", f"{doubt.verdict}: {doubt.cause}"
    end = record
    for url_id, _ in graph.redirect_chain(db, record.id):
        end = lookup.record(db, url_id)
        yield "Redirects to", f"{end.url} - {_state(crawl, end)}"
    if end.reason == Skip.TRAP and (trap := refusals.left_out_with(db, end.id)):
        yield "Pattern", f"{trap.pattern} - {counted(trap.urls, 'URL')}: {trap.cause}"
        yield "Include with", trap.option
    elif end.roles and not end.roles & ~(Role.NAMED | Role.RELATED) and end.state in _LEFT_OUT:
        yield (
            "Include with",
            "an <a> link to it, or -a start=; only <link> elements or a table of contents name it",
        )
    elif end.state in _LEFT_OUT:
        yield "Include with", remedy(crawl, end.url, end.reason, end.depth)
    yield "Title", end.title or None
    if end.media_type:
        yield "Type", end.media_type + (f", {size_text(end.size)}" if end.size else "")
    yield "File", _file(crawl, end)
    is_orphan = record.depth is None and record.roles & Role.PAGE
    yield "Depth", "none: no chain of links leads to it" if is_orphan else record.depth
    if node := lookup.priority_and_in_degree(db, record.id):
        yield "Priority", node[0]
        yield "In-degree", f"{node[1]:,}"


def _state(crawl: StoredCrawl, record: UrlRecord) -> str:
    if record.state == State.UNREACHED and not crawl.finished:
        return "known from an earlier crawl, and not reached so far"
    words = _STATES.get(record.state, str(record.state))
    if record.state == State.DONE and files.path_of(crawl.db, record.id):
        words = "saved"
    if record.reason and (record.state != State.CHECKED or record.roles & (Role.LINKED | Role.ASSET)):
        words += f": {record.reason}"
    if record.status and str(record.status) not in record.reason:
        words += f" ({record.status})"
    if record.state == State.FAILED and record.transient:
        words += "; this may pass, and the next crawl tries again"
    return words + (", the start" if record.roles & Role.START else "")


def _file(crawl: StoredCrawl, record: UrlRecord) -> str | None:
    name = files.path_of(crawl.db, record.id)
    if name is None or crawl.root is None:
        return None
    path = crawl.root / name
    if not path.is_file():
        return f"{path} (missing on disk)"
    return str(path) if record.state == State.DONE else f"{path} (kept from an earlier crawl)"


def _referrers(db: Database, url_id: int, maximum: int | None) -> Iterator[str]:
    found = routes.referrers(db, url_id)
    shown = list(islice(found, maximum))
    more = sum(1 for _ in found)
    yield f"{counted(len(shown) + more, 'reference')} to it:" if shown else "Nothing refers to it."
    yield from (f"  {it.url}{_how(it.kind, it.text)}" for it in shown)
    if more:
        yield f"  ... and {more:,} more; --all lists them"


def _how(kind: int | None, text: str) -> str:
    if kind is None:
        return ""
    if kind not in _LINKS or not text:
        return f"  ({_KINDS[kind]})"
    shown = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "..."
    return f'  ({_KINDS[kind]}: "{shown}")'
