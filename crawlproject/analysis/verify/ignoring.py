"""The broken links that a site's owner has accepted."""

import re
from collections.abc import Iterable
from pathlib import Path

import webencodings

from crawlproject.analysis.broken import Fault
from crawlproject.errors import UserError


class IgnoreList:
    """Each entry is a regular expression, as for `-a deny=`, or a URL just as `verify` prints it."""

    def __init__(self, entries: Iterable[str], files: Iterable[str]) -> None:
        self._entries = {*entries, *(line for file in files for line in _lines(Path(file)))}
        self._patterns = [pattern for entry in self._entries if (pattern := _compile(entry))]

    def remainder(self, fault: Fault) -> Fault | None:
        """What is left of a fault. A link that redirects to it is also known by its URL as linked."""
        if self._covers(fault.url):
            return None
        mentions = [it for it in fault.mentions if not (it.via and self._covers(it.via))]
        return fault._replace(mentions=mentions) if mentions or not fault.mentions else None

    def _covers(self, url: str) -> bool:
        return url in self._entries or any(pattern.search(url) for pattern in self._patterns)


def _lines(path: Path) -> list[str]:
    try:
        lines = map(
            str.strip, webencodings.decode(path.expanduser().read_bytes(), "utf-8", "strict")[0].splitlines()
        )
    except UnicodeDecodeError as error:
        raise UserError(f"the ignore list {path} is not UTF-8 text") from error
    except OSError as error:
        raise UserError(f"cannot read the ignore list {path}: {error.strerror}") from error
    return [line for line in lines if line and line != "#" and not line.startswith("# ")]


def _compile(entry: str) -> re.Pattern[str] | None:
    if not entry:
        raise UserError("an empty --ignore would ignore every link")
    # As a pattern, a plain URL would also cover every longer URL that begins with it.
    if entry.startswith(("http://", "https://")) and not re.search(r"\.[*+]|\\", entry):
        return None
    try:
        return re.compile(entry)
    except re.error as error:
        raise UserError(f"cannot ignore {entry!r}: it is not a regular expression ({error})") from error
