"""What the client knows of one origin: its protocol, and its HTTP/1 connections."""

import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field

# The local port, and the server's address and port.
Endpoints = tuple[int, str, int]
_REMEMBERED_SOCKETS = 256


@dataclass(slots=True, eq=False)
class Origin:
    multiplexes: bool | None = None  # None until it has answered
    http2_is_broken: bool = False
    is_sloppy: bool = False  # libcurl has refused its headers
    chain: bytes | None = None  # verified certificates that its server leaves out, up to the root
    lane: int = 0  # which HTTP/2 pool it uses
    last_sent: float = 0.0
    responses: int = 0
    moved: int = 0  # body bytes received, on all its transfers
    starving: bool = False  # a request waits on a connection that the server has not taken up
    idle: dict[Endpoints, float] = field(default_factory=dict)  # with the time since when
    _descriptors: dict[int, None] = field(default_factory=dict)

    def opened(self, descriptor: int) -> None:
        self._descriptors.pop(descriptor, None)
        self._descriptors[descriptor] = None
        _trim(self._descriptors)

    def released(self, endpoints: Endpoints) -> None:
        self.idle[endpoints] = time.monotonic()
        _trim(self.idle)

    def hang_up_idle(self, seconds: float) -> None:
        """End the connections that have been idle for so long, since each may hold a server's worker."""
        now = time.monotonic()
        self.hang_up({endpoints for endpoints, since in self.idle.items() if now - since >= seconds})

    def hang_up(self, due: set[Endpoints]) -> None:
        """libcurl has no call for this. It notices that a connection has ended before it uses it again."""
        for descriptor in self._descriptors if due else ():
            # libcurl may have closed it, and the number may be another file's by now.
            with suppress(OSError):
                borrowed = socket.socket(fileno=descriptor)
                try:
                    is_tcp = borrowed.family in (socket.AF_INET, socket.AF_INET6)
                    if is_tcp and (borrowed.getsockname()[1], *borrowed.getpeername()[:2]) in due:
                        borrowed.shutdown(socket.SHUT_RDWR)
                finally:
                    borrowed.detach()
        for endpoints in due:
            del self.idle[endpoints]


def _trim(oldest_first: dict[int, None] | dict[Endpoints, float]) -> None:
    if len(oldest_first) > _REMEMBERED_SOCKETS:
        del oldest_first[next(iter(oldest_first))]  # type: ignore[arg-type]
