"""Files that a script may load: the modules that it imports, its chunks, and strings that name a file."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawlproject.parse import chunks, data, doxygen, guesses, pagefind
from crawlproject.parse.edits import Visitor

_LONGEST_NAME = 300
# The ending is sought first, because a search for every string is many times slower.
_ENDING = re.compile(
    rf"""(?P<ending>\.(?:{guesses.ENDINGS}))"""
    r"""(?=(?P<query>\?[^\s"'`#?]{0,1000}?)?(?:#[^\s"'`#]{0,200}?)?(?P<quote>\\*["'`])(?P<colon>\s*:)?)"""
)
_NAME = re.compile(r"(?:(?:https?:)?//[\w.-]+(?::\d+)?/)?(?:[\w@%~+./-]|%5[BD]|[\[\]()](?=.*/))*[\w%~+-]")
_NO_FILE = re.compile(r"@|\.[^/]*\Z")  # a bundler's alias, or an ending
# A leading base, in a template or in markup that is joined from strings, and a placeholder after a name
_OFTEN_EMPTY = re.compile(
    r"""\A(?:\$\{[^{}]*\}|(["'])\s*\+\s*[\w$.]+\s*\+\s*\1)(?=/?\w)|(?<=[a-z])\{\w+\}\Z"""
)
_IMPORT = re.compile(r"""(?:from|import)\s*+\(?\s*+["'`]([\w@%~+.:/?=&,^\[\]-]{1,300})["'`]""")
_ESCAPED = re.compile(r"\\+(?:/|u002[fF]|(u0026))")
# What stands before a string that is shown, compared or was bundled, and so is not loaded.
_NOT_LOADED = re.compile(
    r"""(?:(?:children|[Tt]itle|[Ll]abel|text)\\?"?\s*:\s*\[?|require(?:__)?\((?:/\*.*\*/)?|[=!]==?|\bcase)\s*\Z"""
)
_SCRIPT_TYPE = re.compile(r"|module|application/json|.*(?:java|ecma)script.*")


class Script(NamedTuple):
    """A <script> element."""

    type: str
    src: str
    text: str


def scan(text: str, visit: Visitor, url: str = "") -> None:
    """Show `visit` each file that the script at `url` may load.

    >>> scan("load('search.js?v=2'); x.css('top'); import a from './a'", lambda name, *_: print(name))
    ./a
    search.js
    """
    doxygen.scan(text, url, visit)
    guesses.offer(_names(text, data.ImportMap()), visit, [url])


def scan_page(scripts: Sequence[Script], visit: Visitor) -> None:
    """The same for a page's inline scripts, which share its import map and the folders of its bundles."""
    inline = [(it.type.strip().lower(), it.text) for it in scripts if not it.src]
    import_map = data.ImportMap(text for kind, text in inline if kind == "importmap")
    names = import_map.modules()
    for kind, text in inline:
        if _SCRIPT_TYPE.fullmatch(kind):
            names += _names(text, import_map)
    guesses.offer(names, visit, [it.src.strip() for it in scripts if it.src])


def _names(text: str, import_map: data.ImportMap) -> Iterator[str]:
    imported = _IMPORT.findall(text) if "import" in text or "export" in text else []
    yield from filter(None, map(import_map.resolve, imported))
    yield from chunks.names(text)
    yield from pagefind.named_in_script(text)
    specifiers = set(imported)
    yield from (name for name in _strings(text) if name not in specifiers)


def _strings(text: str) -> Iterator[str]:
    for found in _ENDING.finditer(text):
        opening = text.rfind(found["quote"], max(found.start() - _LONGEST_NAME, 0), found.start())
        stem = _unescaped(text[opening + len(found["quote"]) : found.start()])
        stem = _OFTEN_EMPTY.sub("", stem) if "}" in stem or "+" in stem else stem
        if opening < 0 or not _NAME.fullmatch(stem) or _NO_FILE.match(stem):
            continue
        before = text[max(opening - 80, 0) : opening]
        is_key = found["colon"] and not before.rstrip().endswith("?")
        if not is_key and not _NOT_LOADED.search(before):
            query = _unescaped(found["query"] or "")
            yield stem + found["ending"] + ("" if "${" in query else query)


def _unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda it: "&" if it[1] else "/", text) if "\\" in text else text
