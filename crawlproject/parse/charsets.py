"""A document's encoding, by the order of precedence that browsers use."""

import codecs
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

import webencodings
from turbohtml.detect import detect

from crawlproject.parse import edits
from crawlproject.parse.edits import Edit

_BOMS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w-]+)|@charset "([\w-]+)";""")
BOM = "\ufeff"
# In an edit, U+DC00 plus a byte stands for that byte. surrogateescape does so for the upper half only.
_RAW = 0xDC00
_RAW_BYTES = re.compile("([\udc00-\udcff]+)")
_SHIFTS = re.compile(rb"(?:\x1b[$(][@-J])*")  # ISO-2022-JP's


@dataclass(frozen=True)
class Charset:
    name: str

    @cached_property
    def codec(self) -> str:
        return str(webencodings.lookup(self.name).codec_info.name)

    @cached_property
    def is_wide(self) -> bool:
        return self.name.startswith("utf-16")

    @cached_property
    def _errors(self) -> str:
        # Bytes that do not decode are kept as they are, where the codec allows it.
        return "replace" if self.is_wide or self.name == "iso-2022-jp" else "surrogateescape"

    def decode(self, body: bytes) -> str:
        return body.decode(self.codec, self._errors)

    def encode(self, text: str) -> bytes:
        return text.encode(self.codec, self._errors)

    def edit(self, body: bytes, text: str, changes: list[Edit]) -> tuple[bytes, list[Edit]]:
        """The body with changes to its decoded `text`, and those that turn it back. All other bytes stay.

        Some encodings spell a character in two ways, so that encoding the text anew would not do.

        >>> body = b"\\xfb\\xfc /a"
        >>> Charset("shift_jis").edit(body, body.decode("cp932"), [(2, 4, "a")])[0]
        b'\\xfb\\xfc a'
        """
        if self == UTF8 or (self.encode(text) == body and not any(_RAW_BYTES.match(it[2]) for it in changes)):
            edited, undo = edits.apply(text, changes)
            return self.encode(edited), undo
        pieces, undo = [], []
        position = shift = done = 0
        cursor = _Cursor(self, body)
        for start, end, replacement in sorted(changes):
            if start < done:
                continue
            first = max(cursor.offset_of(start), position)
            last = max(cursor.offset_of(end), first)
            if self.name == "iso-2022-jp" and end > start and (shifts := _SHIFTS.match(body, last)):
                last = shifts.end()
            new = self._encode_with_raw_bytes(replacement)
            length = len(self.decode(new))
            pieces += [body[position:first], new]
            undo.append(
                (start + shift, start + shift + length, "".join(chr(_RAW + it) for it in body[first:last]))
            )
            shift += length - (end - start)
            position, done = last, end
        return b"".join(pieces) + body[position:], undo

    def _encode_with_raw_bytes(self, text: str) -> bytes:
        return b"".join(
            bytes(ord(it) - _RAW for it in run) if index % 2 else self.encode(run)
            for index, run in enumerate(_RAW_BYTES.split(text))
        )


class _Cursor:
    """Finds the bytes of a body's characters, from first to last."""

    def __init__(self, charset: Charset, body: bytes) -> None:
        self._charset, self._body = charset, body
        self._decoder = codecs.getincrementaldecoder(charset.codec)(charset._errors)
        self._fed = self._count = 0
        self._last = ""

    def offset_of(self, index: int) -> int:
        while self._count < index and self._fed < len(self._body):
            # No character takes less than a byte.
            piece = self._body[self._fed : self._fed + index - self._count]
            self._fed += len(piece)
            self._last = self._decoder.decode(piece, final=self._fed == len(self._body))
            self._count += len(self._last)
        # A broken sequence is known only by what follows it, and then both come out at once.
        ahead = self._last[len(self._last) - max(self._count - index, 0) :]
        return self._fed - len(self._decoder.getstate()[0]) - len(self._charset.encode(ahead))


UTF8 = Charset("utf-8")


@lru_cache(maxsize=64)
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
    name = _BOMS.get(body[:3]) or _BOMS.get(body[:2])
    return Charset(name) if name else None


def declared(body: bytes) -> Charset | None:
    """What an XML declaration or a CSS `@charset` says."""
    found = _DECLARATION.match(body)
    return labelled_within((found[1] or found[2]).decode()) if found else None


def sniffed(body: bytes) -> Charset:
    """What an early `<meta>` says, or else what the bytes look like."""
    return labelled(detect(body).encoding or "") or UTF8
