"""Signs that a page's scripts do something that reading cannot follow, so that it may need a browser."""

import re
from functools import lru_cache
from typing import Final, NamedTuple

from crawlproject.parse import doxygen
from crawlproject.parse.markup import Markup
from crawlproject.policy import urls
from crawlproject.policy.signatures import fingerprint


class Sign:
    """Bits. They are plain numbers, since an enum is slow to combine and to pickle."""

    NONE: Final = 0
    LOADS: Final = 1  # a file whose name it computes
    LINKS: Final = 2  # it makes links, or goes to another page
    WRITES: Final = 4  # it adds content
    LISTS_INDEX: Final = 8  # reading finds the whole search index, so the browser need not search


class Scripting(NamedTuple):
    sources: tuple[str, ...]  # the URLs of the page's script files
    inline: dict[bytes, int]  # its inline scripts that show signs, by a digest of their code
    is_empty: bool  # without its scripts a reader would see next to nothing


def _each(*patterns: str) -> list[re.Pattern[str]]:
    """One search for each is many times faster than one for all, since each begins with a literal."""
    return [re.compile(pattern) for pattern in patterns]


# Reading finds a name that is written out in full.
_NAME = r"""[^"'`$\s]*\.(?:m?js|json|css|wasm|png|jpe?g|gif|svg|webp)(?:\?[^"'`$]*)?|data:[^"'`]*"""
_COMPUTED = rf"""\s*+(?!["'`](?:{_NAME})["'`]\s*(?:[,);}}\n]|$)|\))"""
_LOADS_IN_ANY_SCRIPT = _each(
    rf"fetch\((?<![\w$]fetch\(){_COMPUTED}",
    r"""import\((?<![\w$.]import\()(?!\s*["'`][^"'`$]*["'`]\s*\))""",
    rf"importScripts\({_COMPUTED}",
    r"new (?:Shared)?Worker\(",
    r"""\+\s*["']\.(?:js|json|wasm)["']""",
)
_LOADS = _each(
    rf"""\.open\(\s*["'`](?i:get)["'`],{_COMPUTED}""",
    rf"\.(?:ajax|getJSON|getScript|get(?<=\$\.get)|get(?<=axios\.get))\({_COMPUTED}",
    rf"\.src\s*=(?!=|\s*[\w$.]*\.(?:dataset|getAttribute)\b){_COMPUTED}",
    rf"""setAttribute\(\s*["']src["'],{_COMPUTED}""",
    r"""<(?:img|script|iframe)\b[^<>]{0,200}?src=\\?["']?[^"'<>]{0,200}(?:["']\s*\+|\$\{)""",
)
_LINKS = _each(
    r"""<a\s[^<>]{0,200}?href=(?!\\?["']?(?:#|javascript:|mailto:))""",
    r"""createElement\(\s*["'`]a["'`]""",
    r"""\$\(\s*["']<a\s*/?>""",
    r"location(?<!var location)(?<!let location)(?<!const location)(?:\.href)?\s*=(?!=)",
    r"location\.(?:replace|assign)\(",
)
_WRITES = _each(
    r"\.(?:innerHTML|outerHTML|innerText|textContent)\s*\+?=(?!=)",
    r"""createElement(?:NS)?\(\s*(?!["'](?:script|link|style)["'])""",
    r"\.(?:insertAdjacentHTML|writeln|write|html|createTextNode)\(",
)
# A library can do much that the site never asks of it. It opens with its licence, or with a UMD wrapper.
_LIBRARY = re.compile(
    r"\s*/\*!|\s*/[*/](?:(?!\*/).){0,600}(?:copyright|licen[cs]e)|.{0,400}define\.amd", re.I | re.S
)
_IMPORT = re.compile(r"""(?:from|import)\s*\(?\s*["'`](\.{0,2}/[^"'`$\s]{1,300})["'`]""")
_VALUE = re.compile(r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|\d+""")
_RUNS = re.compile(r"|module|.*(?:java|ecma)script.*", re.IGNORECASE)
_PRESSED_LINK = re.compile(r"""onclick=["'][^<>]{0,40}location(?:\.href)?\s*=""")
_REFRESH = "meta[http-equiv=refresh i]"
_CONTENT = "a[href], h1, h2, img, frame, iframe, video, embed, object, form"
_INLINE_READ = 20_000  # a longer inline script is mostly data
_EMPTY_TEXT = 40
SHORT_PAGE = 20  # links; a page with more has its navigation in its markup


def signs_in(script: str) -> int:
    """
    >>> signs_in("fetch(`/api/${name}.json`)"), signs_in("fetch('menu.json')"), signs_in("location = '/new'")
    (1, 0, 2)
    """
    tests = [(Sign.LOADS, _LOADS_IN_ANY_SCRIPT), (Sign.WRITES, _WRITES)]
    if not _LIBRARY.match(script):
        tests += [(Sign.LOADS, _LOADS), (Sign.LINKS, _LINKS)]
    found: int = Sign.LISTS_INDEX if doxygen.lists_search_index(script) else Sign.NONE
    for sign, patterns in tests:
        if not sign & found and any(pattern.search(script) for pattern in patterns):
            found |= sign
    return found


@lru_cache(maxsize=256)
def _describe_inline(script: str) -> dict[bytes, int]:
    """A template's script is one script, whatever values each page puts into it."""
    signs = signs_in(script)
    return {fingerprint(_VALUE.sub("", script)): signs} if signs else {}


@lru_cache(maxsize=256)
def _script_url(name: str, base: str) -> str | None:
    """The pages of a folder name the same scripts."""
    return urls.resolve(name, base)


def imports_of(script: str, url: str) -> list[str]:
    found = (urls.resolve(name, url) for name in _IMPORT.findall(script)) if "import" in script else ()
    return [urls.bare(it) for it in found if it]


def scripting_of(url: str, markup: Markup, link_count: int) -> Scripting | None:
    """None for a page that runs no script. Call this before `visible_text`, which prunes the scripts."""
    inline: dict[bytes, int] = {}
    sources, runs, base = [], False, None
    for script in markup.named("script"):
        kind = (script.attr("type") or "").strip()
        if not _RUNS.fullmatch(kind):
            continue
        runs = True
        base = base or (markup.base and urls.resolve(markup.base, url)) or url
        if name := script.attr("src"):
            is_page_itself = name.strip()[:1] in "?#"
            sources.append(_script_url(name, base if is_page_itself else urls.folder_of(base)))
        else:
            text = script.text[:_INLINE_READ]
            inline |= _describe_inline(text)
            sources += imports_of(text, base) if kind == "module" else ()
    if link_count <= SHORT_PAGE and _PRESSED_LINK.search(markup.source):
        inline[b"onclick"], runs = Sign.LINKS, True
    # A refresh takes a browser away before the scripts matter.
    if not runs or (link_count <= SHORT_PAGE and _shown(markup, _REFRESH)):
        return None
    is_empty = link_count <= SHORT_PAGE and _is_empty(markup)
    return Scripting(tuple(urls.bare(it) for it in sources if it), inline, is_empty)


def _shown(markup: Markup, selector: str) -> bool:
    return any(element.closest("noscript") is None for element in markup.tree.select(selector))


def _is_empty(markup: Markup) -> bool:
    body = markup.tree.select_one("body")
    if body is None or _shown(markup, _CONTENT):
        return False
    hidden = (
        it for it in body.select("script, style, noscript") if it.parent and not it.parent.closest("noscript")
    )
    return _letters(body.text) - sum(_letters(it.text) for it in hidden) <= _EMPTY_TEXT


def _letters(text: str) -> int:
    return len("".join(text.split()))
