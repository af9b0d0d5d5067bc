"""Scrapy's download handler for http and https, over our client."""

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse

from crawlproject import sample
from crawlproject.core import media, urls
from crawlproject.mirror.journal import scratch_of
from crawlproject.net.client import Client
from crawlproject.net.messages import Answer, Ask, FetchError, Want
from crawlproject.spiders.base import SiteSpider


class HttpHandler(BaseDownloadHandler):
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        assert isinstance(crawler.spider, SiteSpider)
        settings, options = crawler.settings, crawler.spider.options
        self._silence = settings.getfloat("DOWNLOAD_TIMEOUT")
        self._most_bytes = settings.getint("DOWNLOAD_MAXSIZE")
        self._spool = scratch_of(options.output) if options.output else None
        bind_address = settings["DOWNLOAD_BIND_ADDRESS"]
        self._client = Client(
            allow_private=crawler.spider.may_go_private,
            verify=settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            bind_address=bind_address[0] if isinstance(bind_address, tuple | list) else bind_address,
        )

    async def download_request(self, request: Request) -> Response:
        ask = self._ask(request)
        answer = sample.answer(ask) if ask.url.startswith(sample.START) else await self.fetch(request, ask)
        request.meta["download_latency"] = answer.latency
        if answer.spooled:
            request.meta["spooled"] = answer.spooled
        content_type = next((value for name, value in answer.headers if name.lower() == b"content-type"), b"")
        kind = _response_class(media.media_type(content_type.decode("latin-1"), ask.url, answer.body[:512]))
        return kind(request.url, answer.status, answer.headers, answer.body)

    async def fetch(self, request: Request, ask: Ask) -> Answer:
        return await self._client.fetch(ask)

    async def close(self) -> None:
        await self._client.close()

    def _ask(self, request: Request) -> Ask:
        meta = request.meta
        # A user's own request may be spelt in any way, and the guard must see the host that is meant.
        url = (
            request.url
            if "want" in meta and "redirect_urls" not in meta
            else urls.resolve(request.url, request.url)
        )
        if url is None:
            raise FetchError("not a valid URL")
        ask = Ask(
            urls.bare(url),
            meta.get("want", Want.MEMORY),
            request.method,
            body=request.body,
            silence=meta.get("download_timeout", self._silence),
            most_bytes=meta.get("download_maxsize", self._most_bytes),
            proxy=meta.get("proxy"),
            spool=self._spool,
        )
        for name, values in request.headers.items():
            for value in values:
                if name.lower() == b"proxy-authorization":
                    ask.proxy_authorization = value.decode() if ask.proxy else None
                else:
                    ask.headers.append((name.decode(), value.decode("utf-8", "replace")))
        return ask


def _response_class(media_type: str) -> type[Response]:
    if media_type in media.PAGES:
        return HtmlResponse
    if media_type.endswith("xml"):
        return XmlResponse
    return TextResponse if media_type.startswith("text/") or media_type.endswith("json") else Response
