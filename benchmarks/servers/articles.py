"""Made-up articles and pictures to fill a wiki or a blog with."""

import random
import struct
import zlib

TITLES = (
    "Alder Birch Cedar Chestnut Elm Hazel Juniper Larch Linden Maple Oak Poplar Rowan Spruce Willow Yew"
).split()
TOPICS = ("Woodland", "Riverside", "Upland", "Garden")
_WORDS = (
    "bark leaf root crown seed timber grows flowers spreads shelters needs prefers tall slender pale dark"
    " northern wet dry chalky soil slope valley hedge spring autumn frost shade light birds moths deer"
    " often rarely slowly in on under beside with and the a its many few"
).split()


def paragraph(seed: str, sentences: int = 5) -> str:
    words = random.Random(seed)
    return " ".join(" ".join(words.choices(_WORDS, k=12)).capitalize() + "." for _ in range(sentences))


def picture(seed: str, width: int = 640, height: int = 480) -> bytes:
    """A PNG of coloured bands."""
    colours = random.Random(seed)
    bands = [b"\0" + colours.randbytes(3) * width for _ in range(8)]
    pixels = b"".join(bands[row * len(bands) // height] for row in range(height))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(pixels), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
