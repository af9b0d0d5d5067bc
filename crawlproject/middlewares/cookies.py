"""Cookies, in memory only. Scrapy's own middleware would download a suffix list.

Pages are fetched in no fixed order, so a cookie from `/?lang=kn` must not change whichever come after it.
What the start sets is shared by all requests, and so is a session. Any other cookie is held: it goes along
the redirects that set it, and to a page that refuses to open without it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from http.cookiejar import Cookie, DefaultCookiePolicy
from typing import NamedTuple

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.http.cookies import CookieJar
from scrapy.utils.httpobj import urlparse_cached

from crawlproject.component import Component
from crawlproject.fetch.exchange import REDIRECTS
from crawlproject.policy import urls
from crawlproject.policy.cookies import is_choice, is_session
from crawlproject.policy.kinds import Role
from crawlproject.policy.scope import is_public_suffix
from crawlproject.spiders.base import SiteSpider

_REFUSALS = REDIRECTS | {401, 403}
_MAX_CHAINS = 10_000


class _Chain(NamedTuple):
    """The redirects that have led to a URL, and the cookies that they set."""

    urls: frozenset[str] = frozenset()
    cookies: tuple[Cookie, ...] = ()
    choices: tuple[Cookie, ...] = ()


def _new_jar(cookies: Iterable[Cookie] = ()) -> CookieJar:
    # Without this flag, a cookie that is set for one host also goes to its subdomains.
    jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
    for cookie in cookies:
        jar.set_cookie(cookie)
    return jar


class CookiesMiddleware(Component):
    """Unlike a browser it keeps ports apart: another port is another service."""

    def __init__(self, spider: SiteSpider) -> None:
        if not spider.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        super().__init__(spider)
        self._shared: defaultdict[object, CookieJar] = defaultdict(_new_jar)
        self._held: defaultdict[object, CookieJar] = defaultdict(_new_jar)
        self._chains: dict[str, _Chain] = {}
        if cookies := spider.options.cookies:
            for key in {_jar_key(Request(it)) for it in set(map(urls.origin_of, spider.options.starts))}:
                self._shared[key] = _new_jar(cookies)

    def process_request(self, request: Request) -> None:
        if not (self._shared or self._held or request.cookies) or request.meta.get("dont_merge_cookies"):
            return
        key = _jar_key(request)
        if isinstance(request.cookies, dict):
            lines = [f"{name!s}={value!s}" for name, value in request.cookies.items()]
        else:
            lines = [f"{cookie['name']!s}={cookie['value']!s}" for cookie in request.cookies]
        if lines:
            own = Response(request.url, headers={"Set-Cookie": [f"{it}; Path=/" for it in lines]})
            self._shared[key].extract_cookies(own, request)
        given = request.meta.setdefault("given_cookies", request.headers.getlist("Cookie"))
        pairs = _pairs(self._shared.get(key), request)
        if request.meta.get("with_held_cookies"):
            pairs |= _pairs(self._held.get(key), request)
        elif (chain := self._chains.get(urls.identity(request.url))) and chain.cookies:
            pairs |= _pairs(_new_jar(chain.cookies), request)
        # Scrapy's own redirects copy a request's meta to another host.
        sent = [*(() if "redirect_urls" in request.meta else given), *pairs.values()]
        if sent:
            request.headers["Cookie"] = b"; ".join(sent)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if request.meta.get("dont_merge_cookies"):
            return response
        if not (self._held or self._chains or response.status in REDIRECTS or _sets_cookies(response)):
            return response
        key, attempt = _jar_key(request), request.meta.get("attempt")
        if attempt is None or (attempt.lease.roles & Role.START and len(self.spider.options.starts) == 1):
            if _sets_cookies(response):
                for cookie in _set_by(response, request, self._shared[key]):
                    self._shared[key].set_cookie(cookie)
            return response
        if response.status in _REFUSALS and not request.meta.get("with_held_cookies"):
            sent = (request.headers.get("Cookie") or b"").split(b"; ")
            if any(pair not in sent for pair in _pairs(self._held.get(key), request).values()):
                return request.replace(meta=request.meta | {"with_held_cookies": True})
        self._take_from_inner_page(request, response)
        return response

    def _take_from_inner_page(self, request: Request, response: Response) -> None:
        key, here = _jar_key(request), urls.identity(request.url)
        chain = self._chains.pop(here, _Chain())
        # In a jar of its own, a page that ends the session deletes nothing.
        for cookie in _set_by(response, request, _new_jar()) if _sets_cookies(response) else ():
            if is_choice(cookie.name, cookie.value or "", request.url):
                chain = chain._replace(choices=(*chain.choices, cookie))
            elif cookie.value and is_session(cookie.name, cookie.value):
                self._shared[key].set_cookie(cookie)
            else:
                self._held[key].set_cookie(cookie)
                chain = chain._replace(cookies=(*chain.cookies, cookie))
        location = response.headers.get("Location") if response.status in REDIRECTS else None
        target = urls.resolve(location.decode(errors="replace"), request.url) if location else None
        if target is None:
            return
        if _jar_key(Request(target)) != key:
            chain = _Chain(chain.urls)
        there, passed = urls.identity(urls.bare(target)), chain.urls | {here}
        if there in passed:  # a round trip: the site opens to nobody without these cookies
            for cookie in (*chain.cookies, *chain.choices):
                self._shared[key].set_cookie(cookie)
            return
        if len(self._chains) >= _MAX_CHAINS:
            del self._chains[next(iter(self._chains))]
        self._chains[there] = chain._replace(urls=passed)


def _sets_cookies(response: Response) -> bool:
    return b"set-cookie" in map(bytes.lower, response.headers)  # `in` on the headers takes many times as long


def _set_by(response: Response, request: Request, jar: CookieJar) -> Iterator[Cookie]:
    """The cookies that a response may set. Those that it expires are removed from `jar`."""
    host, accepted = urls.host_of(request.url), _new_jar()
    for cookie in jar.make_cookies(response, request):
        domain = cookie.domain.lstrip(".")
        if cookie.domain_specified and is_public_suffix(domain):
            if domain != host:
                continue
            # RFC 6265, section 5.3, step 5. http.cookiejar files a name without dots under ".local".
            cookie.domain, cookie.domain_specified = host if "." in host else f"{host}.local", False
        accepted.set_cookie_if_ok(cookie, request)
    return iter(accepted)


def _pairs(jar: CookieJar | None, request: Request) -> dict[tuple[bytes, int], bytes]:
    """What a jar has for a request. Cookies for several paths may share a name, so each is numbered."""
    if jar is None:
        return {}
    request.headers.pop("Cookie", None)
    jar.add_cookie_header(request)
    pairs: dict[tuple[bytes, int], bytes] = {}
    for pair in b"".join(request.headers.pop("Cookie", None) or ()).split(b"; "):
        name = pair.partition(b"=")[0]
        pairs[name, sum(it == name for it, _ in pairs)] = pair
    return {key: pair for key, pair in pairs.items() if pair}


def _jar_key(request: Request) -> object:
    return request.meta.get("cookiejar"), urlparse_cached(request).port
