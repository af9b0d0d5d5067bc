"""One libcurl handle, which carries one request after another."""

import asyncio
import os
import socket
import ssl
import time
from typing import Any

import pycurl  # type: ignore[import-untyped]

from crawlproject.fetch.bandwidth import Bandwidth
from crawlproject.fetch.errors import (
    FetchError,
    NetworkError,
    PrivateAddressError,
    UnknownIssuerError,
    UnreachableError,
)
from crawlproject.fetch.exchange import HttpRequest
from crawlproject.fetch.options import ClientOptions
from crawlproject.fetch.origins import Endpoints, Origin
from crawlproject.fetch.partial import Partial
from crawlproject.fetch.receiver import Receiver, parse_head
from crawlproject.policy.addresses import is_public
from crawlproject.policy.urls import origin_of

TLS_VERSIONS = {
    "TLSv1.0": (pycurl.SSLVERSION_TLSv1_0, pycurl.SSLVERSION_MAX_TLSv1_0),
    "TLSv1.1": (pycurl.SSLVERSION_TLSv1_1, pycurl.SSLVERSION_MAX_TLSv1_1),
    "TLSv1.2": (pycurl.SSLVERSION_TLSv1_2, pycurl.SSLVERSION_MAX_TLSv1_2),
    "TLSv1.3": (pycurl.SSLVERSION_TLSv1_3, pycurl.SSLVERSION_MAX_TLSv1_3),
}
E_HTTP2_STREAM, E_TOO_LARGE = 92, 100  # pycurl has no names for these
# OpenSSL's X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT, ..._LOCALLY, and ..._SELF_SIGNED_CERT_IN_CHAIN and its kin
_UNKNOWN_ISSUER = (2, 18, 19, 20, 21)
# Unless told not to, libcurl adds these by itself.
_IMPLIED_HEADERS = ("Accept", "Content-Type", "Expect")
_ABORT = -1


class Transfer:
    """libcurl calls the methods named `_on_...`. They must not raise, so they leave an error in `error`."""

    request: HttpRequest
    origin: Origin
    done: asyncio.Future[Any]  # its pool's

    def __init__(self, options: ClientOptions, bandwidth: Bandwidth) -> None:
        self._allow_private, self.bandwidth = options.allow_private, bandwidth
        self.lines: list[bytes] = []
        self._values: dict[int, Any] = {}
        self.curl = curl = pycurl.Curl()
        curl.setopt(pycurl.PROTOCOLS, pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS)
        curl.setopt(pycurl.NOPROXY, "")  # Scrapy has read the environment already
        curl.setopt(pycurl.BUFFERSIZE, 256 * 1024)
        curl.setopt(pycurl.HEADERFUNCTION, self.lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_data)
        curl.setopt(pycurl.OPENSOCKETFUNCTION, self._on_connect)
        curl.setopt(pycurl.SOCKOPTFUNCTION, self._on_socket)
        curl.setopt(pycurl.PREREQFUNCTION, self.note_sending)
        # This keeps an HTTP/2 stream's window small, so that a pause soon stops the server too.
        curl.setopt(pycurl.MAX_RECV_SPEED_LARGE, bandwidth.rate)
        if options.bind_address:
            curl.setopt(pycurl.INTERFACE, f"host!{options.bind_address}")
        self._set_up_tls(options)

    def prepare(
        self,
        request: HttpRequest,
        origin: Origin,
        route: str | None,
        partial: Partial | None,
        unfinished: set[str],
    ) -> None:
        """`route` gives libcurl the addresses of the host, as `host:port:address,...`."""
        self.request, self.origin, self._partial, self._unfinished = request, origin, partial, unfinished
        self.receiver: Receiver | None = None
        self.error: BaseException | None = None
        self.endpoints: Endpoints | None = None
        self.is_on_new_connection, self.is_paused = True, False
        self.idle_seconds = 0.0
        self._sent = self._latency = 0.0
        self._moved = self._moved_before = 0
        self._origin_moved_before = origin.moved
        self.lines.clear()
        self.curl.setopt(pycurl.URL, request.url.encode())
        # From the URL alone libcurl would respell escapes and dots, which breaks a signed link.
        self.curl.setopt(pycurl.REQUEST_TARGET, request_target(request).encode())
        self._set(pycurl.HTTPHEADER, _header_lines(request))
        self._set(pycurl.PROXY, request.proxy or "")
        authorization = request.proxy_authorization
        self._set(pycurl.PROXYHEADER, [f"Proxy-Authorization: {authorization}"] if authorization else None)
        if route:
            self.curl.setopt(pycurl.RESOLVE, [route])
        self._set(pycurl.CAINFO_BLOB, origin.chain)
        version = pycurl.CURL_HTTP_VERSION_1_1 if origin.http2_is_broken else pycurl.CURL_HTTP_VERSION_2TLS
        self._set(pycurl.HTTP_VERSION, version)
        self._set(pycurl.FORBID_REUSE, origin.starving)
        if request.method == "HEAD":
            self.curl.setopt(pycurl.NOBODY, True)
        elif request.method != "GET" or request.body:
            self.curl.setopt(pycurl.POSTFIELDS, request.body)
            self.curl.setopt(pycurl.CUSTOMREQUEST, request.method)

    @property
    def is_plain_get(self) -> bool:
        return self.request.method == "GET" and not self.request.body

    def read_head(self) -> Receiver | None:
        if self.receiver is None and self.endpoints and (head := parse_head(self.request, self.lines)):
            self.idle_seconds, self._latency = 0, time.monotonic() - self._sent
            self.origin.responses += 1
            self.origin.multiplexes = head.protocol == "HTTP/2"
            self.receiver = Receiver(head, self._partial, self._unfinished)
        return self.receiver

    def take(self, data: bytes) -> None:
        """A piece of the body."""
        size = len(data)
        self._moved += size
        self.origin.moved += size
        self.bandwidth.spend(size)
        receiver = self.receiver or self.read_head()
        if receiver is None:
            raise NetworkError("the response is not valid HTTP")
        receiver.feed(data)

    def check_time(self, elapsed: float) -> None:
        """Raises if the transfer is to be given up. `elapsed` is the time since the last call."""
        moved, self._moved_before = self._moved - self._moved_before, self._moved
        by_others = self.origin.moved - self._origin_moved_before - moved
        self._origin_moved_before = self.origin.moved
        receiver = self.read_head()
        # On HTTP/2, other streams can hold back this one's request or its body, but not its headers.
        held_back = bool(self.origin.multiplexes and by_others > 256 and (receiver or not self.endpoints))
        self.idle_seconds = 0 if moved or held_back or self.is_paused else self.idle_seconds + elapsed
        seconds = self.request.read_timeout
        if self.idle_seconds > seconds and not self.endpoints:
            raise UnreachableError(f"timed out: no connection within {seconds:g} s")
        if self.idle_seconds > seconds:
            raise NetworkError(f"timed out: nothing came for {seconds:g} s")
        if receiver:
            receiver.check_pace(elapsed, held_back or bool(self.bandwidth.rate))

    def timing(self) -> tuple[float, float]:
        """When the request was sent, on the wall clock, and the seconds until its response began."""
        return time.time() - (time.monotonic() - self._sent), self._latency

    def explain(self, code: int, message: str) -> FetchError:
        """libcurl's error in the user's words."""
        to_proxy = " to the proxy" if self.request.proxy else ""
        if not self.endpoints and (status := self.curl.getinfo(pycurl.HTTP_CONNECTCODE)) >= 300:
            return NetworkError(f"the proxy answered HTTP {status}")
        match code:
            case pycurl.E_COULDNT_CONNECT | pycurl.E_OPERATION_TIMEDOUT:
                number = self.curl.getinfo(pycurl.OS_ERRNO)
                why = os.strerror(number).lower() if number else "no address answers"
                return UnreachableError(f"cannot connect{to_proxy}: {why}")
            case pycurl.E_COULDNT_RESOLVE_PROXY | pycurl.E_COULDNT_RESOLVE_HOST:
                return UnreachableError(f"cannot connect{to_proxy}: its name was not found")
            case pycurl.E_PEER_FAILED_VERIFICATION:
                unknown = self.curl.getinfo(pycurl.SSL_VERIFYRESULT) in _UNKNOWN_ISSUER
                problem = message.rpartition(": ")[2]
                kind = UnknownIssuerError if unknown else FetchError
                return kind(f"the TLS certificate is not valid: {problem}")
            case pycurl.E_SSL_CONNECT_ERROR:
                return NetworkError("the TLS handshake failed")
            case pycurl.E_URL_MALFORMAT:
                return FetchError("the URL or a header cannot be sent")
            case pycurl.E_FTP_WEIRD_SERVER_REPLY | pycurl.E_UNSUPPORTED_PROTOCOL:
                return NetworkError("the response is not valid HTTP")
            case pycurl.E_PARTIAL_FILE | pycurl.E_GOT_NOTHING | pycurl.E_RECV_ERROR | pycurl.E_SEND_ERROR:
                return NetworkError("the connection was cut off")
        if code in (pycurl.E_HTTP2, E_HTTP2_STREAM):
            return NetworkError("the connection was cut off")
        return FetchError(message or pycurl.easy_strerror(code))

    def _set(self, option: int, value: Any) -> None:
        """Most requests differ from the last in their URL alone."""
        if self._values.get(option) != value:
            self._values[option] = value
            self.curl.setopt(option, value)

    def _set_up_tls(self, options: ClientOptions) -> None:
        curl = self.curl
        if roots := ssl.get_default_verify_paths().cafile:
            curl.setopt(pycurl.CAINFO, roots)
            curl.setopt(pycurl.PROXY_CAINFO, roots)
        else:
            curl.setopt(pycurl.SSL_OPTIONS, pycurl.SSLOPT_NATIVE_CA)
        # With a folder of roots, libcurl would read the file again for each connection. `chains` reads both.
        curl.unsetopt(pycurl.CAPATH)
        if not options.verify:
            curl.setopt(pycurl.SSL_VERIFYPEER, 0)
            curl.setopt(pycurl.SSL_VERIFYHOST, 0)
        lowest = TLS_VERSIONS[options.tls_min][0] if options.tls_min else 0
        highest = TLS_VERSIONS[options.tls_max][1] if options.tls_max else 0
        curl.setopt(pycurl.SSLVERSION, lowest | highest)
        if options.ciphers:
            curl.setopt(pycurl.SSL_CIPHER_LIST, options.ciphers)

    def _on_connect(self, _purpose: int, address: Any) -> object:
        """The guard judges the very address that is connected to. The user's own proxy may be private."""
        if not (self._allow_private or self.request.proxy or is_public(address.addr[0])):
            self.error = PrivateAddressError(f"{address.addr[0]} is a private address")
            return pycurl.SOCKET_BAD
        try:
            return socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return pycurl.SOCKET_BAD  # such as IPv6 on a machine without it; the next address is tried

    def _on_socket(self, descriptor: int, _purpose: int) -> object:
        self.origin.opened(descriptor)
        return pycurl.SOCKOPT_OK

    def note_sending(self, address: str, _local_address: str, port: int, local_port: int) -> object:
        self.endpoints = local_port, address, port
        self.is_on_new_connection = self.origin.take(self.endpoints, self)
        self.idle_seconds = 0
        self._sent = time.monotonic()
        self.lines.clear()  # of a proxy's response to CONNECT
        return pycurl.PREREQFUNC_OK

    def _on_data(self, data: bytes) -> object:
        if self.bandwidth.is_spent:
            self.is_paused = True
            return pycurl.WRITEFUNC_PAUSE
        try:
            self.take(data)
        except BaseException as error:
            self.error = error
            return _ABORT
        return None


def is_relayed(request: HttpRequest) -> bool:
    """Whether a proxy is sent the request itself, and not asked for a tunnel."""
    return bool(request.proxy and request.proxy.startswith("http") and request.url.startswith("http:"))


def request_target(request: HttpRequest) -> str:
    return request.url if is_relayed(request) else request.url.removeprefix(origin_of(request.url))


def _header_lines(request: HttpRequest) -> list[bytes]:
    lines = [f"{name}: {value}" if value.strip() else f"{name};" for name, value in request.headers]
    joined = "".join(lines)
    if "\n" in joined or "\r" in joined or "\0" in joined:
        raise FetchError("the URL or a header cannot be sent")
    given = {name.title() for name, _ in request.headers}
    lines += [f"{name}:" for name in _IMPLIED_HEADERS if name not in given]
    return [line.encode("utf-8", "surrogateescape") for line in lines]
