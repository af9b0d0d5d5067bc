"""A list of URLs as people save it: one a line, or a column of a spreadsheet."""

import csv
import re

from crawlproject.errors import UserError
from crawlproject.policy.urls import typed_url

_QUOTES = "<>\"'\u201c\u201d\u2018\u2019\ufeff\u200b"
_URL = re.compile(r"\w+://|(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?#]|$)")
_BULLET = re.compile(r"\A(?:[-*+\u2022]|\d+[.)])\s+")
_MARKDOWN_LINK = re.compile(r"\A\[.*\]\((\S+)\)\Z")
_REMARK = re.compile(r"\s+[#|\u2013\u2014-]\s.*|\s+#.*|[\s,;]+\Z")
_NEXT_URL = re.compile(r"[,;]?\s+(?=https?://)")
_FILE_WITH_SPACES = re.compile(r"\S+/[^/\s]+ .*\.\w{2,5}")
_HEADING = re.compile(r"urls?|address|links?|loc", re.IGNORECASE)
_DELIMITERS = "\t,;|"

Line = tuple[int, str]


def parse_url_list(text: str) -> list[str]:
    """A title and a header may stand above the first URL. After it, a line without one is an error.

    >>> parse_url_list("Name;URL\\nHome;example.org\\n\\n# more\\nA;https://example.org/a,b")
    ['https://example.org/', 'https://example.org/a,b']
    """
    numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
    lines = [(number, line) for number, line in numbered if _has_content(line)]
    delimiter = _delimiter([line for _, line in lines])
    found: list[str] = []
    for number, entry in _column(lines, delimiter) if delimiter else lines:
        entry = _MARKDOWN_LINK.sub(r"\1", _BULLET.sub("", entry.strip()))
        entry = _REMARK.sub("", entry).strip(_QUOTES + " ")
        if not entry or (not found and not _URL.match(entry) and "://" not in entry):
            continue
        try:
            found += map(_checked, _NEXT_URL.split(entry))
        except UserError as error:
            raise UserError(f"line {number}: {error}") from error
    if not found:
        raise UserError("it holds no URL")
    return found


def _has_content(line: str) -> bool:
    return bool(line.strip(_DELIMITERS + _QUOTES + " \xa0\x1a")) and not line.lstrip().startswith(
        ("#", "```")
    )


def _is_url(cell: str) -> bool:
    return _URL.match(cell.strip().strip(_QUOTES)) is not None


def _checked(entry: str) -> str:
    if not _is_url(entry):
        raise UserError("it does not begin with a URL; begin a remark with #")
    if len(entry.split()) > 1 and not _FILE_WITH_SPACES.fullmatch(entry):
        raise UserError("there is a space in the URL or text after it; write %20, or begin a remark with #")
    return typed_url(entry)


def _delimiter(lines: list[str]) -> str | None:
    return next((it for it in _DELIMITERS if _is_table(lines, it)), None)


def _is_table(lines: list[str], delimiter: str) -> bool:
    """URLs may hold commas and semicolons, so a table must show itself by more than those."""
    rows = [(line, _cells(line, delimiter)) for line in lines]
    split = [(line, cells) for line, cells in rows if any(it.strip() for it in cells[1:])]
    with_urls = [(line, cells) for line, cells in rows if any(map(_is_url, cells))]
    header = [cell for line, cells in split if "://" not in line and not _is_url(cells[0]) for cell in cells]
    if not (split and with_urls):
        return False
    if delimiter == "\t" or any(_HEADING.fullmatch(it.strip()) for it in header):
        return True
    if any(line.startswith('"') or "://" not in cells[0] for line, cells in with_urls if any(cells[1:])):
        return True
    has_words = any(" " in cell.strip() and "://" not in cell for _, cells in split for cell in cells[1:])
    return bool(header or has_words) and all(len(cells) > 1 for _, cells in with_urls)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def _column(lines: list[Line], delimiter: str) -> list[Line]:
    rows = [(number, _cells(line, delimiter)) for number, line in lines]
    places = [(place, cell) for _, cells in rows for place, cell in enumerate(cells)]
    columns = {place for place, cell in places if _is_url(cell) and "://" in cell}
    columns = columns or {place for place, cell in places if _is_url(cell)}
    # Tabs also indent.
    if all(sum(bool(cell.strip()) for cell in cells) == 1 for _, cells in rows):
        return [(number, "".join(cells)) for number, cells in rows]
    if len(columns) > 1:
        columns &= {place for place, cell in places if _HEADING.fullmatch(cell.strip())}
        if len(columns) != 1:
            raise UserError('several of its columns hold URLs; give the right one the heading "url"')
    return [(number, cells[it] if it < len(cells) else cells[0]) for it in columns for number, cells in rows]
