"""What an HTTP status is called, and what it means for a host and for a saved copy."""

from http import HTTPStatus

from crawlproject.policy.kinds import State

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
PERMANENT = (301, 308)
SLOW_DOWN = frozenset({429, 503})
# What a proxy answers when the server behind it has no worker free.
GATEWAY_ERRORS = frozenset({502, 504})


def status_name(status: int) -> str:
    """
    >>> status_name(404), status_name(599)
    ('404 Not Found', '599')
    """
    return f"{status} {_PHRASES.get(status, '')}".strip()


def leads_elsewhere(state: str, status: int | None, *, has_copy: bool) -> bool:
    """A page that sends us elsewhere only for now, say to log in, keeps its good copy."""
    return state == State.REDIRECT and (not has_copy or status in PERMANENT)
