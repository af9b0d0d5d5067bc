"""The URLs in a sitemap: XML, an index of sitemaps, RSS, Atom or plain text, each perhaps gzipped."""

import zlib
from xml.parsers import expat

from crawlproject.errors import LimitError
from crawlproject.parse.edits import Visitor
from crawlproject.policy import limits
from crawlproject.policy.kinds import Kind

# The elements whose text is a URL, by their path below the root. That keeps out the <loc> of an image.
_ENTRIES = {
    ("url", "loc"): Kind.LISTED,
    ("sitemap", "loc"): Kind.SITEMAP,
    ("channel", "item", "link"): Kind.LISTED,  # RSS 2
    ("item", "link"): Kind.LISTED,  # RSS 1
}
_ATOM_LINK = ["feed", "entry", "link"]


def scan(body: bytes, visit: Visitor) -> None:
    try:
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(wbits=31).decompress(body, limits.PARSED_BYTES + 1)
        if len(body) > limits.PARSED_BYTES:
            raise LimitError(f"the sitemap unpacks to more than {limits.PARSED_BYTES // limits.MIB} MiB")
        body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
        if body.startswith(b"http"):
            for line in body.decode(errors="replace").splitlines():
                visit(line, Kind.LISTED, "")
        else:
            _scan_xml(body, visit)
    except (zlib.error, expat.ExpatError, ValueError) as error:
        raise LimitError(f"not a readable sitemap ({error})") from error


def _scan_xml(body: bytes, visit: Visitor) -> None:
    path: list[str] = []
    text: list[str] = []

    def opened(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(":")[2])
        text.clear()
        if path == _ATOM_LINK and "href" in attributes and attributes.get("rel", "alternate") == "alternate":
            visit(attributes["href"], Kind.LISTED, "")

    def closed(_name: str) -> None:
        if text and (kind := _ENTRIES.get(tuple(path[1:5]))):
            visit("".join(text), kind, "")
        path.pop()

    def refuse_entity(*_declaration: object) -> None:
        raise ValueError("it declares entities")

    parser = expat.ParserCreate()
    parser.StartElementHandler = opened
    parser.EndElementHandler = closed
    parser.CharacterDataHandler = text.append
    parser.EntityDeclHandler = refuse_entity
    parser.Parse(body, True)
