"""Relative URLs in CSS custom properties, as in `--bg: url(a.png)`.

A browser resolves such a URL against the style sheet that uses the property, which may lie in any folder.
Only a property that is registered as a `<url>` is resolved where it is declared. So a URL that the mirror
makes relative moves into such a property of its own.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable

from crawlproject.parse.edits import Edit

_DECLARATION = re.compile(
    r"""(?:^|[{;]|\*/)\s*+(--[\w-]++)\s*+:((?:"[^"]*+"|'[^']*+'|url\([^"')]*+\)|[^;{}"'])*+)""",
    re.I | re.ASCII,
)
_URL = re.compile(r"""url\(\s*+("[^"]*+"|'[^']*+'|[^"')]*+)\s*+\)""", re.IGNORECASE)
_NOT_RELATIVE = re.compile(r"/|https?:")


def pinned(text: str, changes: list[Edit], offset: int = 0) -> tuple[list[Edit], list[str]]:
    """What to do instead of `changes`, which `css.scan` gave, and the properties to register.

    >>> pinned("--bg: url(/a.png)", [(10, 16, "a.png")])
    ([(0, 0, '--bg-url0:url(a.png);'), (6, 17, 'var(--bg-url0)')], ['--bg-url0'])
    """
    if not changes or "--" not in text:
        return changes, []
    kept, added, properties = dict(enumerate(changes)), [], []
    for declaration in _DECLARATION.finditer(text):
        priority = "!important" if "!important" in declaration[2] else ""
        for number, url in enumerate(_URL.finditer(text, *declaration.span(2))):
            start, end = url.start() + offset, url.end() + offset
            index = bisect_left(changes, (start,))
            if index == len(changes) or changes[index][1] > end or _NOT_RELATIVE.match(changes[index][2]):
                continue
            name, at = f"{declaration[1]}-url{number}", declaration.start(1) + offset
            added += [(at, at, f"{name}:url({kept.pop(index)[2]}){priority};"), (start, end, f"var({name})")]
            properties.append(name)
    return [*kept.values(), *added], properties


def registrations(properties: Iterable[str]) -> str:
    # The brackets are escaped for XHTML, and against `</style>`.
    rule = '@property {}{{syntax:"\\3c url\\3e |none";inherits:false;initial-value:none}}'
    return "".join(map(rule.format, sorted(set(properties))))
