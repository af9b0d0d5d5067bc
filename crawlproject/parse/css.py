"""The URLs in CSS: `url()`, `@import` and `image-set()`."""

import re

from crawlproject.parse.edits import Edit, Visitor
from crawlproject.policy.kinds import Kind

_STRING = r""""(?:[^"\\\n]|\\(?:\r\n|.))*+"|'(?:[^'\\\n]|\\(?:\r\n|.))*+'"""
_COMMENT = r"/\*.*?(?:\*/|\Z)"
_TOKEN = re.compile(
    rf"""(?=[/"'\\@uis()-])(?:{_COMMENT}|\\.
    |@namespace[^;]*+
    |(?:@import(?:\s|{_COMMENT})*+|(?<![\w-])(?:url|src)\(\s*+)(?P<quoted>{_STRING})(?P<closed>\s*+\))?
    |(?<![\w-])url\(\s*+(?P<bare>(?:[^"'()\\\s]|\\[0-9a-f]{{1,6}}\s?|\\.)*+)\s*+(?:\)|\Z)
    |(?P<set>image-set\()|(?P<open>\()|(?P<close>\))|(?P<string>{_STRING}))""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})(?:\r\n|\s)?|\r\n|[\n\r\f]|(.))", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"""[^!-~\udc80-\udcff]|["'()\\<>&]""")


def scan(text: str, visit: Visitor, offset: int = 0) -> list[Edit]:
    """Show `visit` each URL, and return its changes. `offset` is where `text` stands in its document.

    >>> scan("a { background: url(/a.png) } /* url(b.png) */", lambda url, kind, text: url[1:])
    [(20, 26, 'a.png')]
    """
    edits = []
    depth_in_set = 0  # in image-set(), a string is a URL unless it stands inside type()
    for token in _TOKEN.finditer(text):
        if token["bare"] is not None:
            start, end = token.span("bare")
        elif token["quoted"] or (token["string"] and depth_in_set == 1):
            start, end = token.span("quoted" if token["quoted"] else "string")
            start, end = start + 1, end - 1
        else:
            if token["set"] or (token["open"] and depth_in_set):
                depth_in_set += 1
            elif token["close"] and depth_in_set:
                depth_in_set -= 1
            continue
        url = _ESCAPE.sub(_unescape, text[start:end])
        # A bare fragment names something in the page that uses the style.
        new = None if url.startswith("#") else visit(url, Kind.ASSET, "")
        if new is not None:
            edits.append((offset + start, offset + end, _NEEDS_ESCAPE.sub(_escape, new)))
    return edits


def _unescape(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"


def _escape(character: re.Match[str]) -> str:
    return f"\\{ord(character[0]):06x} "
