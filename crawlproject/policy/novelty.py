"""What a page contributes, as small digests, and whether the crawl has seen them before."""

import re
import string
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from crawlproject.policy.urls import origin_of

REMEMBERED = 200_000
# A clock, a timer or a visitor count changes one or two groups of numbers. Data changes more.
_NEW_FIGURES = 3
_MOST_NUMBERS = 300
_MOST_TEXT = 100_000
# In a longer page, an echo of the URL's words is not all that makes it new, and is costly to look for.
_ECHOING_TEXT = 2_000
_NOT_LETTERS = (string.punctuation + " \t\r").encode()
_SPACED = bytes.maketrans(
    _NOT_LETTERS + (string.digits + string.ascii_uppercase).encode(),
    b" " * len(_NOT_LETTERS) + b"0" * 10 + string.ascii_lowercase.encode(),
)
_FROM_DIGIT = re.compile(rb"0\w*")
_NUMBER = re.compile(r"[0-9](?<![A-Za-z0-9].)(?:[.,:/-]?[0-9])*+(?![A-Za-z]{4}|[A-Za-z]+[0-9])")
_DATE_OR_TIME = re.compile(r"\d+(?::\d+|[./-]\d+[./-])|\d{9}")
_DIGITS = re.compile(r"[0-9]+")
# Random letters in a script. A digit takes their place, so that their word goes like an id.
_NONCE = re.compile(r"[\w+/=-]{20,}|[a-z][A-Z]", re.ASCII)


class Content(NamedTuple):
    """The parts of a page that `summarize` reads."""

    text: str  # outside links and form fields, a line for each text node
    cells: Sequence[str] = ()  # the text of its table cells
    script: str = ""  # its inline scripts
    link_texts: Sequence[str] = ()
    images: Sequence[str] = ()  # as they are spelt


class Summary(NamedTuple):
    passages: frozenset[int] = frozenset()  # runs of words
    figures: frozenset[int] = frozenset()  # groups of numbers
    digest: int | None = None  # equal for pages that show the same, in any order


def summarize(url: str, content: Content, *, images_by_name: bool) -> Summary:
    """`images_by_name` is for a crawl that does not fetch images, and so cannot compare their bytes."""
    own = unquote(url[len(origin_of(url)) :])
    text, script = content.text[:_MOST_TEXT], _NONCE.sub("x0", content.script[:_MOST_TEXT])
    words = text + "\n" + script.replace('"', "\n")
    echoes = "?" in url or len(text) <= _ECHOING_TEXT
    passages = frozenset(map(crc32, _lines(words, own if echoes else "")))
    images = [name.partition("?")[0] for name in content.images]
    numbers = _numbers(text + "\n" + script)
    own_numbers = {it.lstrip("0") for it in _DIGITS.findall(own)}
    figures = frozenset(_figures(numbers, content.cells, own_numbers))
    whole_numbers = filter(str.isdigit, numbers)
    shown = _checksum("\n".join(sorted([*content.link_texts, *images, *whole_numbers])))
    digest = shown + sum(frozenset(map(crc32, _lines(words, ""))) if echoes else passages)
    if images_by_name:
        passages = passages.union(map(_checksum, images))
    return Summary(passages, figures, digest)


def summarize_whole(text: str) -> Summary:
    """A page's text as one passage, without what clocks and hexadecimal ids are made of."""
    digest = crc32(text.encode("utf-8", "replace").translate(None, string.hexdigits.encode()))
    return Summary(frozenset([digest]), digest=digest)


def _lines(text: str, ignored: str) -> Iterator[bytes]:
    """Each line's letters, backwards, without words that hold a digit or stand in `ignored`.

    Whole words go, since the letters of a request id would otherwise make every page new.
    """
    letters = _FROM_DIGIT.sub(b"", _FROM_DIGIT.sub(b"0", _spaced(text))[::-1])
    if ignored:
        echoed = set(_spaced(ignored)[::-1].split())
        letters = b"".join(filterfalse(echoed.__contains__, letters.replace(b"\n", b" \n ").split(b" ")))
    return filter(None, letters.replace(b" ", b"").split(b"\n"))


def _spaced(text: str) -> bytes:
    return text.encode("utf-8", "replace").translate(_SPACED)


def _numbers(text: str) -> list[str]:
    return list(filterfalse(_DATE_OR_TIME.match, _NUMBER.findall(text)[:_MOST_NUMBERS]))


def _figures(numbers: list[str], cells: Sequence[str], own: Collection[str]) -> Iterator[int]:
    """Numbers count in threes. In a table, where they are surely data, each counts with its neighbour."""
    loose = _data(numbers, own)
    yield from (_checksum(" ".join(loose[at : at + 3])) for at in range(0, len(loose), 3))
    tabled = _data(_numbers("\n".join(cells)), own) if numbers else []
    if len(tabled) >= _NEW_FIGURES:
        yield from (_checksum(f"{at} {tabled[at - 1]} {it}") for at, it in enumerate(tabled))


def _data(numbers: list[str], own: Collection[str]) -> list[str]:
    """Without the URL's own numbers, and those that only count up, as a calendar's days and then weeks do."""
    for _ in ("days", "weeks"):
        values = [-9, *(int(it) if it.isdigit() else -9 for it in numbers), -9]
        numbers = [
            it
            for it, before, value, after in zip(numbers, values, values[1:], values[2:], strict=False)
            if before + 1 != value != after - 1
        ]
    return [it for it in numbers if it.lstrip("0") not in own]


def _checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


class Seen:
    """The digests met so far. When full it forgets them, which can only make a page look new."""

    def __init__(self, digests: Iterable[int] = ()) -> None:
        self._digests = set(digests)

    def add(self, summary: Summary) -> bool:
        """Whether there was anything new in it."""
        digests = self._digests
        if len(digests) >= REMEMBERED:
            digests.clear()
        new = not summary.passages <= digests or len(summary.figures - digests) >= _NEW_FIGURES
        digests.update(summary.passages, summary.figures)
        return new
