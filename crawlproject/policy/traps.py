"""Which links of a page that brings nothing new are followed, and for how long. See docs/traps.md."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from crawlproject.policy import shapes
from crawlproject.policy.media import PAGES, expected_type
from crawlproject.policy.novelty import Summary
from crawlproject.policy.urls import folder_of, origin_of

_SEPARATOR = re.compile(r"[/?&;,+|]|%(?:25)*(?:2[BCF6]|3F|7C)", re.IGNORECASE)
_DATE = re.compile(
    r"(?<!\d)[12]\d{3}(?:[-/_.][01]?\d|[01]\d[0-3]\d|[01]\d|[-/][A-Za-z]{3,9}\b(?!-))(?!\d)"
    r"|(?:=(?:19|2[01])\d\d|[?&;]y(?:ear)?=-?\d+)(?!\d)"
)
_NAMED_FILE = re.compile(r"/[^/\d]+\.[a-z]+$")
_REPEATS = 3
_VARIED = 4


class Evidence(NamedTuple):
    """What a parsed page tells of traps."""

    summary: Summary = Summary()
    unlisted: bool = False  # its robots directives say both noindex and nofollow
    canonical: str = ""  # the URL that it names as its original, if that is another
    nofollow: frozenset[str] = frozenset()  # links that stand only with rel=nofollow
    renews_session: bool = False  # its links to different pages each hold a new token


class Cause(StrEnum):
    """Why a URL was left out, in words that complete the summary's line. The names are stored."""

    MARKED = "the site marks them noindex and nofollow, or as copies"
    VIEW = "they show their own page again in another order"
    SESSION = "they are saved pages under other session ids"
    DISOWNED = "their links are nofollow, or stand on pages that the site marks"
    UNNEEDED = "only pages that the site marks noindex and nofollow load them"
    GROWING = "the URL grows and brings nothing new"
    VARIANT = "they vary a page and bring nothing new"
    DATED = "a long run of dates brought nothing new"
    QUERY = "a long run of queries brought nothing new"
    PATH = "a long run of pages brought nothing new"
    NAMED = "a long run of files brought nothing new"


class Allowance(NamedTuple):
    """How long a stale run may get: the links that it follows in all, and in a row."""

    links: int
    steps: int = 1_200
    # Otherwise a page's links are followed all or none, and always if a new page links to that page.
    is_strict: bool = False

    def grant(self, links: list[str], spent: int, steps: int, *, is_first: bool) -> list[str]:
        """Those of a page's links that are followed."""
        if self.is_strict:
            return sorted(links, key=lambda link: "?" in link)[: max(self.links - spent, 0)]
        return links if is_first or (spent < self.links and steps < self.steps) else []

    def defers(self, spent: int) -> bool:
        """A short run is common on real sites, and is left in its place in the order."""
        return spent * 4 >= self.links


ALLOWANCES = {
    Cause.DISOWNED: Allowance(6, is_strict=True),
    Cause.GROWING: Allowance(12, is_strict=True),
    Cause.VARIANT: Allowance(100),
    Cause.DATED: Allowance(250),
    Cause.QUERY: Allowance(2_000, steps=320),
    Cause.PATH: Allowance(3_000),
    Cause.NAMED: Allowance(50_000),
}


class Family(NamedTuple):
    """URLs that are skipped together, for `cause`, if their first samples all show it."""

    pattern: str
    cause: Cause

    @property
    def samples(self) -> int:
        """A shop's items differ in one place only, and its first few may all be sold out."""
        return 8 if self.cause is Cause.MARKED and self.pattern.count("=") < 2 else 3


@lru_cache(maxsize=1024)  # a URL's are needed when it is requested, and again when it is answered
def families(url: str, referrer: str | None) -> Sequence[Family]:
    patterns = (
        (shapes.shape_of(url), Cause.MARKED),
        (shapes.ending_of(url), Cause.MARKED),
        (shapes.view_of(url, referrer), Cause.VIEW),
        (shapes.without_tokens(url), Cause.SESSION),
    )
    return [Family(pattern, cause) for pattern, cause in patterns if pattern]


def samples_speak_for(url: str, family: Family, samples: Sequence[str]) -> bool:
    """Whether there are enough samples, and the URL has no word that could make it another kind of page.

    So `action=view` is tried, however many pages with `action=edit` were marked. A title is no such word:
    it is what varies most among the samples.
    """
    if len(samples) < family.samples:
        return False
    pattern, values = shapes.split(url)
    if family != (pattern, Cause.MARKED):
        return True
    sampled = [set(it) for it in zip(*(shapes.split(sample).values for sample in samples), strict=False)]
    most = max(_VARIED, *map(len, sampled), 0)
    return all(
        value in seen or len(seen) >= most or not value.replace("_", "").replace("-", "").isalpha()
        for value, seen in zip(values, sampled, strict=False)
    )


def is_spot_check(skipped: int) -> bool:
    """Whether the URL that would be skipped as number `skipped` is fetched after all.

    >>> list(filter(is_spot_check, range(1, 200)))
    [7, 23, 71]
    """
    while skipped > 7 and skipped % 3 == 2:
        skipped //= 3
    return skipped == 7


def suspicion(page: str, link: str, copied: str | None = None) -> Cause | None:
    """Which allowance a stale page's link draws on. `copied` is the page's referrer, if it shows the same.

    A file needs none, since it leads nowhere.

    >>> suspicion("https://example.org/cal/2026/01", "https://example.org/cal/2026/02").name
    'DATED'
    """
    start = len(origin_of(link))
    parts = _parts(link)
    length = len(_parts(page))
    longer, has_grown = len(parts) > length, copied is not None and length > len(_parts(copied))
    # Map tiles and hashed folders repeat digits and single letters.
    words = Counter(part for part in parts if len(part) > 1 and not part.isdigit())
    if longer and (has_grown or max(words.values(), default=0) >= _REPEATS):
        return Cause.GROWING
    address, _, query = link.partition("?")
    if not query and expected_type(link) not in PAGES:
        return None
    if _DATE.search(link, start):
        return Cause.DATED
    if query:
        narrows = longer and page.startswith(address + "?")
        return Cause.VARIANT if narrows or copied else Cause.QUERY
    return Cause.NAMED if is_named_file(link) else Cause.PATH


def is_tool(url: str) -> bool:
    """Whether an unlisted page's URL is that of a program's own, such as `?action=edit` or `Special:Log`."""
    return "?" in url or shapes.shape_of(url).endswith(":*")


def is_named_file(url: str) -> bool:
    """Whether a URL ends as files on a disk do, and those that a program counts out do not."""
    return "?" not in url and _NAMED_FILE.search(url, len(origin_of(url))) is not None


def _parts(url: str) -> list[str]:
    return list(filter(None, _SEPARATOR.split(url[len(origin_of(url)) :])))


def refused_pattern(link: str, cause: Cause, first: str) -> str:
    """The pattern that the summary names for a link. `first` is the page that began the stale run."""
    mark = "?" in link
    if cause is Cause.GROWING and not mark:
        return (folder_of(first) if link.startswith(folder_of(first)) else folder_of(link)) + "*"
    if mark and cause in (Cause.DISOWNED, Cause.GROWING, Cause.VARIANT):
        return shapes.broad_shape_of(link)
    return shapes.shape_of(link)


def as_regex(pattern: str) -> str:
    r"""A pattern, in which `*` stands for anything, as `deny` takes it.

    >>> print(as_regex("https://example.org/cal/*?day=*"))
    ^https://example\.org/cal/.*\?day=.*$
    """
    return "^" + ".*".join(map(re.escape, pattern.split("*"))) + "$"


def matches_any(url: str, patterns: Iterable[str]) -> bool:
    """
    >>> matches_any("https://example.org/a/b?page=2", ["*?page=*"])
    True
    """
    return any(fnmatchcase(url, re.sub(r"[?[]", r"[\g<0>]", pattern)) for pattern in patterns)
