"""The HTTP client, on libcurl: HTTP/2 where a server offers it, and HTTP/1.1 elsewhere."""

import asyncio
from contextlib import suppress

import pycurl  # type: ignore[import-untyped]

from crawlproject.errors import UserError
from crawlproject.fetch.bandwidth import Bandwidth
from crawlproject.fetch.connections import Connections
from crawlproject.fetch.decompress import ACCEPTED
from crawlproject.fetch.errors import FetchError, NetworkError, UnknownIssuerError
from crawlproject.fetch.exchange import BodyPolicy, Exchange, HttpRequest
from crawlproject.fetch.guard import Resolver
from crawlproject.fetch.lenient import run_leniently
from crawlproject.fetch.options import ClientOptions
from crawlproject.fetch.origins import Origin
from crawlproject.fetch.partial import Partial, unfinished_urls
from crawlproject.fetch.receiver import ARCHIVES, EnoughError
from crawlproject.fetch.transfer import E_HTTP2_STREAM, E_TOO_LARGE, Transfer
from crawlproject.policy import urls
lazy from crawlproject.fetch.chains import verified_chain

_REFUSED_HEAD = (pycurl.E_FTP_WEIRD_SERVER_REPLY, pycurl.E_BAD_CONTENT_ENCODING, E_TOO_LARGE)
_CERTIFICATE_BYTES = 256 * 1024


class Client:
    def __init__(self, options: ClientOptions) -> None:
        self._options = options
        self._resolver = Resolver(options.allow_private)
        self._bandwidth = Bandwidth(options.max_rate)
        self._connections = Connections()
        self._origins: dict[tuple[str, str | None], Origin] = {}
        self._chain_searches: dict[str, asyncio.Task[bytes | None]] = {}
        self._unfinished: dict[str | None, set[str]] = {None: set()}  # URLs, by spool folder
        self._spare: list[Transfer] = []

    async def fetch(self, request: HttpRequest) -> Exchange:
        """Raises FetchError for what is the server's or the network's fault."""
        try:
            return await self._fetch(request)
        except UnknownIssuerError:
            origin = self._origin(request)
            origin.chain = await self._find_chain(request)
            if origin.chain is None:
                raise
        return await self._fetch(request)

    async def close(self) -> None:
        for search in self._chain_searches.values():
            search.cancel()
        await self._connections.close()
        for transfer in self._spare:
            transfer.curl.close()

    async def _fetch(self, request: HttpRequest) -> Exchange:
        route = await self._route(request)
        if request.spool not in self._unfinished:
            assert request.spool
            self._unfinished[request.spool] = unfinished_urls(request.spool)
        unfinished, partial = self._unfinished[request.spool], None
        if request.url in unfinished and request.spool and request.body_policy is BodyPolicy.FILES:
            partial = Partial(request.spool, request.url)
            if not partial.size or request.method != "GET":
                partial = None
        await self._bandwidth.wait()
        async with self._connections.slots:
            transfer = self._spare.pop() if self._spare else Transfer(self._options, self._bandwidth)
            transfer.prepare(
                self._as_sent(request, partial, request.url in unfinished),
                self._origin(request),
                route,
                partial,
                unfinished,
            )
            try:
                return await self._receive(transfer)
            except OSError as error:
                raise UserError(f"cannot write to {request.spool}: {error}") from error
            finally:
                # The options of any other request would stay on the handle.
                if transfer.is_plain_get and not transfer.origin.is_sloppy:
                    transfer.receiver = transfer.error = None
                    self._spare.append(transfer)
                else:
                    with suppress(pycurl.error):  # a thread is still connecting with it
                        transfer.curl.close()

    async def _receive(self, transfer: Transfer) -> Exchange:
        try:
            whole = await self._perform(transfer)
            receiver = transfer.read_head()
            if receiver is None:
                raise NetworkError("the connection was cut off")
            body, spooled, wire = await receiver.finish(whole)
        except BaseException as error:
            if transfer.receiver:
                raise transfer.receiver.abandon(error) from error.__cause__
            raise
        head, (started, latency) = receiver.head, transfer.timing()
        start = b"" if body else receiver.start
        return Exchange(*head[:3], body, spooled, started, latency, head.protocol, wire, start)

    async def _perform(self, transfer: Transfer) -> bool:
        """Whether the response was read to its end. If not, the rest was not needed."""
        origin, answered = transfer.origin, transfer.origin.responses
        is_lenient = origin.is_sloppy and transfer.is_plain_get
        try:
            await (run_leniently(transfer) if is_lenient else self._connections.run(transfer))
        except (FetchError, EnoughError) as error:
            transfer.error = error
        except pycurl.error as failure:
            code, message = failure.args
            if code in _REFUSED_HEAD and transfer.lines and not (is_lenient or transfer.receiver):
                if transfer.is_plain_get and transfer.lines[0].startswith(b"HTTP/1"):
                    origin.is_sloppy = True
                    return await self._perform(transfer)
            if transfer.error is None:
                receiver = transfer.read_head()
                # Many servers end TLS without its closing alert, and browsers take that as the end.
                if receiver and receiver.ends_at_close and not origin.multiplexes and "TLS EOF" in message:
                    return True
                # libcurl repeats a refused stream five times. While others are answered, its turn will come.
                if (
                    origin.multiplexes
                    and message.startswith("Connection died")
                    and origin.responses > answered
                ):
                    transfer.endpoints = None
                    return await self._perform(transfer)
                if code in (pycurl.E_HTTP2, E_HTTP2_STREAM):
                    # A reset stream says nothing against the protocol; a breach of it does.
                    breach = "PROTOCOL_ERROR" in message or "Invalid HTTP" in message
                    origin.http2_is_broken |= breach or not origin.responses
                transfer.error = transfer.explain(code, message)
        if transfer.error is None:
            return True
        is_optional = transfer.receiver and transfer.receiver.is_optional
        if is_optional and isinstance(transfer.error, EnoughError | FetchError):
            return False
        raise transfer.error

    def _origin(self, request: HttpRequest) -> Origin:
        key = urls.origin_of(request.url), request.proxy
        if key not in self._origins:
            self._origins[key] = Origin(None if request.url.startswith("https:") else False)
        return self._origins[key]

    async def _route(self, request: HttpRequest) -> str | None:
        """The host's addresses in libcurl's notation, so that it makes no lookup of its own."""
        host = urls.host_of(request.url)
        if request.proxy:
            await self._resolver.check_for_proxy(host, request.read_timeout)
            return None
        addresses = await self._resolver.resolve(host, request.read_timeout)
        if addresses == [host]:
            return None
        port = urls.authority_of(request.url).partition(":")[2] or (443 if request.url[4] == "s" else 80)
        return f"+{host}:{port}:" + ",".join(f"[{it}]" if ":" in it else it for it in addresses)

    def _as_sent(self, request: HttpRequest, partial: Partial | None, has_broken: bool) -> HttpRequest:
        given = {name.lower() for name, _ in request.headers}
        headers = request.headers
        if "accept-encoding" not in given:
            plain = has_broken or not self._options.compression or urls.extension_of(request.url) in ARCHIVES
            headers += (("Accept-Encoding", "identity" if plain else ACCEPTED),)
        if partial:
            headers += partial.range_headers
        # libcurl would add these two by itself, and a record of the request must have them.
        if request.keep_wire and "host" not in given:
            headers = (("Host", urls.authority_of(request.url)), *headers)
        if (request.body or request.method not in ("GET", "HEAD")) and "content-length" not in given:
            headers += (("Content-Length", str(len(request.body))),)
        return request._replace(headers=headers)

    async def _find_chain(self, request: HttpRequest) -> bytes | None:
        origin = urls.origin_of(request.url)
        if origin not in self._chain_searches:
            self._chain_searches[origin] = asyncio.create_task(self._search_chain(request))
        try:
            return await asyncio.shield(self._chain_searches[origin])
        except NetworkError:
            self._chain_searches.pop(origin, None)
            raise

    async def _search_chain(self, request: HttpRequest) -> bytes | None:
        plain = HttpRequest(
            request.url,
            read_timeout=request.read_timeout,
            max_bytes=_CERTIFICATE_BYTES,
            proxy=request.proxy,
            proxy_authorization=request.proxy_authorization,
        )

        async def download(url: str | None) -> bytes:
            # Through `_fetch`, so the address guard judges the URL that the certificate names.
            for _ in range(3):
                if url := url and urls.resolve(url, request.url):
                    exchange = await self._fetch(plain._replace(url=urls.bare(url)))
                    if not (url := exchange.location):
                        return exchange.body
            return b""

        # This handshake is not verified, so nothing is sent after it.
        transfer = Transfer(self._options._replace(verify=False), self._bandwidth)
        try:
            transfer.prepare(plain, Origin(False), await self._route(plain), None, set())
            transfer.curl.setopt(pycurl.CONNECT_ONLY, True)
            transfer.curl.setopt(pycurl.OPT_CERTINFO, True)
            await self._connections.run(transfer)
            if transfer.error:
                raise transfer.error
            sent = [dict(fields)["Cert"] for fields in transfer.curl.getinfo(pycurl.INFO_CERTINFO)]
        except pycurl.error as failure:
            raise transfer.explain(*failure.args) from failure
        finally:
            transfer.curl.close()
        return await verified_chain(sent, download)
