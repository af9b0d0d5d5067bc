"""Cookies, in memory only. Scrapy's own middleware would download a suffix list."""

from collections import defaultdict
from http.cookiejar import DefaultCookiePolicy

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.httpobj import urlparse_cached

from crawlproject.component import Component
from crawlproject.policy.scope import is_public_suffix
from crawlproject.spiders.base import SiteSpider


def _new_jar() -> CookieJar:
    # Without this flag, a cookie that is set for one host also goes to its subdomains.
    return CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))


class CookiesMiddleware(Component):
    """Unlike a browser it keeps ports apart: another port is another service."""

    def __init__(self, spider: SiteSpider) -> None:
        if not spider.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(spider)
        self._jars: defaultdict[object, CookieJar] = defaultdict(_new_jar)
        for cookie in spider.options.cookies:
            self._jars[_jar_key(Request(spider.options.start))].set_cookie(cookie)

    def process_request(self, request: Request) -> None:
        if not (self._jars or request.cookies) or request.meta.get("dont_merge_cookies"):
            return
        if isinstance(request.cookies, dict):
            lines = [f"{name!s}={value!s}" for name, value in request.cookies.items()]
        else:
            lines = [f"{cookie['name']!s}={cookie['value']!s}" for cookie in request.cookies]
        if lines:
            self.process_response(
                request, Response(request.url, headers={"Set-Cookie": [f"{it}; Path=/" for it in lines]})
            )
        if (key := _jar_key(request)) in self._jars:
            given = request.headers.pop("Cookie", None)
            self._jars[key].add_cookie_header(request)
            if given and "redirect_urls" not in request.meta:
                request.headers["Cookie"] = b"; ".join([*given, *request.headers.getlist("Cookie")])

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers and not request.meta.get("dont_merge_cookies"):
            jar = self._jars[_jar_key(request)]
            for cookie in jar.make_cookies(response, request):
                if not (cookie.domain_specified and is_public_suffix(cookie.domain.lstrip("."))):
                    jar.set_cookie_if_ok(cookie, request)
        return response


def _jar_key(request: Request) -> object:
    return request.meta.get("cookiejar"), urlparse_cached(request).port
