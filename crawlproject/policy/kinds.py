"""The vocabulary of a crawl. The numbers and words here are stored, so they never change."""

from enum import StrEnum
from typing import Final

# Raise this when the parser learns to find more, so that an update parses saved files again after a 304.
PARSER_VERSION: Final = 2


class Kind:
    """How a document refers to a URL. Plain numbers, because millions of them go to SQLite."""

    LINK: Final = 0
    ASSET: Final = 1
    GUESS: Final = 2  # a file name in a script
    REDIRECT: Final = 3
    UNFOLLOWED: Final = 4  # a link that no rule took
    TRAPPED: Final = 5  # a link that leads further into a trap
    LISTED: Final = 6  # a sitemap's entry
    SITEMAP: Final = 7
    RELATED: Final = 8  # <link rel=search> and its like, or a page in a script's table of contents
    FORM: Final = 9
    LIVE: Final = 10  # never stored: it always points to the live site
    LOADED: Final = 11  # a browser saw the page load it; the text is the resource type
    NAMED: Final = 12  # <link rel=alternate> and its like: only a link check requests it
    WITHHELD: Final = 13  # an asset that a program makes for one of its unlisted pages


class Role:
    """Why a URL is wanted, as bits that add up over all references to it."""

    START: Final = 1
    PAGE: Final = 2
    LINKED: Final = 4
    ASSET: Final = 8
    GUESS: Final = 16
    LISTED: Final = 32
    SITEMAP: Final = 64
    RELATED: Final = 128
    LOGOUT: Final = 256
    NAMED: Final = 1024
    WITHHELD: Final = 2048


class State(StrEnum):
    QUEUED = "queued"
    LEASED = "leased"
    DONE = "done"
    REDIRECT = "redirect"
    FAILED = "failed"
    CHECKED = "checked"  # outside the scope, asked for once, and alive
    SKIPPED = "skipped"
    UNREACHED = "unreached"  # known from an earlier run only


class Skip(StrEnum):
    """Why a URL was not fetched."""

    SCOPE = "out of scope"
    OFFSITE_ASSET = "asset on another host"
    ASSET = "asset"
    DENIED = "denied"
    NOT_ALLOWED = "not allowed"
    TYPE = "unwanted type"
    TOO_DEEP = "too deep"
    LAST_LEVEL = "last level"
    ROBOTS = "robots.txt"
    TRAP = "trap"
    BUDGET = "budget"
    QUEUE_FULL = "queue full"
    LOGOUT = "logout"
    UNFOLLOWED = "not followed"
    WRONG_GUESS = "wrong guess"
    UNLIKELY_GUESS = "unlikely guess"  # many like it were wrong
    PRIVATE = "private address"
    TOO_LARGE = "too large"
    IGNORED = "ignored by a middleware"


REMEDIES: Final[dict[str, str]] = {
    Skip.SCOPE: "a wider -a scope=",
    Skip.OFFSITE_ASSET: "-a assets=any",
    Skip.ASSET: "-a output=DIR",
    Skip.DENIED: "a narrower -a deny=",
    Skip.NOT_ALLOWED: "a wider -a allow=",
    Skip.TYPE: "a wider -a accept= or a narrower -a reject=",
    Skip.TOO_DEEP: "a higher -s DEPTH_LIMIT=",
    Skip.LAST_LEVEL: "a higher -s DEPTH_LIMIT=",
    Skip.ROBOTS: "-s ROBOTSTXT_OBEY=False",
    Skip.TRAP: "-a traps=off",
    Skip.BUDGET: "a higher -a max_pages=",
    Skip.QUEUE_FULL: "a higher -a max_queue=",
    Skip.TOO_LARGE: "a higher -s DOWNLOAD_MAXSIZE=",
    Skip.PRIVATE: "-s ALLOW_PRIVATE_ADDRESSES=True",
}
