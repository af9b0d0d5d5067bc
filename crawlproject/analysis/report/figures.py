"""All that the report shows, as plain values."""

from collections import Counter
from http import HTTPStatus
from itertools import groupby, islice
from typing import Any

from crawlproject.analysis.broken import check_links
from crawlproject.analysis.report.pagerank import pagerank
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy import media
from crawlproject.policy.kinds import REMEDIES, State
from crawlproject.policy.statuses import status_name
from crawlproject.policy.verdicts import Verdict
from crawlproject.program import program
from crawlproject.store import changes, counts, history, refusals, routes, runs
from crawlproject.store.database import Database
from crawlproject.store.queries import faults, pages, totals

_EXAMPLES = 100
_MAX_CHANGES = 5_000  # of each kind
_PLAIN_COLUMNS = ("url", "title", "depth", "size", *pages.HEAD_COLUMNS)


def gather(crawl: StoredCrawl) -> dict[str, Any]:
    db, links = crawl.db, check_links(crawl)
    columns = _pages(db, {it.url for it in links.faults if it.verdict == Verdict.PROBABLY_MISSING})
    return {
        "home": crawl.home,
        "finished": crawl.finished,
        "program": program(),
        **{name: db.get(name) for name in ("spider", "began", "options")},
        "waiting": totals.waiting(db),
        "listed": counts.listed(db),
        "statuses": [
            (_status_name(status, failed), "failed" if failed else "", count)
            for status, failed, count in totals.by_status(db)
        ],
        "types": totals.by_media_type(db),
        "skipped": [
            (reason, count, REMEDIES.get(reason, ""), totals.skipped_examples(db, reason, _EXAMPLES))
            for reason, count in Counter(counts.skipped(db)).most_common()
        ],
        "traps": [(*it, it.option) for it in refusals.left_out(db)],
        "faults": links.faults,
        "brokenCount": sum(it.verdict != Verdict.NOT_CHECKABLE for it in links.faults),
        "checked": links.checked,
        "unchecked": links.unchecked,
        "hasAnchors": links.has_anchors,
        "redirects": [
            [(hop.url, hop.state, _outcome(hop.state, hop.status, hop.reason)) for hop in chain]
            for chain in sorted(faults.redirect_chains(db), key=len, reverse=True)
        ],
        "lost": totals.no_longer_reached(db),
        "changes": _changes(crawl),
        "held": [(it.url, it.cause) for it in history.held(db)],
        "pageCount": columns["kind"].count("page"),
        "pages": columns,
    }


def _changes(crawl: StoredCrawl) -> list[tuple[str, int, list[changes.Change]]] | None:
    """Each kind with its count and its first changes. None unless the last run is a finished update."""
    run, totals_by_kind = runs.last_run(crawl.db), changes.counts(crawl.db)
    if not (crawl.finished and run and run.kind is runs.RunKind.UPDATE):
        return None
    kinds = groupby(changes.listed(crawl.db), key=lambda it: it.kind)
    return [(kind, totals_by_kind[kind], list(islice(listed, _MAX_CHANGES))) for kind, listed in kinds]


def _outcome(state: str, status: int | None, reason: str) -> str:
    if state in (State.QUEUED, State.LEASED):
        return "waiting"
    return reason if state == State.SKIPPED else str(status or "failed")


def _status_name(status: int | None, failed: bool) -> str:
    if status is None:
        return "No answer"
    name = status_name(status)
    return f"{name}, but failed" if failed and status < HTTPStatus.BAD_REQUEST else name


def _kind(node: pages.Node, is_missing: bool) -> str:
    """Only a "page" is known to exist as one."""
    if is_missing or node.state == State.FAILED:
        return "failed"
    if node.state == State.DONE:
        return "page" if node.media_type in media.PAGES else "file"
    return "redirect" if node.state == State.REDIRECT else "unfetched"


def _pages(db: Database, missing: set[str]) -> dict[str, list[Any]]:
    """One list a column, in the order of the URLs. Pages refer to each other by their place in it."""
    nodes = pages.nodes(db)
    place = {node.id: index for index, node in enumerate(nodes)}
    links: list[list[int]] = [[] for _ in nodes]
    for source, target in pages.links_and_redirects(db):
        if source in place and target in place:
            links[place[source]].append(place[target])
    in_degrees = routes.in_degrees(db)
    return {
        **{name: [getattr(it, name) for it in nodes] for name in _PLAIN_COLUMNS},
        "kind": [_kind(it, it.url in missing) for it in nodes],
        "status": [
            Verdict.PROBABLY_MISSING if it.url in missing else _outcome(it.state, it.status, it.reason)
            for it in nodes
        ],
        "inDegree": [in_degrees.get(it.id, 0) for it in nodes],
        # As a multiple of the average, which reads the same on a site of any size.
        "rank": [round(rank * len(nodes), 3) for rank in pagerank(links)],
        "before": [None if it.referrer is None else place.get(it.referrer) for it in nodes],
        "links": links,
    }
