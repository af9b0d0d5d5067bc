"""A link of limited speed: a TCP relay whose connections share one rate towards the client."""

import socket
import socketserver
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_PIECE_BYTES = 16 * 1024
_BURST_SECONDS = 0.02


@contextmanager
def capped(host: str, port: int, bits_a_second: int) -> Iterator[int]:
    """Yield the port that leads to `port` through the link."""
    turn, free_from = threading.Lock(), 0.0

    def pace(size: int) -> None:
        nonlocal free_from
        with turn:
            due = free_from = max(free_from, time.monotonic() - _BURST_SECONDS) + size * 8 / bits_a_second
        time.sleep(max(due - time.monotonic(), 0))

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((host, port)) as server:
                threading.Thread(
                    target=_copy, args=(self.request, server, lambda _: None), daemon=True
                ).start()
                _copy(server, self.request, pace)

    class Listener(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 256

    with Listener((host, 0), Relay) as listener:
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        try:
            yield listener.server_address[1]
        finally:
            listener.shutdown()


def _copy(source: socket.socket, target: socket.socket, pace: Callable[[int], None]) -> None:
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        while data := source.recv(_PIECE_BYTES):
            pace(len(data))
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)
