"""The HTTP client."""

import asyncio
import os
import ssl
import time
from contextlib import suppress

import aiohttp
from yarl import URL

from crawlproject.core import media
from crawlproject.core.prolog import with_refresh
from crawlproject.core.urls import extension_of, host_of
from crawlproject.errors import UserError
from crawlproject.net import guard
from crawlproject.net.body import Body
from crawlproject.net.messages import Answer, Ask, FetchError, NetworkError, UnreachableError, Want
from crawlproject.net.unpack import ACCEPTED, Unpacker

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

    async def fetch(self, ask: Ask) -> Answer:
        """Raises FetchError for what is the server's or the network's fault."""
        if self._resolver:
            guard.check_literal(host_of(ask.url))
            if ask.proxy:
                await self._resolver.check_name(host_of(ask.url))
        try:
            return await self._fetch(ask)
        except aiohttp.ClientConnectorCertificateError as error:
            problem = getattr(error.certificate_error, "verify_message", error.certificate_error)
            raise FetchError(f"the TLS certificate is not valid: {problem}") from error
        except (aiohttp.ClientSSLError, ssl.SSLError) as error:
            raise FetchError("the TLS handshake failed") from error
        except aiohttp.ClientConnectorDNSError as error:
            raise UnreachableError(f"the name {error.host} was not found") from error
        except aiohttp.ClientConnectorError as error:
            why = os.strerror(error.errno).lower() if error.errno else "no address answers"
            raise UnreachableError(f"cannot connect{' to the proxy' if ask.proxy else ''}: {why}") from error
        except aiohttp.ConnectionTimeoutError as error:
            raise UnreachableError(f"timed out: no connection within {ask.silence:g} s") from error
        except TimeoutError as error:
            raise NetworkError(f"timed out: nothing came for {ask.silence:g} s") from error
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

    async def _fetch(self, ask: Ask) -> Answer:
        is_archive = extension_of(ask.url) in _ARCHIVES
        headers = ask.headers
        if not any(name == "Accept-Encoding" for name, _ in headers):
            headers = [*headers, ("Accept-Encoding", "identity" if is_archive else ACCEPTED)]
        proxy_headers = {"Proxy-Authorization": ask.proxy_authorization} if ask.proxy_authorization else None
        if proxy_headers and ask.url.startswith("http:"):
            headers, proxy_headers = [*headers, *proxy_headers.items()], None
        began = time.monotonic()
        async with self._session(proxied=bool(ask.proxy)).request(
            ask.method,
            URL(ask.url, encoded=True),
            headers=headers,
            data=ask.body or None,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(connect=ask.silence, sock_read=ask.silence),
            proxy=ask.proxy,
            proxy_headers=proxy_headers,
        ) as response:
            answer = Answer(response.status, response.raw_headers, time.monotonic() - began)
            if ask.want is Want.NOTHING or ask.method == "HEAD":
                return answer
            if 200 <= response.status < 300:
                await _receive(response, ask, answer, is_archive)
            else:
                await _skim(response, ask, answer)
            return answer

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


async def _receive(response: aiohttp.ClientResponse, ask: Ask, answer: Answer, is_archive: bool) -> None:
    content_type = response.headers.get("Content-Type", "")
    media_type = media.media_type(content_type, ask.url)
    if ask.want is Want.PAGES and content_type and media_type not in media.PAGES:
        return
    if media_type in _STREAMS or "icy-name" in response.headers or "icy-br" in response.headers:
        raise FetchError("a live stream: the answer does not end")
    stays_packed = media_type not in media.PAGES and (is_archive or media_type == "application/gzip")
    encoding = "" if stays_packed else response.headers.get("Content-Encoding", "")
    data = await response.content.readany()
    if not content_type:
        unpacker = Unpacker.for_header(encoding)
        media_type = media.media_type("", ask.url, next(unpacker.feed(data), b"") if unpacker else data)
        if ask.want is Want.PAGES and media_type not in media.PAGES:
            return
    body = Body(ask, media_type, response.content_length, Unpacker.for_header(encoding))
    try:
        while data:
            body.feed(data)
            data = await response.content.readany()
        answer.body, answer.spooled = body.finish()
        if media_type in media.PAGES and "Refresh" in response.headers:
            answer.body = with_refresh(answer.body, response.headers["Refresh"])
    except BaseException as error:
        body.discard()
        if type(error) in (OSError, PermissionError, FileNotFoundError):
            raise UserError(f"cannot write to {ask.spool}: {error}") from error
        raise


async def _skim(response: aiohttp.ClientResponse, ask: Ask, answer: Answer) -> None:
    """The status is the answer. A short body is read so that the connection can be used again."""
    with suppress(FetchError, aiohttp.ClientError, TimeoutError):
        brief = Ask(ask.url, most_bytes=_ERROR_PAGE_BYTES)
        unpacker = Unpacker.for_header(response.headers.get("Content-Encoding", ""))
        body = Body(brief, media.HTML, response.content_length, unpacker)
        async with asyncio.timeout(_ERROR_PAGE_SECONDS):
            while data := await response.content.readany():
                body.feed(data)
        answer.body = body.finish()[0]
