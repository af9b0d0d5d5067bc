"""Files that the data of scripts names: JSON files, JSON in attributes, and import maps."""

import json
import re
from collections.abc import Iterable, Iterator

from crawlproject.parse import guesses, pagefind
from crawlproject.parse.edits import Visitor
from crawlproject.policy import media

_PLAIN = r"""[^\s"'<>{}*\\?#]"""
_QUERY = r"""(?:\?[^\s"'<>{}#]*)?"""
# Data is full of names that nothing loads, such as those of source files. A path or a picture is likelier.
_FILE = re.compile(
    rf"(?:(?:\.{{0,2}}/|https?://){_PLAIN}+\.(?:{guesses.ENDINGS})"
    rf"|(?![\w+.-]+:){_PLAIN}+\.(?:{guesses.MEDIA_ENDINGS})){_QUERY}",
    re.IGNORECASE,
)
_LONGEST_NAME = 2_000
_RELATIVE = ("./", "../")


def scan(body: bytes, media_type: str, url: str, visit: Visitor) -> None:
    """Show `visit` the files that a data file names."""
    if media_type == media.PAGEFIND:
        guesses.offer(pagefind.named_in_metadata(body), visit)
        return
    value = _loaded(body)
    guesses.offer(pagefind.named_in_entry(value, url), visit)
    # Scripts put a folder before a bare name, and seldom the data's own.
    guesses.offer((name for name in _file_names(value) if "/" in name), visit, [url])


def named_in_attribute(value: str) -> Iterator[str]:
    """
    >>> list(named_in_attribute('{"slides": [{"url": "a.jpg", "source": "main.js"}]}'))
    ['a.jpg']
    """
    value = value.strip()
    return _file_names(_loaded(value) if value.startswith(("{", "[")) else value)


class ImportMap:
    """What a page's import maps say. Their scopes are merged, since any of the modules may be needed."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._entries: list[tuple[str, str]] = []
        for text in texts:
            found = _members(_loaded(text))
            for table in (found.get("imports"), *_members(found.get("scopes")).values()):
                self._entries += [(key, to) for key, to in _members(table).items() if isinstance(to, str)]
        self._first = dict(reversed(self._entries))

    def modules(self) -> list[str]:
        return [address for _, address in self._entries if not address.endswith("/")]

    def resolve(self, specifier: str) -> str | None:
        """
        >>> ImportMap(['{"imports": {"kit/": "/lib/kit/"}}']).resolve("kit/a.js"), ImportMap().resolve("kit")
        ('/lib/kit/a.js', None)
        """
        if specifier in self._first:
            return self._first[specifier]
        end = len(specifier)
        while (end := specifier.rfind("/", 0, end)) >= 0:
            if folder := self._first.get(specifier[: end + 1]):
                return folder + specifier[end + 1 :]
        return specifier if specifier.startswith((*_RELATIVE, *guesses.ROOTED)) else None


def _loaded(text: str | bytes) -> object:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None


def _members(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {}


def _file_names(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            if len(value) <= _LONGEST_NAME and _FILE.fullmatch(value):
                yield value
        elif isinstance(value, dict):
            waiting += reversed(value.values())
        elif isinstance(value, list):
            waiting += reversed(value)
