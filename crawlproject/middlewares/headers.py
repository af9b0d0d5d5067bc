"""Request headers. Credentials, and the user's other headers, go to the start's origin alone."""

from scrapy import Request
from w3lib.http import basic_auth_header

from crawlproject.component import Component
from crawlproject.policy import urls
from crawlproject.spiders.base import SiteSpider

_ACCEPT = "text/html,application/xhtml+xml,*/*;q=0.8"
_HARMLESS = frozenset({"accept", "accept-language", "accept-encoding", "user-agent", "from", "cache-control"})


class HeadersMiddleware(Component):
    def __init__(self, spider: SiteSpider) -> None:
        super().__init__(spider)
        settings, options = spider.settings, spider.options
        given = {name.title(): value for name, value in settings.getdict("DEFAULT_REQUEST_HEADERS").items()}
        self._own = {"User-Agent": settings["USER_AGENT"], "Accept": _ACCEPT} | given
        self._public = {name: value for name, value in self._own.items() if name.lower() in _HARMLESS}
        if options.login:
            self._own["Authorization"] = basic_auth_header(*options.login, encoding="utf-8")
        root = urls.origin_of(options.start) + "/"
        # The same host and port, safer.
        self._own_roots = root, root.replace("http:", "https:", 1)

    def process_request(self, request: Request) -> None:
        is_own = request.url.startswith(self._own_roots)
        headers = request.headers
        if not is_own and "redirect_urls" in request.meta:
            for name in self._own.keys() - self._public.keys():
                headers.pop(name, None)
        for name, value in (self._own if is_own else self._public).items():
            if value is not None:
                headers.setdefault(name, value)
