"""What a failed request, or a link's spelling, says about the link."""

import re
from enum import StrEnum

from crawlproject.policy.urls import path_of

# Other sites answer robots with these, whether or not the page is there. LinkedIn's is 999.
_REFUSALS = frozenset({401, 403, 406, 407, 451, 503, 999})
_INCONCLUSIVE = frozenset({405, 429})  # from any site
# Cloudflare's own paths. A script turns /cdn-cgi/l/email-protection into a mailto: link.
_PROXY_PATH = "/cdn-cgi/"
_STATUS = re.compile(r"\bHTTP (?:429|5\d\d)\b")
_SCHEME = re.compile(r"([a-z]{3,7}):")


class Verdict(StrEnum):
    BROKEN = "broken"
    PROBABLY_MISSING = "probably missing"
    NOT_CHECKABLE = "not checkable"


def judge_failure(url: str, status: int | None, cause: str, *, is_external: bool) -> Verdict:
    """
    >>> [str(judge_failure("https://example.org/", 403, "", is_external=it)) for it in (True, False)]
    ['not checkable', 'broken']
    >>> str(judge_failure("https://example.org/", None, "its robots.txt answers HTTP 500", is_external=True))
    'not checkable'
    """
    refused = status in _INCONCLUSIVE or (is_external and status in _REFUSALS)
    # A status in the cause alone is that of another response, after which the host was left alone.
    unrequested = status is None and _STATUS.search(cause)
    is_of_proxy = path_of(url).startswith(_PROXY_PATH)
    return Verdict.NOT_CHECKABLE if refused or unrequested or is_of_proxy else Verdict.BROKEN


def is_malformed(reference: str) -> bool:
    """For a reference that gives no http(s) URL: whether it was meant to. Any other scheme is an app's.

    >>> [is_malformed(it) for it in ("htp://a.example/", "hhtps://a/", "http://", "//", "http://a b/")]
    [True, True, True, True, True]
    >>> [is_malformed(it) for it in ("mailto:a", "ftp://a/", "ftps://a/", "rtsp://a/", "tel:1", "", "{{x}}")]
    [False, False, False, False, False, False, False]
    """
    reference = reference.strip().lower()
    found = _SCHEME.match(reference)
    if found is None:
        return reference.startswith("//")
    # Dropped, doubled and swapped letters leave only those of "https", and most of them.
    letters = set(found[1])
    return letters <= set("https") and len(letters) >= 3 - ("tt" in found[1])
