"""The spiders' arguments. This one table checks them, gives their defaults and makes their help."""

import difflib
import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from crawlproject.engine import values
from crawlproject.errors import UserError
from crawlproject.parse.cookiefile import parse_cookies
from crawlproject.parse.urllist import parse_url_list
from crawlproject.policy.filetypes import parse_types


class Argument(NamedTuple):
    name: str
    form: str  # how a value looks
    meaning: str
    read: Callable[[str], Any]
    default: Any = None
    field: str = ""  # of Options, where it has another name there


def _choice(name: str, words: str, meaning: str, default: str | None = None) -> Argument:
    return Argument(name, words, meaning, values.one_of(*words.split("|")), default)


def _switch(name: str, meaning: str, *, default: bool = False, field: str = "") -> Argument:
    return Argument(name, "off" if default else "yes", meaning, values.switch, default, field)


def _count(name: str, meaning: str, default: int | None = None, *, least: int = 1) -> Argument:
    return Argument(name, "N", meaning, partial(values.whole_number, name, least=least), default)


def _start(text: str) -> str:
    if os.path.isfile(values.path(text)):
        raise ValueError(f"is a file, not a URL; give a list of starts as -a urls={text}")
    return text


_read_list = values.parsed_file("the list of URLs", parse_url_list)

ARGUMENTS = (
    Argument("start", "URL", "the first URL", _start),
    Argument("urls", "FILE", "a list of starts; - reads standard input", _read_list, ()),
    Argument("output", "DIR", "save a mirror in this folder", values.path),
    Argument("results", "FILE", "write the links by level to this file", values.path),
    Argument("warc", "FILE", "record every request and response in this WARC", values.warc_path),
    Argument("db", "FILE", "the crawl's SQLite file", values.path),
    _choice("scope", "page|path|host|domain|any", "which pages to take"),
    _choice("assets", "host|domain|any", "where images, styles and scripts may come from", "any"),
    Argument("accept", "pdf,image/*", "save only these extensions or media types", parse_types, ()),
    Argument("reject", "zip,video/*", "save none of these", parse_types, ()),
    Argument("allow", "REGEX", "follow only pages whose URL contains this", values.pattern, ""),
    Argument("deny", "REGEX", "fetch no URL that contains this", values.pattern, ""),
    _choice("query", "keep|strip", "whether the ?query of a URL counts", "keep"),
    _choice("order", "bfs|best", "by depth first, or by priority first"),
    _count("max_pages", "end after this many pages"),
    Argument("max_bytes", "5GB", "end after this many bytes", values.size),
    Argument("max_rate", "1MB", "download at most this many bytes a second", values.rate),
    _count("max_queue", "let at most this many pages wait"),
    _switch("sitemap", "also take what the sitemaps list"),
    _choice("external", "check|off", "check the links that leave the scope"),
    _choice("render", "auto|all|off", "which pages to open in a browser", "auto"),
    _choice("scripts", "run|keep|off", "make saved scripts run from disk, leave them, or drop them", "run"),
    Argument(
        "cookies",
        "FILE",
        "a browser's cookies.txt",
        values.parsed_file("the cookies file", parse_cookies),
        (),
    ),
    _switch("traps", "do not look for endless sites", default=True, field="detect_traps"),
    Argument("follow", "PATTERN", "never take these URLs for a trap; * is anything", values.url_patterns, ()),
    _switch("force", "let an update take responses that it would hold back"),
    _switch("prune", "remove the files that the site no longer has"),
    _count("history", "keep the files that this many updates replaced", 3, least=0),
)
_BY_NAME = {it.name: it for it in ARGUMENTS}
_JOINED_BY = {
    "urls": "with one list",
    **dict.fromkeys(("accept", "reject"), "with commas between the types"),
    **dict.fromkeys(("allow", "deny"), "with | between the patterns"),
}
_WIDTH, _INDENT = 110, 38


def read_arguments(given: Mapping[str, str]) -> dict[str, Any]:
    """The value of every argument, under its name in Options."""
    for name, text in given.items():
        if name not in _BY_NAME:
            raise UserError(f"unknown argument {name!r}; {_hint(name)}")
        if not text.strip():
            raise UserError(f"-a {name}= has no value")
    return {
        it.field or it.name: _read(it, given[it.name]) if it.name in given else it.default for it in ARGUMENTS
    }


def check_repeats(pairs: Sequence[str]) -> None:
    """Of two `-a name=value` with one name, Scrapy keeps the last in silence."""
    seen: dict[str, str] = {}
    for name, _, text in (it.partition("=") for it in pairs):
        if name == "start" and name in seen:
            raise UserError("-a start= is given twice; put several starts in a file, and give -a urls=FILE")
        if seen.setdefault(name, text) != text and name in _JOINED_BY:
            raise UserError(f"-a {name}= is given twice; give it once, {_JOINED_BY[name]}")


def help_text(defaults: Mapping[str, object]) -> str:
    """`defaults` holds those of one spider."""
    lines = []
    for it in ARGUMENTS:
        default = defaults.get(it.name) or (it.default is not True and it.default)
        text = it.meaning + (f" (default: {default})" if default else "")
        head = f"  -a {it.name}={it.form} ".ljust(_INDENT)
        lines.append(textwrap.fill(text, _WIDTH, initial_indent=head, subsequent_indent=" " * _INDENT))
    return "\n".join(lines)


def _read(argument: Argument, text: str) -> Any:
    try:
        return argument.read(text)
    except ValueError as error:
        raise UserError(f"-a {argument.name}={text} {error}") from error


def _hint(name: str) -> str:
    if "depth" in name.lower():
        return "the depth is a setting: -s DEPTH_LIMIT=3"
    close = difflib.get_close_matches(name.lower(), _BY_NAME, 1)
    return f"did you mean {close[0]!r}?" if close else f"the arguments are {', '.join(_BY_NAME)}"
