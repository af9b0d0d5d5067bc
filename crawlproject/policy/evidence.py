"""Signs that a site has gone wrong between two crawls. They hold whatever words its pages use."""

from collections.abc import Collection, Sequence
from itertools import combinations

from crawlproject.policy import media
from crawlproject.policy.signatures import halves

_GROUP = 3
_PERMANENT_GROUP = 10
_KEPT_SHARE = 0.1


def group_size(saved_pages: int, *, permanent: bool = False) -> int:
    """How many URLs must go wrong before the site has, and not just they.

    Pages do get merged for good, so it takes more permanent redirects to one page.

    >>> group_size(3), group_size(41), group_size(41, permanent=True)
    (2, 3, 10)
    """
    return max(2, min(_PERMANENT_GROUP if permanent else _GROUP, (saved_pages + 1) // 2))


def is_other_type(old: str, new: str) -> bool:
    """A server may relabel a file or choose another image format, but a PDF does not become a page.

    >>> is_other_type("application/pdf", "text/html"), is_other_type("image/png", "image/webp")
    (True, False)
    """
    if media.UNKNOWN in (old, new):
        return old in media.PAGES or new in media.PAGES
    return _family(old) != _family(new)


def _family(media_type: str) -> str:
    if media_type in media.PAGES:
        return "page"
    kind = media_type.partition("/")[0]
    if kind != "image" and (kind == "text" or media_type.endswith(("json", "xml"))):
        return "text"
    return "image" if kind == "image" else "data"


def lost_nearly_all(old: Collection[str], new: Collection[str]) -> bool:
    return bool(old) and sum(link in new for link in old) <= len(old) * _KEPT_SHARE


def are_one(one: bytes, other: bytes) -> bool:
    """Whether two signatures stand for one response."""
    return any(a == b for a, b in zip(halves(one), halves(other), strict=True))


def any_are_one(signatures: Sequence[bytes]) -> bool:
    return any(are_one(one, other) for one, other in combinations(signatures, 2))
