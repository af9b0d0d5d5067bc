"""A test's site over HTTP/2, and the TLS that it needs."""

import ssl
import threading
import time
from contextlib import suppress
from email.message import Message
from socketserver import BaseRequestHandler

import trustme
from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.exceptions import H2Error
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame

from tests.server import Hit, Site, _Handler, type_by_ending

AUTHORITY = trustme.CA()
CERTIFICATE = AUTHORITY.issue_cert("127.0.0.1", "localhost")


def tls_context(certificate, *protocols):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    if protocols:
        context.set_alpn_protocols(protocols)
    return context


class Http2Site(Site):
    """Speaks HTTP/1.1 to a client that does not offer HTTP/2. `connections` counts those of HTTP/2.

    After `goaway_after` requests a connection takes no more. `refuses(n)` says whether to refuse the nth stream.
    """

    def __init__(self, routes, max_streams=256, goaway_after=None, refuses=lambda _: False):
        self.max_streams, self.goaway_after, self.refuses = max_streams, goaway_after, refuses
        self.connections = self.streams = 0
        super().__init__(routes, tls=tls_context(CERTIFICATE, "h2", "http/1.1"))

    def start(self):
        super().start()
        self._server.RequestHandlerClass = _by_protocol


def _by_protocol(connection, address, server):
    connection.do_handshake()
    (_Http2Handler if connection.selected_alpn_protocol() == "h2" else _Handler)(connection, address, server)


class _Http2Handler(BaseRequestHandler):
    """One thread does all reading and writing, since a TLS socket cannot be shared."""

    def handle(self):
        self.site = site = self.server.site
        site.connections += 1
        site._connections.add(self.request)
        self.h2 = H2Connection(H2Configuration(False, "utf-8", False, False))
        limit = {SettingCodes.MAX_CONCURRENT_STREAMS: site.max_streams}
        self.h2.local_settings = Settings(client=False, initial_values=limit)
        self.h2.initiate_connection()
        self.changed, self.taken, self.ended, self.farewell = threading.Condition(), 0, False, b""
        try:
            while self.exchange_frames():
                pass
        finally:
            with self.changed:
                self.ended = True
                self.changed.notify_all()

    def exchange_frames(self):
        with self.changed:
            outgoing, self.farewell = self.h2.data_to_send() + self.farewell, b""
            self.changed.notify_all()
        self.request.settimeout(None)
        self.request.sendall(outgoing)
        self.request.settimeout(0.003)
        try:
            data = self.request.recv(1 << 16)
        except TimeoutError:
            return True
        with self.changed:
            for event in self.h2.receive_data(data):
                if isinstance(event, events.RequestReceived):
                    self.take(event)
        return bool(data)

    def take(self, event):
        site = self.site
        site.streams += 1
        if self.taken == site.goaway_after:
            return
        if site.refuses(site.streams):
            self.h2.reset_stream(event.stream_id, ErrorCodes.REFUSED_STREAM)
            return
        self.taken += 1
        if self.taken == site.goaway_after:
            # By hand, since h2 sends nothing more after a GOAWAY of its own.
            self.farewell = GoAwayFrame(last_stream_id=event.stream_id).serialize()
        threading.Thread(target=self.respond, args=(event,), daemon=True).start()

    def respond(self, event):
        asked, stream = Message(), event.stream_id
        for name, value in event.headers:
            asked.set_raw(name, value)  # assignment refuses a name such as :path
        hit = Hit(asked[":path"], asked, time.monotonic())
        reply = self.site.reply_to(hit)
        hit.status = reply.status
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        guessed = type_by_ending(hit.path)
        headers = {":status": reply.status, "content-type": guessed if reply.type is None else reply.type}
        if isinstance(body, bytes):
            headers["content-length"] = len(body)
            body = [body[: len(body) // 2] if reply.cut else body]
        headers |= {name.lower(): value for name, value in reply.headers.items()}
        with suppress(H2Error, ConnectionError):
            with self.changed:
                self.h2.send_headers(stream, [(k, str(v)) for k, v in headers.items() if v != ""])
            for piece in body:
                self.send(stream, memoryview(piece))
            with self.changed:
                self.h2.reset_stream(stream, ErrorCodes.INTERNAL_ERROR) if reply.cut else self.h2.end_stream(
                    stream
                )

    def send(self, stream, data):
        with self.changed:
            while data:
                if self.ended:
                    raise ConnectionError
                size = min(self.h2.local_flow_control_window(stream), self.h2.max_outbound_frame_size)
                if size:
                    self.h2.send_data(stream, bytes(data[:size]))
                    data = data[size:]
                else:
                    self.changed.wait()
