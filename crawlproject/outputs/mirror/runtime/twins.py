"""Twins: scripts that hold the bytes of other files, since a page on `file:` can load nothing but scripts."""

import base64
import json

from crawlproject.parse import charsets
from crawlproject.parse.charsets import BOM, UTF8
from crawlproject.parse.linker import READ_BY_RUNTIME
from crawlproject.parse.parser import charset_for, restore
from crawlproject.policy import media
from crawlproject.policy.kinds import Kind
from crawlproject.store.runtime import SavedUrl

# A twin is one string in the browser's memory.
MAX_BYTES = 100 * 2**20
_LOADED_BY_ELEMENTS = ("image/", "font/", "audio/", "video/", "text/css", *media.PAGES)
_FETCHED = {(Kind.LOADED, "fetch"), (Kind.LOADED, "xhr"), (Kind.ASSET, READ_BY_RUNTIME)}


def is_needed(media_type: str, uses: set[tuple[int, str]]) -> bool:
    """Whether a script may read a file. `uses` holds the kind and the text of the references to it."""
    kinds = {kind for kind, _ in uses}
    if uses & _FETCHED or media_type in ("application/json", "application/wasm"):
        return True
    if media_type == media.SCRIPT:
        # Only a `<script>` of the classic kind runs from the file itself.
        return Kind.GUESS in kinds or kinds == {Kind.LOADED}
    if media_type == media.SVG:
        return bool(kinds - {Kind.ASSET})
    return Kind.GUESS in kinds and not media_type.startswith(_LOADED_BY_ELEMENTS)


def twin_of(file: SavedUrl, saved: bytes) -> bytes:
    """A script keeps its edits. Any other file is handed over as the server sent it."""
    if file.media_type == media.SCRIPT:
        text = charset_for(saved, media.SCRIPT, charsets.labelled(file.encoding)).decode(saved)
        body, content_type = UTF8.encode(text), media.SCRIPT
    else:
        body, content_type = restore(saved, file.encoding, file.undo), file.content_type
    contents = {"url": file.url, "type": content_type or file.media_type}
    try:
        contents["text"] = body.decode()
    except UnicodeDecodeError:
        contents["base64"] = base64.b64encode(body).decode()
    return holding(json.dumps(contents, ensure_ascii=False))


def holding(value: str) -> bytes:
    """A script that leaves a JSON value for `loadGenerated` in js/dom.js, whatever the page's encoding."""
    return f"{BOM}document.currentScript.contents={value};\n".encode()
