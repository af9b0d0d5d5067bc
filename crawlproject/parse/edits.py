"""Changes to a document that leave the rest of it alone, and that can be taken back."""

import json
import zlib
from collections.abc import Callable, Iterable

type Edit = tuple[int, int, str]  # start, end, replacement
# Is told of each reference (its spelling, Kind and text), and answers with a new spelling or None.
type Visitor = Callable[[str, int, str], str | None]

_to_json = json.JSONEncoder(check_circular=False).encode


def apply(text: str, edits: Iterable[Edit]) -> tuple[str, list[Edit]]:
    """The edited text, and the edits that turn it back.

    >>> apply("a /x b", [(2, 4, "x.html")])
    ('a x.html b', [(2, 8, '/x')])
    """
    pieces, undo = [], []
    position = shift = 0
    for start, end, replacement in sorted(edits):
        if start < position:
            continue
        pieces += [text[position:start], replacement]
        undo.append((start + shift, start + shift + len(replacement), text[start:end]))
        shift += len(replacement) - (end - start)
        position = end
    return "".join(pieces) + text[position:], undo


def pack(edits: list[Edit]) -> bytes:
    # Setting up zlib's usual tables takes longer than packing a page's edits does.
    packer = zlib.compressobj(1, wbits=9, memLevel=3)
    return packer.compress(_to_json(edits).encode()) + packer.flush()


def unpack(packed: bytes) -> list[Edit]:
    return [(start, end, text) for start, end, text in json.loads(zlib.decompress(packed))]
