"""Signs of a site that makes up URLs without end.

A page yields likenesses. The store counts pages that share one, and `springs` says when they are a trap.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache, partial
from typing import Literal, NamedTuple

from crawlproject.policy.signatures import fingerprint
from crawlproject.policy.urls import folder_of, origin_of

_MOST_REPEATS = 5
_MOST_SEGMENTS = 100
# A page with more is an index, and too costly to compare.
_MOST_LINKS = 1_000
_SEPARATOR = re.compile(r"[/?&;]|%(?:25)*(?:2F|3F|26)", re.IGNORECASE)
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(r"-?\d+")
_TOKEN = r"(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{8,}"
_PATH_TOKEN = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*\d)[A-Za-z0-9]{8,}(?:-[0-9a-f]{4,12})*(?=[/)]|$)")
_QUERY_TOKEN = re.compile(
    rf"(?<=[?&;])([^=&;]+=)(?:{_TOKEN}|([\d.]+)|[\w%-]{{12,}}|[0-9a-f]{{6,}})(?=[&;]|$)"
)
_DATE_WORDS = re.compile(
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tue|wed|thu|fri|sat|sun|date|day|week|month|year)",
    re.IGNORECASE,
)
_DATED = re.compile(
    r"(?<!\d)([12]\d{3})(?:[-/_.][01]?\d(?!\d)|[01]\d[0-3]\d(?!\d)|[-/][a-z]{3})|[?&](?:y|year)=(\d{4})"
    r"|(?<![a-z])(?:cal|calendar|month|week|date)(?![a-z])",
    re.IGNORECASE,
)
_NEXT_DATE = re.compile(r"(?:next|previous) (?:day|week|month|year)")

Trap = Literal["growing", "session", "counter", "calendar", "far date", "series"]


class Likeness(NamedTuple):
    trap: Trap
    pattern: str  # the family of URLs, as the summary shows it
    fingerprint: bytes
    suspects: tuple[str, ...]  # the page's links that lead further in

    @property
    def bans_pattern(self) -> bool:
        """Whether every URL of the pattern is the same page, and not only this page's links are barren."""
        return self.trap in ("session", "counter")

    def measure(self, url: str, rank: int) -> int:
        return url.partition("?")[0].count("/") if self.trap == "growing" else rank

    def springs(self, url: str, count: int, spread: int, first: str) -> bool:
        """`count` pages look alike. This one is `spread` steps further in than `first`, the nearest."""
        match self.trap:
            case "growing":
                return spread >= 2 and url.startswith(folder_of(first))
            case "session":
                return count >= 4
            case "counter":
                return count >= 100
            case "far date":
                return count >= 12
            case "calendar":
                return count >= 1000 or min(count, spread) >= 60
            case "series":
                return min(count, spread) >= 2000


def repeated_part(url: str) -> str | None:
    """The pattern of a URL that has grown by repeating itself, else None.

    >>> repeated_part("https://example.org/" + "shop/" * 6)
    'https://example.org/*shop/*shop/*'
    """
    origin = origin_of(url)
    parts = _SEPARATOR.split(url[len(origin) :])
    if len(parts) - len(set(parts)) < _MOST_REPEATS:
        return None
    # Map tiles and hashed folders repeat digits and single letters.
    for part, count in Counter(parts).items():
        if count > (_MOST_REPEATS if len(part) > 1 and not part.isdigit() else _MOST_SEGMENTS):
            return f"{origin}/*{part}/*{part}/*"
    return None


def session_patterns(url: str) -> Iterator[tuple[str, Trap, Callable[[str], str]]]:
    """For each part of a URL that could be a session id: the URL without it, and how to mask it in others."""
    origin = origin_of(url)
    for found in _QUERY_TOKEN.finditer(url):
        slot = re.compile(rf"(?<=[?&;]{re.escape(found[1])})[^&;]*")
        counts = found[2] is not None and len(found[2]) < 8
        yield slot.sub("*", url), "counter" if counts else "session", partial(slot.sub, "*")
    if _PATH_TOKEN.search(url, len(origin)):
        yield _mask_path_tokens(url), "session", _mask_path_tokens


def _mask_path_tokens(url: str) -> str:
    origin = origin_of(url)
    return origin + _PATH_TOKEN.sub("*", url[len(origin) :])


def likenesses(
    url: str, body: bytes, text: Callable[[], str], links: Collection[str], assets: Collection[str], year: int
) -> list[Likeness]:
    """`text` gives the page's words, and `year` is the current one."""
    if len(links) > _MOST_LINKS:
        return []
    origin = origin_of(url)
    found = []
    folder = folder_of(url)
    inward = tuple(link for link in links if link.startswith(folder) and "/" in link[len(folder) :])
    if inward:
        found.append(
            Likeness("growing", folder + "*", fingerprint(origin, hashlib.sha256(body).hexdigest()), inward)
        )
    for pattern, trap, mask in session_patterns(url):
        masked = {link: mask(link) for link in links}
        suspects = tuple(link for link in links if masked[link] != link)
        if suspects:
            others = map(mask, assets) if "?" in url else assets
            mark = fingerprint(pattern, text(), set(masked.values()), others)
            found.append(Likeness(trap, pattern, mark, suspects))
    if _DIGIT.search(url, len(origin)):
        found += _series(url, text, links, assets, year)
    return found


def _series(
    url: str, text: Callable[[], str], links: Collection[str], assets: Collection[str], year: int
) -> Iterator[Likeness]:
    """Pages that differ only in their numbers and dates, and link to nothing new but more of their kind."""
    origin = origin_of(url)
    start = len(origin)
    numbered = [link for link in links if link.startswith(origin) and _DIGIT.search(link, start)]
    if not numbered:
        return
    dated = _DATED.search(url, start) is not None
    shape = _dateless_url if dated else _without_digits
    own = shape(url)
    suspects = tuple(link for link in numbered if shape(link) == own)
    if not suspects:
        return
    dated = dated or _NEXT_DATE.search(text().lower()) is not None
    pattern = origin + _NUMBER.sub("*", url[start:])
    words = _dateless(text()) if dated else _without_digits(text())
    mark = fingerprint(origin, words, set(links).difference(suspects), assets)
    yield Likeness("calendar" if dated else "series", pattern, mark, suspects)
    years = [int(it[1] or it[2]) for it in _DATED.finditer(url, start) if it[1] or it[2]]
    if years and not 1970 <= years[0] <= year + 5:
        beyond = tuple(link for link in numbered if _DATED.search(link, start))
        yield Likeness("far date", pattern, fingerprint(pattern, words), beyond)


def _without_digits(text: str) -> str:
    # On bytes this is many times as fast.
    return text.encode("utf-8", "replace").translate(None, b"0123456789-").decode()


@lru_cache(maxsize=4096)
def _dateless_url(url: str) -> str:
    return _dateless(url)


def _dateless(text: str) -> str:
    """The words that are left without numbers and the calendar's own words, in any script."""
    return "".join(filter(str.isalpha, _DATE_WORDS.sub("", text)))
