"""The site's own faults, and how much of the site was looked at."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy.kinds import REMEDIES, Kind, Skip
from crawlproject.policy.urls import site_of
from crawlproject.policy.verdicts import Verdict, judge_failure
from crawlproject.store.queries import faults

ANCHOR = "anchor"
_KINDS = {Kind.ASSET: "asset", Kind.LOADED: "asset", Kind.LISTED: "sitemap", Kind.SITEMAP: "sitemap"}
_REMEDIES = REMEDIES | dict.fromkeys((Skip.SCOPE, Skip.OFFSITE_ASSET), "-a external=check")


class Mention(NamedTuple):
    page: str
    text: str = ""
    via: str = ""  # the URL as linked, where that redirects to the broken one
    kind: str = "link"


class Fault(NamedTuple):
    url: str
    cause: str
    mentions: list[Mention]
    verdict: Verdict = Verdict.BROKEN
    status: int | None = None


class FaultRow(NamedTuple):
    source: str | None
    target: str
    kind: str
    status: int | None
    text: str | None
    verdict: str
    reason: str
    via: str | None


class Unchecked(NamedTuple):
    reason: str
    total: int
    remedy: str


@dataclass
class LinkCheck:
    faults: list[Fault]  # the most linked first
    checked: int
    unchecked: list[Unchecked]
    has_anchors: bool = False  # whether they were checked

    def add_anchors(self, missing: Iterable[Fault]) -> None:
        self.faults += missing
        self.has_anchors = True


def check_links(crawl: StoredCrawl) -> LinkCheck:
    db, home = crawl.db, site_of(crawl.home)
    found = {
        it.id: Fault(
            it.url,
            it.reason,
            [],
            judge_failure(it.url, it.status, is_external=site_of(it.url) != home),
            it.status,
        )
        for it in faults.failures(db)
    }
    _add_mentions(crawl, found)
    unchecked = [
        Unchecked(reason or "still waiting", count, _REMEDIES.get(reason, ""))
        for reason, count in faults.unrequested(db).items()
    ]
    ordered = sorted(found.values(), key=lambda it: (-len(it.mentions), it.url))
    return LinkCheck(ordered, faults.count_requested(db), unchecked)


def fault_rows(found: Iterable[Fault]) -> Iterator[FaultRow]:
    """A row for each mention, in the order of the pages to edit."""
    mentions = [(mention, fault) for fault in found for mention in fault.mentions or [Mention("")]]
    for (page, text, via, kind), fault in sorted(mentions, key=lambda it: (it[0].page, it[1].url, it[0])):
        yield FaultRow(
            page or None, fault.url, kind, fault.status, text or None, fault.verdict, fault.cause, via or None
        )


def _add_mentions(crawl: StoredCrawl, found: dict[int, Fault]) -> None:
    """Every document that refers to a fault, directly or through redirects."""
    leads_to = {url_id: (fault, "") for url_id, fault in found.items()}
    for first, *_, last in faults.redirect_chains(crawl.db):
        if last.id in found:
            leads_to[first.id] = found[last.id], first.url
    for target, page, kind, text in faults.references_to(crawl.db, leads_to):
        fault, via = leads_to[target]
        fault.mentions.append(Mention(page, text, via, _KINDS.get(kind, "link")))
