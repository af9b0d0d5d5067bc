"""All that the report shows, as plain values."""

from http import HTTPStatus
from typing import Any

from crawlproject.analysis.broken import broken_urls, redirect_chains
from crawlproject.analysis.report.pagerank import pagerank
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy.kinds import REMEDIES, Kind, Role, State
from crawlproject.policy.statuses import status_name
from crawlproject.store import routes
from crawlproject.store.database import Database

_EXAMPLES = 100


def gather(crawl: StoredCrawl) -> dict[str, Any]:
    db = crawl.db
    lost = "SELECT url FROM urls WHERE state = 'unreached' AND media_type NOT NULL ORDER BY url"
    return {
        "home": crawl.home,
        "finished": crawl.finished,
        **{name: db.get(name) for name in ("spider", "began", "options")},
        "waiting": db.value("SELECT count(*) FROM urls WHERE state IN ('queued', 'leased')"),
        "statuses": _statuses(db),
        "types": db.execute(
            "SELECT media_type, count(*), total(size) FROM urls WHERE state = 'done'"
            " GROUP BY 1 ORDER BY 2 DESC, 1"
        ).fetchall(),
        "skipped": _skipped(db),
        "broken": broken_urls(db),
        "redirects": [
            [(hop.url, hop.state, _outcome(hop.state, hop.status, hop.reason)) for hop in chain]
            for chain in sorted(redirect_chains(db), key=len, reverse=True)
        ],
        "lost": [url for (url,) in db.execute(lost)],
        "pages": _pages(db),
    }


def _outcome(state: str, status: int | None, reason: str) -> str:
    if state in (State.QUEUED, State.LEASED):
        return "waiting"
    return reason if state == State.SKIPPED else str(status or "failed")


def _statuses(db: Database) -> list[tuple[str, str, int]]:
    rows = db.execute(
        "SELECT status, state = 'failed', count(*) FROM urls WHERE state IN ('done', 'checked')"
        f" OR (state IN ('redirect', 'failed') AND roles != {Role.GUESS})"
        " GROUP BY 1, 2 ORDER BY 1 NULLS LAST, 2"
    )
    return [(_status_name(status, failed), "failed" if failed else "", n) for status, failed, n in rows]


def _status_name(status: int | None, failed: bool) -> str:
    if status is None:
        return "No answer"
    name = status_name(status)
    return f"{name}, but failed" if failed and status < HTTPStatus.BAD_REQUEST else name


def _skipped(db: Database) -> list[tuple[str, int, str, list[str]]]:
    reasons = "SELECT reason, count(*) FROM urls WHERE state = 'skipped' GROUP BY 1 ORDER BY 2 DESC, 1"
    examples = "SELECT url FROM urls WHERE state = 'skipped' AND reason = ? ORDER BY url LIMIT ?"
    return [
        (
            reason,
            count,
            REMEDIES.get(reason, ""),
            [url for (url,) in db.execute(examples, (reason, _EXAMPLES))],
        )
        for reason, count in db.execute(reasons)
    ]


def _pages(db: Database) -> dict[str, list[Any]]:
    """One list a column, in the order of the URLs. Pages refer to each other by their place in it."""
    rows = db.execute(
        "SELECT id, url, coalesce(title, ''), depth, state, status, reason, size, referrer"
        " FROM urls WHERE node ORDER BY url"
    ).fetchall()
    ids, urls, titles, depths, states, statuses, reasons, sizes, referrers = (
        [row[column] for row in rows] for column in range(9)
    )
    place = {url_id: index for index, url_id in enumerate(ids)}
    links: list[list[int]] = [[] for _ in ids]
    for source, target in db.execute(
        f"SELECT src, dst FROM edges UNION ALL SELECT src, dst FROM {routes.CURRENT_REFS}"
        f" WHERE source.state = '{State.REDIRECT}' AND kind = {Kind.REDIRECT}"
    ):
        if source in place and target in place:
            links[place[source]].append(place[target])
    in_degrees = routes.in_degrees(db)
    return {
        "url": urls,
        "title": titles,
        "depth": depths,
        "state": states,
        "status": list(map(_outcome, states, statuses, reasons)),
        "size": sizes,
        "inDegree": [in_degrees.get(url_id, 0) for url_id in ids],
        # As a multiple of the average, which reads the same on a site of any size.
        "rank": [round(rank * len(ids), 3) for rank in pagerank(links)],
        "before": [place.get(url_id) for url_id in referrers],
        "links": links,
    }
