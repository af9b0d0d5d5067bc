"""Reads the value of an argument. Each reader's error completes the sentence "-a name=value ..."."""

import os
import re
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import webencodings

from crawlproject.errors import UserError

_SWITCH = dict.fromkeys(("yes", "on", "true", "1"), True) | dict.fromkeys(("no", "off", "false", "0"), False)
_WHOLE = r"[0-9]{1,15}|[0-9]{1,3}(?:[,_][0-9]{3}){1,4}"
_SIZE = re.compile(rf"({_WHOLE}|[0-9]{{0,9}}\.[0-9]+) ?(?:([kKmMgGtT])(i?))?(?:[bB]|bytes)?")


def one_of(*words: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if (word := text.strip().lower()) not in words:
            raise ValueError(f"is not one of {', '.join(words)}")
        return word

    return read


def switch(text: str) -> bool:
    return _SWITCH[one_of(*_SWITCH)(text)]


def whole_number(name: str, value: object, least: int) -> int:
    digits = str(value).strip()
    if not re.fullmatch(_WHOLE, digits) or (number := int(re.sub("[,_]", "", digits))) < least:
        raise UserError(f"{name} must be a whole number from {least} up, not {value!r}")
    return number


def size(text: str) -> int:
    """
    >>> size("5GB"), size("1.5 MiB"), size("200k"), size("1,000")
    (5000000000, 1572864, 200000, 1000)
    """
    found = _SIZE.fullmatch(text.strip())
    if found:
        power = "kmgt".index(found[2].lower()) + 1 if found[2] else 0
        if count := int(Decimal(re.sub("[,_]", "", found[1])) * (1024 if found[3] else 1000) ** power):
            return count
    raise ValueError("is not a number of bytes above 0, such as 500kB, 1.5MB or 5GiB")


def rate(text: str) -> int:
    return size(text.strip().removesuffix("/s"))


def path(text: str) -> Path:
    return Path(os.path.expanduser(text))


def warc_path(text: str) -> Path:
    if not text.lower().endswith((".warc.gz", ".warc")):
        raise ValueError("must end in .warc.gz or .warc")
    return path(text)


def pattern(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise ValueError(f"is not a regular expression: {error}") from error


def url_patterns(text: str) -> tuple[str, ...]:
    if not all(it.startswith(("http://", "https://", "*")) for it in text.split()):
        raise ValueError("is not a pattern of whole URLs, such as '*/events/*'")
    return tuple(text.split())


def read_text(name: str, what: str) -> str:
    """Of a file, or of standard input for "-"."""
    try:
        content = sys.stdin.buffer.read() if name == "-" else path(name).read_bytes()
        return str(webencodings.decode(content, "utf-8", "strict")[0])
    except OSError as error:
        raise UserError(f"cannot read {what} {name}: {error.strerror}") from error
    except UnicodeError as error:
        raise UserError(f"cannot read {what} {name}: save it as UTF-8") from error


def parsed_file[T](what: str, parse: Callable[[str], T]) -> Callable[[str], T]:
    def read(name: str) -> T:
        text = read_text(name, what)
        try:
            return parse(text)
        except UserError as error:
            raise UserError(f"cannot use {'standard input' if name == '-' else name}: {error}") from error

    return read
