"""What a page said in its headers, which a file does not have, goes at the start of its head."""

import html
import re

PRESCAN = 1024  # bytes, within which a browser seeks a <meta> that names the encoding
_PROLOG = re.compile(
    r"(?:\ufeff|\xef\xbb\xbf)?(?:\s|<!--.*?-->|<\?[^>]*>)*+(?:<!doctype[^>]*>)?"
    r"(?:\s*<html(?:\s[^>]*)?>)?(?:\s*<head(?:\s[^>]*)?>)?",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)


def head_start(source: str) -> int:
    prolog = _PROLOG.match(source)
    return prolog.end() if prolog else 0


def with_refresh(body: bytes, refresh: str) -> bytes:
    """The page with its `Refresh` header as the `<meta>` that means the same.

    >>> with_refresh(b"<!doctype html><p>", "0; url=/a")
    b'<!doctype html><meta http-equiv="refresh" content="0; url=/a"/><p>'
    """
    if b"\0" in body[:4]:  # UTF-16, where ASCII cannot be put in
        return body
    at = head_start(body.decode("latin-1"))
    meta = f'<meta http-equiv="refresh" content="{html.escape(refresh)}"/>'
    return body[:at] + meta.encode("ascii", "xmlcharrefreplace") + body[at:]
