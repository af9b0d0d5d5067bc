"""A site that a test declares, served on loopback."""

import hashlib
import mimetypes
import socket
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)


@dataclass
class Reply:
    """`body` is text, bytes, or an iterable of bytes, which is sent as it comes and with no length."""

    body: object = b""
    status: int = 200
    type: str | None = None  # by the path's ending, or else HTML; "" sends none
    headers: dict = field(default_factory=dict)
    delay: float = 0
    cut: bool = False  # hang up halfway through the body


@dataclass
class Hit:
    path: str
    headers: object
    time: float
    status: int | None = None


def redirect(to, status=302, **headers):
    return Reply(
        status=status, headers={"Location": to} | {k.replace("_", "-"): v for k, v in headers.items()}
    )


def type_by_ending(target):
    """A server runs a PHP file, and sends the page that it makes."""
    path = target.partition("?")[0].removesuffix(".php")
    return mimetypes.guess_type(path)[0] or "text/html"


def links(*targets):
    return "".join(f'<a href="{target}">{target}</a> ' for target in targets)


class Site:
    """`routes` maps a path with its query to a body, a Reply, or a function from a Hit to one of those.

    The route "*" takes all that no other does. Routes may be changed at any time.
    """

    def __init__(self, routes, host="127.0.0.1", tls=None, etags=True):
        self.routes, self.etags, self._tls = routes, etags, tls
        self.hits = []
        self.busy = self.most_busy = 0
        self._lock = threading.Lock()
        self._connections = set()
        self._address = host, 0
        self.start()
        self.host = "{}:{}".format(*self._address)
        self.origin = f"{'https' if tls else 'http'}://{self.host}"
        self.url = self.origin + "/"

    def start(self):
        self._server = _Server(self._address, _Handler)
        self._server.site = self
        self._address = self._server.server_address
        if self._tls:
            self._server.socket = self._tls.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    @property
    def paths(self):
        """What was asked for, in order, without robots.txt."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    @property
    def counts(self):
        return Counter(self.paths)

    def reply_to(self, hit):
        self.hits.append(hit)
        with self._lock:
            self.busy += 1
            self.most_busy = max(self.most_busy, self.busy)
        fallback = None if hit.path == "/robots.txt" else self.routes.get("*")
        reply = self.routes.get(hit.path, fallback)
        reply = reply(hit) if callable(reply) else reply
        reply = (
            Reply("not found", 404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)
        )
        time.sleep(reply.delay)
        with self._lock:
            self.busy -= 1
        return reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.site._connections.add(self.connection)

    def log_message(self, *_):
        pass

    def do_GET(self):
        site, hit = self.server.site, Hit(self.requestline.split()[1], self.headers, time.monotonic())
        reply = site.reply_to(hit)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        guessed = type_by_ending(hit.path)
        headers = {"Content-Type": guessed if reply.type is None else reply.type}
        hit.status = reply.status
        if isinstance(body, bytes):
            headers["Content-Length"] = len(body)
            if site.etags and reply.status == 200:
                headers["ETag"] = f'"{hashlib.sha1(body).hexdigest()}"'
                if self.headers["If-None-Match"] == headers["ETag"] and not reply.cut:
                    hit.status, body = 304, b""
            body = [body[: len(body) // 2] if reply.cut else body]
        self.close_connection = reply.cut or "Content-Length" not in headers
        self.send_response(hit.status)
        for name, value in (headers | reply.headers).items():
            if value != "":
                self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        for piece in body:
            self.wfile.write(piece)

    do_POST = do_GET
