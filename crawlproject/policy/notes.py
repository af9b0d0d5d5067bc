"""What a link check needs to know of a document, beyond the URLs that it refers to."""

import zlib
from array import array
from collections.abc import Mapping
from typing import NamedTuple


class LinkNotes(NamedTuple):
    repeats: bytes = b""  # see `pack_repeats`
    missing_sign: int = 0  # a `soft404.Sign`
    malformed: str | None = None  # JSON: the spelling, kind and text of each
    # Compressed JSON, in a link check only: its anchors, and by target and fragment each link's text.
    anchors: bytes | None = None


def pack_repeats(repeats: Mapping[str, int]) -> bytes:
    """By a target's identity, how often it is linked after the first time. Checksums keep this small."""
    return array("I", [it for key, count in repeats.items() for it in (_checksum(key), count)]).tobytes()


def times_linked(repeats: bytes, key: str) -> int:
    numbers = array("I", repeats)
    return 1 + dict(zip(numbers[::2], numbers[1::2], strict=True)).get(_checksum(key), 0)


def _checksum(key: str) -> int:
    return zlib.crc32(key.encode())
