"""Attribute values that hold URLs among other things. Each function returns a new value, or None."""

import re

from turbohtml import Document

from crawlproject.parse import css, data, edits, guesses
from crawlproject.parse.edits import Edit, Visitor
from crawlproject.policy.kinds import Kind

# HTML Standard, "parse a srcset attribute": a URL may hold commas, and only white space ends it.
_CANDIDATE = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?=\s|\Z)|(?:[^,(]|\([^)]*+\)?)*+)", re.ASCII)
# HTML Standard, "shared declarative refresh steps"
_REFRESH = re.compile(
    r"""\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.IGNORECASE | re.DOTALL
)
_LOOKS_LIKE_URL = re.compile(r"\s*(?![{\[#$])\S*(?:/|\.[A-Za-z0-9]{2,5}(?:[?#\s]|$))")
_DATA_VALUE = rf"""\s*+=\s*+["']?\s*+(?:[\[{{]|[^\s"'<>]{{1,2000}}?\.(?:{guesses.ENDINGS})[?"'\s>])"""
# Each begins with plain text, which is many times faster to seek than a choice.
_DATA_ATTRIBUTE = re.compile(rf"data-[\w-]{{1,100}}(?={_DATA_VALUE})", re.ASCII)
_URL_ATTRIBUTE = re.compile(rf"-url(?={_DATA_VALUE})")
_NAME_END = re.compile(r"(?<=\s)[a-z][\w-]*\Z", re.ASCII)


def _edited(value: str, changes: list[Edit]) -> str | None:
    return edits.apply(value, changes)[0] if changes else None


def asset(value: str, visit: Visitor) -> str | None:
    return visit(value, Kind.ASSET, "")


def link(value: str, visit: Visitor) -> str | None:
    return visit(value, Kind.LINK, "")


def form(value: str, visit: Visitor) -> str | None:
    return visit(value, Kind.FORM, "")


def live(value: str, visit: Visitor) -> str | None:
    return visit(value, Kind.LIVE, "")


def style(value: str, visit: Visitor) -> str | None:
    return _edited(value, css.scan(value, visit))


def srcset(value: str, visit: Visitor) -> str | None:
    """
    >>> srcset("/w_1,h_1/a.png 1x,/b.png 2x", lambda url, *_: url[1:])
    'w_1,h_1/a.png 1x,b.png 2x'
    """
    found = ((it, visit(it[1], Kind.ASSET, "")) for it in _CANDIDATE.finditer(value.rstrip(", \t\n\r\f")))
    return _edited(value, [(it.start(1), it.end(1), new) for it, new in found if new is not None])


def lazy(value: str, visit: Visitor) -> str | None:
    """A `data-` attribute of an image loader. No standard says that it is a URL, so it must look like one."""
    if "url(" in value:
        return style(value, visit)
    return asset(value, visit) if _LOOKS_LIKE_URL.match(value[:2000]) else None


def scan_for_scripts(source: str, tree: Document, visit: Visitor) -> None:
    """Attributes that hold JSON or a file's name for a script. They keep their spelling, as it expects."""
    if names := _names_for_scripts(source):
        values = (it.attr(name) or "" for it in tree.iter_elements() for name in it.attrs if name in names)
        guesses.offer((file for value in values for file in data.named_in_attribute(value)), visit)


def _names_for_scripts(source: str) -> set[str]:
    """This spares most pages a look at every element, which takes longer than their parse.

    >>> sorted(_names_for_scripts('''<x-a data-id=1 data-set='{"a": 1}' module-url="/a.js">'''))
    ['data-set', 'module-url']
    """
    names = set(_DATA_ATTRIBUTE.findall(source))
    for ending in _URL_ATTRIBUTE.finditer(source):
        names.update(_NAME_END.findall(source, max(ending.start() - 50, 0), ending.end()))
    return {name.lower() for name in names}


def refresh(value: str, visit: Visitor) -> str | None:
    """
    >>> refresh("0; URL='/home/'", lambda *_: "home/index.html")
    "0; URL='home/index.html'"
    """
    found = _REFRESH.match(value)
    if not found or not found.lastindex:
        return None
    new = visit(found[found.lastindex], Kind.LINK, "")
    return None if new is None else _edited(value, [(*found.span(found.lastindex), new.replace("'", "%27"))])
