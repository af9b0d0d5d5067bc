"""Tells a link that ends the session from one to a page about that."""

import re
from urllib.parse import unquote_plus

from crawlproject.policy.media import PAGE_EXTENSIONS
from crawlproject.policy.urls import origin_of

_VERB = (
    r"(?:log|sign) ?(?:me )?(?:out|off)|abmelden|ausloggen|uitloggen|d[eé]connexion|d[eé]connecter"
    r"|cerrar ?sesi[oó]n"
)
# Words that go with the action and make no topic of it.
_FILLER = (
    r"do|perform|process|confirm|force|ajax|api|auth|sso|saml|oauth|oidc|cas|secure|securely|global|all|now"
    r"|user|users|account|member|customer|admin|session|sessions|action|handler|servlet|redirect|wp|my|me"
    r"|everywhere|devices|click|here|to|yes|and|exit|se|\d+"
)
_HINT = re.compile(r"out|off|melden|loggen|conne|cerrar", re.IGNORECASE)
_ACTION = re.compile(rf"(?:(?:{_FILLER}) ?){{0,4}}(?:{_VERB})(?: ?(?:{_FILLER})){{0,4}}")
# "Sign-off" mostly means approval, so it counts only as the whole of an action.
_MENTION = re.compile(rf"\b(?!sign ?off)(?:{_VERB})\b")
_TOPIC = re.compile(
    r"\b(?:how|why|what|when|about|after|cannot|can|help|guide|procedure|process|policy|flow|api|endpoint"
    r"|page|button|url|settings?|errors?|issues?|problems?|bugs?|faq|docs?|single|automatic|behaviou?r)\b"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LONGEST = 60


def is_logout_url(url: str) -> bool:
    """
    >>> [is_logout_url("https://example.org" + it) for it in ("/account/doLogout", "/wiki/release-sign-off")]
    [True, False]
    """
    rest = url[len(origin_of(url)) :]
    if not _HINT.search(rest):
        return False
    parts = re.split(r"[/?&;=:!]", unquote_plus(rest))
    return any(_names_logout(part) for part in parts if len(part) <= _LONGEST)


def says_logout(text: str) -> bool:
    """Whether a link's text offers to end the session. It may also name the user or the site.

    >>> says_logout("Log out (ann)"), says_logout("Sign-off procedure"), says_logout("How to log out")
    (True, False, False)
    """
    if len(text) > _LONGEST or not _HINT.search(text):
        return False
    words = _words(re.sub(r"\(.+\)|\[.+\]", "", text)) or _words(text)
    return bool(_ACTION.fullmatch(words)) or (len(text) <= 40 and _mentions_action(_words(text)))


def _names_logout(part: str) -> bool:
    stem, _, extension = part.rpartition(".")
    is_program = extension.lower() in PAGE_EXTENSIONS - {"html", "htm", "xhtml"}
    name = stem if stem and (extension.lower() in PAGE_EXTENSIONS or extension == "json") else part
    words = _words(_CAMEL_HUMP.sub(" ", name))
    if _ACTION.fullmatch(words):
        return True
    # A title's slug joins its words with hyphens, and has more of them than a route's name.
    return (is_program or "-" not in name or len(words.split()) <= 2) and _mentions_action(words)


def _mentions_action(words: str) -> bool:
    return _MENTION.search(words) is not None and _TOPIC.search(words) is None


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))
