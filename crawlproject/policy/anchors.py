"""Whether a link's `#fragment` leads anywhere."""

from collections.abc import Container
from urllib.parse import unquote

_SCRIPT_ROUTES = ("/", "!")
_TEXT_DIRECTIVE = ":~:"


def is_found(fragment: str, anchors: Container[str]) -> bool:
    """HTML Standard, "select the indicated part". A route like `#/inbox` is a script's business."""
    if fragment in anchors:
        return True
    fragment = fragment.rstrip().partition(_TEXT_DIRECTIVE)[0]
    name = unquote(fragment)
    return fragment in anchors or name in anchors or name.lower() in ("", "top") or name[0] in _SCRIPT_ROUTES
