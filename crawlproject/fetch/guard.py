"""Keeps a crawl of the public web away from private networks."""

import socket
from contextlib import suppress

from aiohttp import ThreadedResolver
from aiohttp.abc import ResolveResult

from crawlproject.fetch.errors import PrivateAddressError
from crawlproject.policy.addresses import as_address, is_public


def is_private_host(host: str) -> bool:
    """Whether every address of a host is private, as for the start of a crawl within an intranet."""
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return False
    return not any(is_public(str(address[4][0])) for address in found)


def check_literal(host: str) -> None:
    """An address in a URL is never resolved, so the resolver does not see it."""
    if as_address(host) and not is_public(host):
        raise PrivateAddressError(f"{host} is a private address")


class PublicResolver(ThreadedResolver):
    """The addresses that it checks are the ones connected to, so a second DNS answer cannot slip by."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        public = [it for it in await super().resolve(host, port, family) if is_public(it["host"])]
        if not public:
            raise PrivateAddressError(f"{host} has a private address")
        return public

    async def check_name(self, host: str) -> None:
        """For a name that a proxy will resolve. One that only the proxy knows is the proxy's to judge."""
        with suppress(OSError, UnicodeError):
            await self.resolve(host, family=socket.AF_UNSPEC)
