"""Tells a cookie that keeps a session alive from one that records a visitor's choice."""

import re
from urllib.parse import unquote

_SESSION_NAME = re.compile(r"sess|sid\b|token|auth|login|[cx]srf|nonce|jwt|ticket|clearance", re.IGNORECASE)
_CHOICE_NAME = re.compile(
    r"lang|locale|lng|i18n|currency|country|region|theme|skin|layout|view|sort|pref|mobile", re.IGNORECASE
)
_TOKEN = re.compile(r"(?=[A-Za-z_+/-]*\d)[\w+/-]{16,}")


def is_choice(name: str, value: str, url: str) -> bool:
    """Whether the cookie that `url` sets stores a preference, as `lang=kn` from `/?lang=kn` does."""
    if _CHOICE_NAME.search(name):
        return True
    words = re.split(r"[/?&=;]", unquote(url).lower())[3:]
    return bool(value) and unquote(value).lower() in words and not is_session(name, value)


def is_session(name: str, value: str) -> bool:
    """
    >>> is_session("PHPSESSID", "1"), is_session("id", "5f2b8c1e9a7d4e30"), is_session("lang", "kn")
    (True, True, False)
    """
    return not _CHOICE_NAME.search(name) and bool(_SESSION_NAME.search(name) or _TOKEN.search(value))
