"""What the user is told of traps: what was left out, and a pattern that takes over a running crawl."""

from collections import Counter
from collections.abc import Iterator

from crawlproject.console import counted
from crawlproject.policy import shapes, traps
from crawlproject.policy.urls import origin_of
from crawlproject.store import refusals
from crawlproject.store.database import Database

_MAX_PATTERNS = 5
_WINDOW = 1_000
_DOMINANT = 800


def left_out_lines(db: Database, skipped: int, *, hide_links: bool) -> Iterator[str]:
    yield f"Skipped {counted(skipped, 'URL')} as traps; -a traps=off follows them all."
    groups = refusals.left_out(db)
    for group in groups[:_MAX_PATTERNS]:
        example = _without_origin(group.example) if hide_links else group.example
        shown = group._replace(pattern="*" + _without_origin(group.pattern)) if hide_links else group
        yield f"  {counted(group.urls, 'URL')} such as {example}: {group.cause}."
        yield f"    {shown.option} takes them in."
    if rest := groups[_MAX_PATTERNS:]:
        amount = f"{counted(sum(it.urls for it in rest), 'URL')} in {counted(len(rest), 'smaller pattern')}"
        yield f"  {amount}; the report lists them."


def _without_origin(url: str) -> str:
    return url[len(origin_of(url)) :]


class Dominance:
    """Watches the shapes of the pages fetched, a thousand at a time."""

    def __init__(self, *, hide_links: bool) -> None:
        self._hide_links = hide_links
        self._shapes: Counter[str] = Counter()
        self._pages = 0
        self._has_warned = False

    def warning(self, url: str) -> str | None:
        """Count a page. Gives a line the first time that one shape has taken most of a thousand."""
        if self._has_warned:
            return None
        self._pages += 1
        if not traps.is_named_file(url):
            self._shapes.update(filter(None, {shapes.broad_shape_of(url), shapes.section_of(url)}))
        if self._pages % _WINDOW:
            return None
        # To deny all of a site is no advice.
        dominant = [
            (len(pattern) - pattern.count("*"), pattern, count)
            for pattern, count in self._shapes.items()
            if count >= _DOMINANT and _without_origin(pattern).removesuffix(".html").strip("/*")
        ]
        self._shapes.clear()
        if not dominant:
            return None
        _, pattern, count = max(dominant)  # the narrowest
        self._has_warned = True
        if self._hide_links:
            pattern = "*" + _without_origin(pattern)
        deny = traps.as_regex(pattern).replace("'", ".")
        return (
            f"Note: {count:,} of the last {_WINDOW:,} pages match {pattern}."
            f" If they are unwanted, stop and add -a deny='{deny}'"
        )
