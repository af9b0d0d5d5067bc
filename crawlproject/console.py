"""All that reaches the terminal. A site's text cannot act on it."""

import os
import re
import shutil
import sys
from typing import TextIO

_LONGEST_LINE = 2_000
_URL = re.compile(r"https?://(?:[^\s/]*@)?([^\s/]*)\S*?(?=[,;:.)]?(?:\s|$))")
_ERASE_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    r"""
    >>> printable("a\x1b[2Jb")
    'a\\x1b[2Jb'
    """
    if text.isprintable():
        return text
    return "".join(it if it.isprintable() else it.encode("unicode_escape").decode() for it in text)


def write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError:
        # A reader that has left, as `head` does, is no reason to stop.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def error(message: str) -> None:
    write(sys.stderr, f"error: {printable(message)}\n")


def size_text(size: float) -> str:
    """
    >>> size_text(512), size_text(287_400_000)
    ('512 bytes', '287.4 MB')
    """
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:,.0f} bytes"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Console:
    """A crawl's progress and messages. With `hide_links`, a URL in a message shrinks to its host."""

    def __init__(self, out: TextIO, *, hide_links: bool, quiet: bool = False) -> None:
        """`quiet` leaves out failures, and progress unless a terminal shows it in one line."""
        self.hide_links, self._quiet = hide_links, quiet
        self._out, self._redraws = out, out.isatty()
        self._progress: list[str] = []
        self._drawn = False
        self._latest = 0, 0, ""

    def progress(self, done: int, total: int, url: str) -> None:
        """Shown by the next `flush`."""
        self._latest = done, total, url
        share = done * 1000 // total / 10
        line = f"> {share:.1f}% ({done:,}/{total:,} urls are downloaded)"
        self._progress.append(line if self.hide_links else f"{line} - {printable(url)}")

    def flush(self) -> None:
        if not self._progress:
            return
        if self._redraws:
            write(self._out, _ERASE_LINE + self._progress[-1][: shutil.get_terminal_size().columns - 1])
            self._drawn = True
        elif not self._quiet:
            write(self._out, "\n".join(self._progress) + "\n")
        self._progress.clear()

    def failure(self, url: str, cause: str, referrer: str | None) -> None:
        if self._quiet:
            return
        if self.hide_links:
            self._line(sys.stderr, f"! a URL failed - {cause}")
        else:
            shown = url if len(url) <= _LONGEST_LINE else url[:200] + "..."
            self._line(
                sys.stderr, f"! {shown} - {cause}" + (f" (linked from {referrer})" if referrer else "")
            )

    def say(self, message: str) -> None:
        self._line(self._out, message)

    def error(self, message: str) -> None:
        self._line(sys.stderr, f"error: {message}")

    def end_progress(self, *, complete: bool) -> None:
        done, total, url = self._latest
        if complete and done < total:  # the last URLs failed or were skipped
            self.progress(done, done, url)
        self.flush()
        if self._drawn:
            write(self._out, "\n")
            self._drawn = False

    def _line(self, stream: TextIO, message: str) -> None:
        if self._drawn:
            write(self._out, _ERASE_LINE)
            self._drawn = False
        write(stream, printable(_URL.sub(r"\1", message) if self.hide_links else message) + "\n")
