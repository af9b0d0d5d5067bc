"""What the client knows of one origin: its protocol, its quirks and its connections."""

import socket
import time
from asyncio import Future
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

# The local port, and the server's address and port.
Endpoints = tuple[int, str, int]
# libcurl does not tell when it closes a connection, so only the latest ones are remembered.
_REMEMBERED = 256


@dataclass(slots=True, eq=False)
class Origin:
    multiplexes: bool | None = None  # None until it has answered
    http2_is_broken: bool = False
    is_sloppy: bool = False  # libcurl has refused its headers
    chain: bytes | None = None  # verified certificates that its server leaves out, up to the root
    lane: int = 0  # which HTTP/2 pool it uses
    blocked: float = 0.0  # seconds for which requests have waited in that pool with none sent
    active: set[Any] = field(default_factory=set)  # its transfers that libcurl has
    waiting: deque[tuple[Any, Future[None]]] = field(default_factory=deque)  # for one of its streams
    responses: int = 0
    moved: int = 0  # body bytes received, on all its transfers
    starving: bool = False  # a request waits on a connection that the server has not taken up
    _users: dict[Endpoints, object] = field(default_factory=dict)  # the last transfer on each connection
    _idle_since: dict[Endpoints, float] = field(default_factory=dict)
    _descriptors: dict[int, None] = field(default_factory=dict)

    def opened(self, descriptor: int) -> None:
        _remember(self._descriptors, descriptor, None)

    def take(self, endpoints: Endpoints, user: object) -> bool:
        """A request is being sent. Returns whether its connection is a new one."""
        is_new, self.blocked = endpoints not in self._users, 0
        _remember(self._users, endpoints, user)
        self._idle_since.pop(endpoints, None)
        return is_new

    def release(self, endpoints: Endpoints, user: object) -> None:
        # libcurl may have given the connection to the next request already.
        if self._users.get(endpoints) is user:
            _remember(self._idle_since, endpoints, time.monotonic())

    def hang_up_idle(self, seconds: float) -> None:
        """End the connections that have been idle for so long, since each may hold a server's worker.

        libcurl has no call for this. It notices that a connection has ended before it uses it again.
        """
        now = time.monotonic()
        due = {endpoints for endpoints, since in self._idle_since.items() if now - since >= seconds}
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
            del self._idle_since[endpoints]


def _remember(oldest_first: dict[Any, Any], key: object, value: object) -> None:
    oldest_first.pop(key, None)
    oldest_first[key] = value
    if len(oldest_first) > _REMEMBERED:
        del oldest_first[next(iter(oldest_first))]
