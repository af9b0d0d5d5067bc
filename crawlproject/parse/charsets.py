"""A document's encoding, by the order of precedence that browsers use."""

import codecs
import re
from dataclasses import dataclass

import webencodings
from turbohtml.detect import detect

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w-]+)|@charset "([\w-]+)";""")
BOM = "\ufeff"


@dataclass(frozen=True)
class Charset:
    name: str

    @property
    def codec(self) -> str:
        return str(webencodings.lookup(self.name).codec_info.name)

    @property
    def is_wide(self) -> bool:
        return self.name.startswith("utf-16")

    @property
    def _errors(self) -> str:
        # Bytes that do not decode are kept as they are, where the codec allows it.
        return "replace" if self.is_wide or self.name == "iso-2022-jp" else "surrogateescape"

    def decode(self, body: bytes) -> str:
        return body.decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        return text.encode(self.codec, self._errors)


UTF8 = Charset("utf-8")


def labelled(label: str) -> Charset | None:
    encoding = webencodings.lookup(label) if label.isascii() else None
    return (
        Charset(encoding.name)
        if encoding and encoding.name not in ("replacement", "x-user-defined")
        else None
    )


def labelled_within(label: str) -> Charset | None:
    """A label that could be read as ASCII cannot be right about UTF-16, and browsers take it for UTF-8."""
    charset = labelled(label)
    return UTF8 if charset and charset.is_wide else charset


def marked(body: bytes) -> Charset | None:
    return next((Charset(name) for mark, name in _BOMS.items() if body.startswith(mark)), None)


def declared(body: bytes) -> Charset | None:
    """What an XML declaration or a CSS `@charset` says."""
    found = _DECLARATION.match(body)
    return labelled_within((found[1] or found[2]).decode()) if found else None


def sniffed(body: bytes) -> Charset:
    """What an early `<meta>` says, or else what the bytes look like."""
    return labelled(detect(body).encoding or "") or UTF8
