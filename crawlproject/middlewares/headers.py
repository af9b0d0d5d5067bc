"""Request headers. Credentials, and the user's other headers, go to the start's origin alone."""

from scrapy import Request
from w3lib.http import basic_auth_header

from crawlproject.component import Component
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Role
from crawlproject.spiders.base import SiteSpider

# Fetch Standard, "fetching", as Chromium fills it in
_FOR_PAGE = "text/html,application/xhtml+xml,*/*;q=0.8"
_FOR_IMAGE = "image/avif,image/webp,image/apng,image/svg+xml,image/*,*/*;q=0.8"
_FOR_STYLE = "text/css,*/*;q=0.1"
# An asset whose name says nothing is an image or a style, or else of a type that is not negotiated.
_FOR_UNNAMED = _FOR_IMAGE.replace("*/*", "text/css,*/*")
_HARMLESS = frozenset({"accept", "accept-language", "accept-encoding", "user-agent", "from", "cache-control"})


class HeadersMiddleware(Component):
    def __init__(self, spider: SiteSpider) -> None:
        super().__init__(spider)
        settings, options = spider.settings, spider.options
        given = {name.title(): value for name, value in settings.getdict("DEFAULT_REQUEST_HEADERS").items()}
        self._own = {"User-Agent": settings["USER_AGENT"]} | given
        self._public = {name: value for name, value in self._own.items() if name.lower() in _HARMLESS}
        self._own_origins = _with_https(urls.origin_of(options.start))
        self._logins = {
            origin: basic_auth_header(*login, encoding="utf-8")
            for named, login in options.logins.items()
            for origin in _with_https(named)
        }

    def process_request(self, request: Request) -> None:
        origin = "/".join(request.url.split("/", 3)[:3])
        is_own, headers = origin in self._own_origins, request.headers
        if not is_own and "redirect_urls" in request.meta:
            for name in (self._own.keys() - self._public.keys()) | {"Authorization"}:
                headers.pop(name, None)
        if origin in self._logins:
            headers.setdefault("Authorization", self._logins[origin])
        for name, value in (self._own if is_own else self._public).items():
            if value is not None:
                headers.setdefault(name, value)
        if "Accept" not in self._own:
            headers.setdefault("Accept", _accepted(request))


def _with_https(origin: str) -> set[str]:
    """What was given for http also goes to https on the same host and port."""
    return {origin, origin.replace("http:", "https:", 1)}


def _accepted(request: Request) -> str:
    """Some URLs give an image to an <img>, and a page that shows it to a link."""
    attempt = request.meta.get("attempt")
    if not attempt or attempt.lease.roles & Role.START or not attempt.lease.roles & (Role.ASSET | Role.GUESS):
        return _FOR_PAGE
    expected = attempt.lease.media_type or media.expected_type(request.url)
    if expected.startswith("image/"):
        return _FOR_IMAGE
    if expected == media.CSS:
        return _FOR_STYLE
    return _FOR_UNNAMED if expected in (media.HTML, media.UNKNOWN) else "*/*"
