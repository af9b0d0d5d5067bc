"""Turns the file names that scripts and their data hold into references. Only running them could be sure."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from crawlproject.parse.edits import Visitor
from crawlproject.policy import limits
from crawlproject.policy.kinds import Kind

MEDIA_ENDINGS = "png|jpe?g|gif|svg|webp|avif|ico|mp3|mp4|webm|ogg|vtt"
ENDINGS = f"m?js|json|css|wasm|woff2?|ttf|otf|xml|csv|pdf|{MEDIA_ENDINGS}"
ROOTED = ("/", "http://", "https://")
# A query that is cut short, or only defeats caches, selects nothing.
_IDLE_QUERY = re.compile(r"(?:(?:v|ver|version|rev|t|ts|h|hash|cb|_)=)?[\w.-]*|.*[=&]", re.IGNORECASE)


def offer(names: Iterable[str], visit: Visitor, scripts: Sequence[str] = ()) -> None:
    """Show `visit` the likeliest URL of each name. The name goes along, for a second try elsewhere.

    `scripts` holds the addresses of the scripts that may use the names.
    """
    for name in islice(dict.fromkeys(names), limits.GUESSES):
        path, _, query = name.partition("?")
        likeliest = _anchored(path, scripts)
        # From disk the browser ignores a query, so the file must have the name without one.
        visit(likeliest, Kind.GUESS, name)
        if not _IDLE_QUERY.fullmatch(query):
            visit(f"{likeliest}?{query}", Kind.GUESS, name)


def _anchored(name: str, scripts: Sequence[str]) -> str:
    """Bundlers name files from the root of their output, which the bundle's own address gives away.

    >>> _anchored("assets/b.css", ["/docs/assets/js/a.js"]), _anchored("img/b.png", ["/docs/assets/a.js"])
    ('/docs/assets/b.css', 'img/b.png')
    """
    folder, slash, _ = name.partition("/")
    if slash and not name.startswith((".", *ROOTED)):
        for script in scripts:
            at = f"/{script.partition('?')[0]}".rfind(f"/{folder}/")
            if at >= 0 and not script[:at].endswith("//"):
                return script[:at] + name
    return name
