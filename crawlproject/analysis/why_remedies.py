"""The options that would bring a URL into a crawl."""

from collections.abc import Iterator
from dataclasses import replace

from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy.kinds import REMEDIES, Skip
from crawlproject.policy.scope import Scope

_ADVICE = REMEDIES | {
    Skip.LOGOUT: "a crawl without cookies or a login, since it may end the session",
    Skip.UNFOLLOWED: "a link to it that a rule of the spider takes",
    Skip.IGNORED: "a change to the middleware that dropped it",
}
_OF_PLACE = (Skip.DENIED, Skip.SCOPE, Skip.NOT_ALLOWED, Skip.TOO_DEEP)


def remedy(crawl: StoredCrawl, url: str, reason: str, depth: int | None) -> str | None:
    """Admission names only the first obstacle, and this names all that the options show."""
    if reason == Skip.LAST_LEVEL and depth is not None:
        return f"-s DEPTH_LIMIT={depth + 1}"
    if reason in _OF_PLACE and depth is not None:
        return obstacles(crawl, url, depth) or _ADVICE[reason]
    return _ADVICE.get(reason)


def obstacles(crawl: StoredCrawl, url: str, depth: int | None) -> str:
    """What must change before a link to this page is followed. Empty if nothing."""
    return " and ".join(_changes(crawl, url, depth))


def _changes(crawl: StoredCrawl, url: str, depth: int | None) -> Iterator[str]:
    options = crawl.db.get("options")
    scope = Scope(crawl.start, crawl.home, *(options[it] for it in ("scope", "assets", "allow", "deny")))
    scope = replace(scope, allowed_domains=tuple(options.get("domains", ())))
    limit = options["depth_limit"]
    if scope.denies(url):
        yield f"{REMEDIES[Skip.DENIED]} (now {scope.deny})"
    if not scope.allows_domain(url):
        yield f"its domain in the spider's allowed_domains (now {', '.join(scope.allowed_domains)})"
        return
    if not scope.covers_page(url):
        width = next(it for it in ("host", "domain", "any") if replace(scope, pages=it).covers_page(url))
        yield f"-a scope={width}"
        if width == "any" and not limit and not options["max_pages"]:
            yield f"a limit, such as -s DEPTH_LIMIT={depth or 3}"
    if not scope.allows(url):
        yield f"{REMEDIES[Skip.NOT_ALLOWED]} (now {scope.allow})"
    if depth and 0 < limit < depth:
        yield f"-s DEPTH_LIMIT={depth}"
