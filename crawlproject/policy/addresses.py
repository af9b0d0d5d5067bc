"""Which IP addresses are on the public internet."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# These carry an IPv4 address in their last 32 bits: compatible, mapped, translated and NAT64.
_EMBEDDING = [ip_network(block) for block in ("::/96", "::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")]
_LOCAL = [ip_network(block) for block in ("fec0::/10", "64:ff9b:1::/48")]


def as_address(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_public(host: str) -> bool:
    """
    >>> is_public("93.184.216.34"), is_public("169.254.0.1"), is_public("::ffff:10.0.0.1")
    (True, False, False)
    """
    address = ip_address(host)
    if isinstance(address, IPv6Address):
        if any(address in block for block in _LOCAL):
            return False
        if any(address in block for block in _EMBEDDING):
            address = IPv4Address(int(address) & 0xFFFFFFFF)
        else:
            address = address.sixtofour or address
    return address.is_global and not address.is_multicast
