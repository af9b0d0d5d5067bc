"""The pages and redirects of a stored crawl that probably stand for nothing."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy import urls
from crawlproject.policy.soft404 import Probe, Sign
from crawlproject.policy.verdicts import Verdict
from crawlproject.store import notes
from crawlproject.store.queries.faults import Outcome, redirect_chains

# With less text, a page is a shell that scripts fill.
_SHELL_TEXT = 100
_INDEX = re.compile(r"(?:index|default|home)(?:\.\w+)?$")
_LOGIN = re.compile(r"log.?in|sign.?in|auth|sso", re.IGNORECASE)


class Suspect(NamedTuple):
    id: int
    url: str
    status: int | None
    verdict: Verdict
    cause: str


def soft_404s(crawl: StoredCrawl, chains: Iterable[list[Outcome]]) -> Iterator[Suspect]:
    """`chains` are the crawl's redirects."""
    probes = notes.probes(crawl.db)
    yield from _pages(crawl, [it for it in probes if not it.was_redirected])
    ends = {urls.identity(it.url) for it in probes if it.was_redirected}
    for first, *_, last in chains if ends else ():
        if urls.identity(last.url) in ends and not _is_alias(first.url, last.url):
            if urls.site_of(first.url) == urls.site_of(crawl.home) and first.url != crawl.start:
                verdict = (
                    Verdict.NOT_CHECKABLE
                    if _LOGIN.search(urls.path_of(last.url))
                    else Verdict.PROBABLY_MISSING
                )
                yield Suspect(
                    first.id,
                    first.url,
                    first.status,
                    verdict,
                    f"it leads to {last.url}, as any unknown URL does",
                )


def soft_404_at(crawl: StoredCrawl, url_id: int) -> Suspect | None:
    chains = redirect_chains(crawl.db) if notes.probes(crawl.db) else ()
    return next((it for it in soft_404s(crawl, chains) if it.id == url_id), None)


def _pages(crawl: StoredCrawl, probes: list[Probe]) -> Iterator[Suspect]:
    if not probes and not notes.pages_that_say_missing(crawl.db):
        return
    alike: list[tuple[notes.Candidate, Probe]] = []
    others = 0
    for page in notes.candidates(crawl.db):
        is_own = urls.site_of(page.url) == urls.site_of(crawl.home)
        probe = next(
            (
                it
                for it in probes
                if is_own and it.matches(page.digest, page.signature, page.title, page.heading)
            ),
            None,
        )
        others += probe is None
        if _is_alias(page.url, crawl.home):
            continue
        if probe:
            alike.append((page, probe))
        elif page.missing_sign == Sign.STRONG:
            yield Suspect(
                page.id, page.url, 200, Verdict.PROBABLY_MISSING, "the page says that it was not found"
            )
    for page, probe in alike:
        is_home_too = not others
        if not probe.sign and (is_home_too or (probe.text_length < _SHELL_TEXT and not probe.heading)):
            yield Suspect(page.id, page.url, 200, Verdict.NOT_CHECKABLE, "every URL gives this same page")
        else:
            yield Suspect(
                page.id, page.url, 200, Verdict.PROBABLY_MISSING, "an unknown URL gives the same page"
            )


def _is_alias(url: str, page: str) -> bool:
    """Such as /index.php for /, or the same path under another scheme."""
    one, other = (_INDEX.sub("", urls.path_of(it)).rstrip("/") for it in (url, page))
    return one == other and url.partition("?")[2] in ("", page.partition("?")[2])
