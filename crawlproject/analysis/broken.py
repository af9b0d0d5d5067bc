"""The site's own faults, and how much of the site was looked at."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from crawlproject.analysis.anchors import Anchors
from crawlproject.analysis.soft404 import soft_404s
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.parse.linker import tidy
from crawlproject.policy.kinds import REMEDIES, Kind, Skip
from crawlproject.policy.notes import times_linked
from crawlproject.policy.urls import identity, site_of
from crawlproject.policy.verdicts import Verdict, judge_failure
from crawlproject.program import command
from crawlproject.store import notes
from crawlproject.store.database import Database
from crawlproject.store.queries import faults
from crawlproject.store.queries.faults import Outcome

_KINDS = {Kind.ASSET: "asset", Kind.LOADED: "asset", Kind.LISTED: "sitemap", Kind.SITEMAP: "sitemap"}
_REMEDIES: dict[str, str] = {
    **REMEDIES,
    **dict.fromkeys((Skip.SCOPE, Skip.OFFSITE_ASSET), "-a external=check"),
    **dict.fromkeys((Skip.ASSET, Skip.UNFOLLOWED), command("linkcheck URL")),
}


class Mention(NamedTuple):
    page: str
    text: str = ""
    via: str = ""  # the URL as linked, where that redirects to the broken one
    kind: str = "link"
    times: int = 1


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
    times: int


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

    def add_anchors(self, missing: Iterable[tuple[str, Mapping[str, str]]]) -> None:
        """As `Anchors.missing` gives them."""
        for url, texts in missing:
            mentions = [Mention(page, tidy(text), kind="anchor") for page, text in sorted(texts.items())]
            self.faults.append(Fault(url, "no such anchor", mentions, status=200))
        self.has_anchors = True


def check_links(crawl: StoredCrawl) -> LinkCheck:
    db, home = crawl.db, site_of(crawl.home)
    chains = list(faults.redirect_chains(db))
    found = {}
    for it in faults.failures(db):
        verdict = judge_failure(it.url, it.status, it.reason, is_external=site_of(it.url) != home)
        found[it.id] = Fault(it.url, it.reason, [], verdict, it.status)
    for url_id, url, status, verdict, cause in soft_404s(crawl, chains):
        found[url_id] = Fault(url, cause, [], verdict, status)
    _add_mentions(db, found, chains)
    ordered = sorted([*found.values(), *_malformed(db)], key=lambda it: (-len(it.mentions), it.url))
    unchecked = [
        Unchecked(reason or "still waiting", count, _REMEDIES.get(reason, ""))
        for reason, count in faults.unrequested(db).items()
    ]
    links = LinkCheck(ordered, faults.count_requested(db), unchecked)
    if db.get("options").get("check_links"):
        links.add_anchors(_missing_anchors(db, chains, {identity(it.url) for it in found.values()}))
    return links


def fault_rows(found: Iterable[Fault]) -> Iterator[FaultRow]:
    """A row for each mention, in the order of the pages to edit."""
    mentions = [(mention, fault) for fault in found for mention in fault.mentions or [Mention("")]]
    for it, fault in sorted(mentions, key=lambda pair: (pair[0].page, pair[1].url, pair[0])):
        source, text, via = (value or None for value in (it.page, it.text, it.via))
        yield FaultRow(
            source, fault.url, it.kind, fault.status, text, fault.verdict, fault.cause, via, it.times
        )


def _add_mentions(db: Database, found: dict[int, Fault], chains: list[list[Outcome]]) -> None:
    """Every document that refers to a fault, directly or through redirects."""
    leads_to = {url_id: (fault, "") for url_id, fault in found.items()}
    for first, *_, last in chains:
        if last.id in found:
            leads_to[first.id] = found[last.id], first.url
    for target, page, kind, text, repeats in faults.references_to(db, leads_to):
        fault, via = leads_to[target]
        name = _KINDS.get(kind, "link")
        times = times_linked(repeats, identity(via or fault.url)) if repeats and name == "link" else 1
        fault.mentions.append(Mention(page, text, via, name, times))


def _malformed(db: Database) -> Iterable[Fault]:
    found: dict[str, Fault] = {}
    for page, spelling, kind, text in notes.malformed(db):
        fault = found.setdefault(spelling, Fault(spelling, "not a valid URL", []))
        fault.mentions.append(Mention(page, text, kind=_KINDS.get(kind, "link")))
    return found.values()


def _missing_anchors(
    db: Database, chains: list[list[Outcome]], faulty: set[str]
) -> Iterator[tuple[str, dict[str, str]]]:
    """A link's fragment holds through redirects. A page that is missing is not reported a second time."""
    ends = {identity(chain[0].url): identity(chain[-1].url) for chain in chains}
    anchors = Anchors()
    for page, own, wanted in notes.anchors(db):
        anchors.add({page: set(own)}, {})
        for target, texts in wanted.items():
            if target not in faulty:
                anchors.add({}, {ends.get(target, target): {it: {page: text} for it, text in texts.items()}})
    return anchors.missing({key: url for key, url in notes.urls_by_key(db).items() if key not in faulty})
