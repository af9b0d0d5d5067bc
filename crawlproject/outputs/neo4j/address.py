"""Which Neo4j to write to, and as whom."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crawlproject.errors import UserError

EXAMPLE = "bolt://localhost:7687"
_SCHEMES = [base + security for base in ("bolt", "neo4j") for security in ("", "+s", "+ssc")]


@dataclass(frozen=True)
class Address:
    uri: str
    user: str
    password: str | None = field(repr=False)  # None for a server without authentication
    database: str | None  # None for the user's home database


def read_address(setting: Callable[[str], object]) -> Address | None:
    """None without a NEO4J_URI. A setting wins over the environment, so an empty one turns Neo4j off."""

    def value(name: str) -> str | None:
        given = setting(name)
        return (os.getenv(name) if given is None else str(given)) or None

    uri = (value("NEO4J_URI") or "").strip()
    if not uri:
        return None
    _check(uri)
    return Address(uri, value("NEO4J_USER") or "neo4j", value("NEO4J_PASSWORD"), value("NEO4J_DATABASE"))


def _check(uri: str) -> None:
    """A bad URI is not repeated, since it may hold a password."""
    if "@" in uri:
        raise UserError("NEO4J_URI must not hold a login; set NEO4J_USER and NEO4J_PASSWORD")
    try:
        parts = urlsplit(uri)
        sound = parts.scheme in _SCHEMES and parts.hostname and parts.port != 0 and parts.path in ("", "/")
    except ValueError:
        sound = False
    if not sound or parts.query or parts.fragment:
        raise UserError(f"NEO4J_URI must look like {EXAMPLE}; its schemes are {', '.join(_SCHEMES)}")
