"""How a client reaches the web. Cluster workers are sent the same value."""

from typing import NamedTuple


class ClientOptions(NamedTuple):
    allow_private: bool = False
    verify: bool = True  # TLS certificates
    bind_address: str | None = None
    compression: bool = True  # ask for compressed bodies
    max_rate: int = 0  # bytes a second over all transfers; 0 means no limit
    tls_min: str | None = None  # as Scrapy spells it, such as "TLSv1.2"
    tls_max: str | None = None
    ciphers: str | None = None  # in OpenSSL's syntax, for TLS up to 1.2
