"""Looks up names, and keeps a crawl of the public web away from private networks."""

import asyncio
import socket
import threading
import time
from contextlib import suppress

from crawlproject.fetch.errors import PrivateAddressError, UnreachableError
from crawlproject.policy.addresses import as_address, is_public

_CACHE_SECONDS = 300
_CACHED_NAMES = 10_000


def is_private_host(host: str) -> bool:
    """Whether every address of a host is private, as for the start of a crawl within an intranet."""
    addresses = _addresses_of(host)
    return bool(addresses) and not any(map(is_public, addresses))


class Resolver:
    """Each lookup has a thread to itself, so a name that hangs holds up no other, nor the exit."""

    def __init__(self, allow_private: bool) -> None:
        self._allow_private = allow_private
        self._cache: dict[str, tuple[float, list[str]]] = {}  # by name: the expiry and the addresses
        self._lookups: dict[str, asyncio.Future[list[str]]] = {}

    async def resolve(self, host: str, timeout: float) -> list[str]:
        """The addresses that may be connected to."""
        expiry, allowed = self._cache.get(host, (0, []))
        if time.monotonic() > expiry:
            found = [host] if as_address(host) else await self._look_up(host, timeout)
            allowed = [address for address in found if self._allow_private or is_public(address)]
            if len(self._cache) >= _CACHED_NAMES:
                self._cache.clear()
            self._cache[host] = time.monotonic() + _CACHE_SECONDS, allowed
        if not allowed:
            raise PrivateAddressError(f"{host} {'is' if as_address(host) else 'has'} a private address")
        return allowed

    async def check_for_proxy(self, host: str, timeout: float) -> None:
        """A name that only the proxy can resolve is the proxy's to judge."""
        if not self._allow_private:
            try:
                await self.resolve(host, timeout)
            except UnreachableError:
                self._cache[host] = time.monotonic() + _CACHE_SECONDS, [host]

    async def _look_up(self, host: str, timeout: float) -> list[str]:
        if host not in self._lookups:
            loop = asyncio.get_running_loop()
            self._lookups[host] = loop.create_future()
            threading.Thread(target=self._run_lookup, args=(host, loop), daemon=True).start()
        lookup = self._lookups[host]
        await asyncio.wait([lookup], timeout=timeout)
        if not lookup.done():
            raise UnreachableError(f"timed out: the name {host} was not found within {timeout:g} s")
        if not lookup.result():
            raise UnreachableError(f"the name {host} was not found")
        return lookup.result()

    def _run_lookup(self, host: str, loop: asyncio.AbstractEventLoop) -> None:
        addresses = _addresses_of(host)
        with suppress(RuntimeError):  # the crawl has ended
            loop.call_soon_threadsafe(lambda: self._lookups.pop(host).set_result(addresses))


def _addresses_of(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except OSError, UnicodeError:
        return []
    return list(dict.fromkeys(str(address[4][0]) for address in found))
