"""The HTTP client."""

import asyncio
import os
import ssl
import time
from contextlib import suppress

import aiohttp
from yarl import URL

from crawlproject.errors import UserError
from crawlproject.fetch import guard
from crawlproject.fetch.body import Body
from crawlproject.fetch.decompress import ACCEPTED, Decompressor
from crawlproject.fetch.errors import FetchError, NetworkError, UnreachableError
from crawlproject.fetch.exchange import BodyPolicy, Exchange, HttpRequest
from crawlproject.files import Staged
from crawlproject.parse.prolog import with_refresh
from crawlproject.policy import media
from crawlproject.policy.urls import extension_of, host_of

# Servers label these with the encoding that the file itself has, and it must keep it.
_ARCHIVES = frozenset({"gz", "tgz", "br", "zst"})
_STREAMS = frozenset({"multipart/x-mixed-replace", "text/event-stream"})
_ERROR_PAGE_BYTES = 256 * 1024
_ERROR_PAGE_SECONDS = 5
_HEADER_BYTES = 128 * 1024


class Client:
    def __init__(self, *, allow_private: bool, verify: bool = True, bind_address: str | None = None) -> None:
        self._resolver = None if allow_private else guard.PublicResolver()
        self._verify, self._bind_address = verify, bind_address
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    async def fetch(self, request: HttpRequest) -> Exchange:
        """Raises FetchError for what is the server's or the network's fault."""
        seconds = request.read_timeout
        if self._resolver:
            guard.check_literal(host_of(request.url))
            if request.proxy:
                await self._resolver.check_name(host_of(request.url))
        try:
            return await self._fetch(request)
        except aiohttp.ClientConnectorCertificateError as error:
            problem = getattr(error.certificate_error, "verify_message", error.certificate_error)
            raise FetchError(f"the TLS certificate is not valid: {problem}") from error
        except (aiohttp.ClientSSLError, ssl.SSLError) as error:
            raise FetchError("the TLS handshake failed") from error
        except aiohttp.ClientConnectorDNSError as error:
            raise UnreachableError(f"the name {error.host} was not found") from error
        except aiohttp.ClientConnectorError as error:
            why = os.strerror(error.errno).lower() if error.errno else "no address answers"
            raise UnreachableError(
                f"cannot connect{' to the proxy' if request.proxy else ''}: {why}"
            ) from error
        except aiohttp.ConnectionTimeoutError as error:
            raise UnreachableError(f"timed out: no connection within {seconds:g} s") from error
        except TimeoutError as error:
            raise NetworkError(f"timed out: nothing came for {request.read_timeout:g} s") from error
        except aiohttp.ClientHttpProxyError as error:
            raise NetworkError(f"the proxy answered HTTP {error.status}") from error
        except (aiohttp.ClientResponseError, aiohttp.http.HttpProcessingError) as error:
            raise NetworkError("the answer is not valid HTTP") from error
        except ValueError as error:
            raise FetchError("the URL or a header cannot be sent") from error
        except (aiohttp.ClientError, ConnectionError) as error:
            raise NetworkError("the connection was cut off") from error

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _fetch(self, request: HttpRequest) -> Exchange:
        is_archive = extension_of(request.url) in _ARCHIVES
        headers = list(request.headers)
        if not any(name == "Accept-Encoding" for name, _ in headers):
            headers = [*headers, ("Accept-Encoding", "identity" if is_archive else ACCEPTED)]
        proxy_headers = (
            {"Proxy-Authorization": request.proxy_authorization} if request.proxy_authorization else None
        )
        if proxy_headers and request.url.startswith("http:"):
            headers, proxy_headers = [*headers, *proxy_headers.items()], None
        began = time.monotonic()
        async with self._session(proxied=bool(request.proxy)).request(
            request.method,
            URL(request.url, encoded=True),
            headers=headers,
            data=request.body or None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(connect=request.read_timeout, sock_read=request.read_timeout),
            proxy=request.proxy,
            proxy_headers=proxy_headers,
        ) as response:
            latency = time.monotonic() - began
            exchange = Exchange(
                request, response.status, response.raw_headers, started=time.time() - latency, latency=latency
            )
            if request.body_policy is BodyPolicy.NOTHING or request.method == "HEAD":
                return exchange
            if 200 <= response.status < 300:
                body, spooled = await _receive(response, request, is_archive)
                return exchange._replace(body=body, spooled=spooled)
            return exchange._replace(body=await _skim(response, request))

    def _session(self, *, proxied: bool) -> aiohttp.ClientSession:
        """The user's own proxy may well have a private address, so it is reached without the guard."""
        if proxied not in self._sessions:
            connector = aiohttp.TCPConnector(
                limit=0,
                resolver=aiohttp.ThreadedResolver() if proxied or not self._resolver else self._resolver,
                ttl_dns_cache=300,
                ssl=self._verify,
                local_addr=(self._bind_address, 0) if self._bind_address else None,
            )
            self._sessions[proxied] = aiohttp.ClientSession(
                connector=connector,
                cookie_jar=aiohttp.DummyCookieJar(),
                auto_decompress=False,
                max_line_size=_HEADER_BYTES,
                max_field_size=_HEADER_BYTES,
            )
        return self._sessions[proxied]


async def _receive(
    response: aiohttp.ClientResponse, request: HttpRequest, is_archive: bool
) -> tuple[bytes, Staged | None]:
    content_type = response.headers.get("Content-Type", "")
    media_type = media.media_type(content_type, request.url)
    if request.body_policy is BodyPolicy.PAGES and content_type and media_type not in media.PAGES:
        return b"", None
    if media_type in _STREAMS or "icy-name" in response.headers or "icy-br" in response.headers:
        raise FetchError("a live stream: the answer does not end")
    stays_packed = media_type not in media.PAGES and (is_archive or media_type == "application/gzip")
    encoding = "" if stays_packed else response.headers.get("Content-Encoding", "")
    data = await response.content.readany()
    if not content_type:
        decompressor = Decompressor.for_header(encoding)
        media_type = media.media_type(
            "", request.url, next(decompressor.feed(data), b"") if decompressor else data
        )
        if request.body_policy is BodyPolicy.PAGES and media_type not in media.PAGES:
            return b"", None
    body = Body(request, media_type, response.content_length, Decompressor.for_header(encoding))
    try:
        while data:
            body.feed(data)
            data = await response.content.readany()
        content, spooled = body.finish()
        if media_type in media.PAGES and "Refresh" in response.headers:
            content = with_refresh(content, response.headers["Refresh"])
        return content, spooled
    except BaseException as error:
        body.discard()
        if type(error) in (OSError, PermissionError, FileNotFoundError):
            raise UserError(f"cannot write to {request.spool}: {error}") from error
        raise


async def _skim(response: aiohttp.ClientResponse, request: HttpRequest) -> bytes:
    """The status is the answer. A short body is read so that the connection can be used again."""
    with suppress(FetchError, aiohttp.ClientError, TimeoutError):
        brief = HttpRequest(request.url, max_bytes=_ERROR_PAGE_BYTES)
        decompressor = Decompressor.for_header(response.headers.get("Content-Encoding", ""))
        body = Body(brief, media.HTML, response.content_length, decompressor)
        async with asyncio.timeout(_ERROR_PAGE_SECONDS):
            while data := await response.content.readany():
                body.feed(data)
        return body.finish()[0]
    return b""
