"""The parts of Doxygen's navigation tree and search index, whose names its scripts put together."""

import re
from collections.abc import Iterator
from itertools import islice

from crawlproject.parse.edits import Visitor
from crawlproject.policy import limits
from crawlproject.policy.kinds import Kind

_HEAD = 3_000  # a licence may come first
# A row is a title, a page, and its children: none, a list, or the script that holds them.
_TREE = re.compile(r'^var \w+ =\s+\[\s+\[ ".*", (?:"[^"]*\.x?html[^"]*"|null), ', re.MULTILINE)
_PAGE = re.compile(r'", "([\w/.~-]+\.x?html)(?:#[^"]*)?", ')
_BRANCH = re.compile(r', "([\w/.~-]+)" \],?\r?$', re.MULTILINE)
_TREE_INDEX = re.compile(r"^var NAVTREEINDEX =\s+\[([^\]]*)", re.MULTILINE)
# With CREATE_SUBDIRS a script lies two folders down, and still names files from the top.
_SUBFOLDERS = re.compile(r"/d[0-9a-f]/d[0-9a-f]{2}/[^/]+\Z")
_SECTION = re.compile(r'^ +(\d+): "(.*)"', re.MULTILINE)
_RESULTS_PAGE = re.compile(r"/search/(?:nomatches|[a-z]+_[0-9a-f]+)\.html\Z")


def scan(text: str, url: str, visit: Visitor) -> None:
    """Show `visit` what the script at `url` names, if it is one of Doxygen's tables."""
    if lists_search_index(text):
        files = _search_parts(text)
    elif _TREE.search(text, 0, _HEAD):
        top = "../../" if _SUBFOLDERS.search(url) else ""
        files = _tree_parts(text, top)
        for page in dict.fromkeys(_PAGE.findall(text)):
            visit(top + page, Kind.RELATED, "")
    else:
        return
    for name in islice(files, limits.GUESSES):
        visit(name, Kind.GUESS, "")  # its place is certain, so it needs no name for a second try


def lists_search_index(text: str) -> bool:
    return text.startswith("var indexSectionsWithContent")


def is_results_page(url: str) -> bool:
    """These are the only guesses that a page may answer."""
    return _RESULTS_PAGE.search(url) is not None


def _tree_parts(text: str, top: str) -> Iterator[str]:
    yield from (f"{top}{name}.js" for name in _BRANCH.findall(text))
    if index := _TREE_INDEX.search(text):
        yield from (f"navtreeindex{it}.js" for it in range(index[1].count('"') // 2))


def _search_parts(text: str) -> Iterator[str]:
    """A section has a script for each first letter. Doxygen 1.9.4 and older load it through a page."""
    letters, _, rest = text.partition("var indexSectionNames")
    names = dict(_SECTION.findall(rest.partition("}")[0]))
    yield "nomatches.html"
    for number, firsts in _SECTION.findall(letters):
        for at in range(len(re.sub(r"\\.", "_", firsts)) if number in names else 0):
            yield from (f"{names[number]}_{at:x}.{ending}" for ending in ("js", "html"))
