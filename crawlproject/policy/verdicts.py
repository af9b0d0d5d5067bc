"""What a failed request says about a link."""

from enum import StrEnum

from crawlproject.policy.urls import path_of

# Other sites answer robots with these, whether or not the page is there. LinkedIn's is 999.
_REFUSALS = frozenset({401, 403, 405, 406, 407, 451, 503, 999})
_TOO_MANY_REQUESTS = 429
# Cloudflare's own paths. A script turns /cdn-cgi/l/email-protection into a mailto: link.
_PROXY_PATH = "/cdn-cgi/"


class Verdict(StrEnum):
    BROKEN = "broken"
    PROBABLY_MISSING = "probably missing"
    NOT_CHECKABLE = "not checkable"


def judge_failure(url: str, status: int | None, *, is_external: bool) -> Verdict:
    """
    >>> [str(judge_failure("https://example.org/", 403, is_external=it)) for it in (True, False)]
    ['not checkable', 'broken']
    """
    refused = status == _TOO_MANY_REQUESTS or (is_external and status in _REFUSALS)
    return Verdict.NOT_CHECKABLE if refused or path_of(url).startswith(_PROXY_PATH) else Verdict.BROKEN
