"""Scrapy's download handler for http and https, over our client."""

import ssl
from typing import Protocol, cast

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse
from scrapy.settings import BaseSettings

from crawlproject.errors import UserError
from crawlproject.fetch import sample
from crawlproject.fetch.client import Client
from crawlproject.fetch.errors import FetchError
from crawlproject.fetch.exchange import BodyPolicy, Exchange, HttpRequest
from crawlproject.fetch.options import ClientOptions
from crawlproject.fetch.transfer import TLS_VERSIONS
from crawlproject.policy import media, urls

# Settings of Scrapy's own handlers: the one value that is taken, and why no other is.
_REFUSED: dict[str, tuple[object, str]] = {
    "DOWNLOAD_FAIL_ON_DATALOSS": (True, "a body that is cut short is never saved"),
    "DOWNLOADER_CLIENT_TLS_METHOD": ("TLS", "use DOWNLOAD_TLS_MIN_VERSION and DOWNLOAD_TLS_MAX_VERSION"),
    "DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING": (False, "`curl -v` shows the same handshake"),
    "DOWNLOADER_CLIENTCONTEXTFACTORY": ("SENTINEL", "TLS is libcurl's, not Twisted's"),
}


class FetchingSpider(Protocol):
    """What the handler needs to know of the spider."""

    @property
    def may_go_private(self) -> bool: ...

    @property
    def spool(self) -> str | None: ...


def client_options(settings: BaseSettings, allow_private: bool) -> ClientOptions:
    """Raises UserError for a setting that the client cannot follow."""
    for name, (usual, why) in _REFUSED.items():
        if (settings.getbool(name) if isinstance(usual, bool) else settings.get(name, usual)) != usual:
            raise UserError(f"{name} is not supported: {why}")
    lowest, highest = (_tls_version(settings, f"DOWNLOAD_TLS_{end}_VERSION") for end in ("MIN", "MAX"))
    if highest and highest < (lowest or "TLSv1.2"):
        raise UserError(f"DOWNLOAD_TLS_MAX_VERSION is below DOWNLOAD_TLS_MIN_VERSION ({lowest or 'TLSv1.2'})")
    if not (max_rate := str(settings["DOWNLOAD_MAX_RATE"] or 0)).isdecimal():
        raise UserError(f"DOWNLOAD_MAX_RATE must be a whole number of bytes a second, not {max_rate!r}")
    bind_address = settings["DOWNLOAD_BIND_ADDRESS"]
    return ClientOptions(
        allow_private=allow_private,
        verify=settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
        bind_address=bind_address[0] if isinstance(bind_address, tuple | list) else bind_address,
        compression=settings.getbool("COMPRESSION_ENABLED"),
        max_rate=int(max_rate),
        tls_min=lowest,
        tls_max=highest,
        ciphers=_ciphers(settings["DOWNLOADER_CLIENT_TLS_CIPHERS"]),
    )


def _tls_version(settings: BaseSettings, name: str) -> str | None:
    if settings[name] and settings[name] not in TLS_VERSIONS:
        raise UserError(f"{name} must be one of {', '.join(TLS_VERSIONS)}, not {settings[name]!r}")
    return settings[name] or None


def _ciphers(ciphers: str | None) -> str | None:
    if not ciphers or ciphers == "DEFAULT":
        return None
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers(ciphers)
    except ssl.SSLError as error:
        raise UserError(f"DOWNLOADER_CLIENT_TLS_CIPHERS selects no cipher: {ciphers!r}") from error
    return ciphers


class HttpHandler(BaseDownloadHandler):
    """Leaves the record of each download in `request.meta["exchange"]`."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        settings, spider = crawler.settings, cast("FetchingSpider", crawler.spider)
        self._read_timeout = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._max_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._spool = spider.spool
        self._client = Client(client_options(settings, spider.may_go_private))

    async def download_request(self, request: Request) -> Response:
        outgoing = self._http_request(request)
        is_sample = outgoing.url.startswith(sample.START)
        exchange = sample.exchange_for(outgoing) if is_sample else await self.fetch(request, outgoing)
        request.meta.update(exchange=exchange, download_latency=exchange.latency)
        return _response_class(exchange.media_type)(
            request.url, exchange.status, exchange.headers, exchange.body
        )

    async def fetch(self, request: Request, outgoing: HttpRequest) -> Exchange:
        return await self._client.fetch(outgoing)

    async def close(self) -> None:
        await self._client.close()

    def _http_request(self, request: Request) -> HttpRequest:
        meta = request.meta
        # A user's own request may be spelt in any way, and the guard must see the host that is meant.
        is_normal = "body_policy" in meta and "redirect_urls" not in meta
        url = request.url if is_normal else urls.resolve(request.url, request.url)
        if url is None:
            raise FetchError("not a valid URL")
        headers, proxy, proxy_authorization = [], meta.get("proxy"), None
        for name, values in request.headers.items():
            for value in values:
                if name.lower() == b"proxy-authorization":
                    proxy_authorization = value.decode() if proxy else None
                else:
                    headers.append((name.decode(), value.decode("utf-8", "replace")))
        return HttpRequest(
            urls.bare(url),
            meta.get("body_policy", BodyPolicy.MEMORY),
            request.method,
            tuple(headers),
            request.body,
            read_timeout=meta.get("download_timeout", self._read_timeout),
            max_bytes=meta.get("download_maxsize", self._max_bytes),
            proxy=proxy,
            proxy_authorization=proxy_authorization,
            spool=self._spool,
            keep_wire=meta.get("keep_wire", False),
            may_be_returned=meta.get("may_be_returned", False),
        )


def _response_class(media_type: str) -> type[Response]:
    if media_type in media.PAGES:
        return HtmlResponse
    if media_type.endswith("xml"):
        return XmlResponse
    return TextResponse if media_type.startswith("text/") or media_type.endswith("json") else Response
