"""Files that a script may load. Only running it could tell, so these are guesses."""

import re

from crawlproject.parse.edits import Visitor
from crawlproject.policy.kinds import Kind

_MOST_GUESSES = 5_000
_LONGEST_NAME = 300
# The ending is sought first, because a search for every string is many times slower.
_ENDING = re.compile(
    r"\.(?:m?js|json|css|wasm|png|jpe?g|gif|svg|webp|avif|ico|woff2?|ttf|otf|mp3|mp4|webm|ogg|vtt|xml|csv|pdf)"
    r"""(?=(?:[?#][^\s"'`]{0,200})?\\?(["'`]))"""
)
_NAME = re.compile(r"(?:https?:)?[\w@%~+./-]*[\w%~+-]")
_IMPORT = re.compile(r"""(?:from|import)\s*\(?\s*["'](\.{0,2}/[\w@%~+./?=&-]{1,300})["']""")


def scan(text: str, visit: Visitor) -> None:
    """Show `visit` each string that looks like a file's name, and each module that is imported.

    >>> scan("load('search.js?v=2'); x.css('top'); import a from './a'", lambda name, *_: print(name))
    search.js
    ./a
    """
    names: dict[str, None] = {}
    for ending in _ENDING.finditer(text):
        opening = text.rfind(ending[1], max(ending.start() - _LONGEST_NAME, 0), ending.start())
        name = text[opening + 1 : ending.start()].replace("\\/", "/") if opening >= 0 else ""
        if _NAME.fullmatch(name):
            # From disk the browser ignores a query, so the file must have the name without one.
            names[name + ending[0]] = None
    if "import" in text or "export" in text:
        names.update(dict.fromkeys(name.partition("?")[0] for name in _IMPORT.findall(text)))
    for name in list(names)[:_MOST_GUESSES]:
        visit(name, Kind.GUESS, name)
