"""File names that follow the URL and are valid on Linux, macOS and Windows."""

import hashlib
import itertools
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from crawlproject.policy import media
from crawlproject.policy.urls import authority_of, path_of, site_of

OTHER_HOSTS = "_hosts"
# Below the file systems' 255 and macOS's 1,024, with room for a suffix and the output folder.
_NAME_BYTES = 200
_PATH_BYTES = 700
_FORBIDDEN = re.compile(r'[<>:"/\\|?*#]')
_NEEDS_QUOTING = re.compile(r"[^A-Za-z0-9_./-]")
_DEVICE = re.compile(
    r"(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]|conin\$|conout\$)(?= *(?:\.|$))", re.IGNORECASE
)
# Our own folders, and those that make other programs run what they hold; with their short names on Windows.
_RESERVED = re.compile(r"_crawlproject|\.(?:crawl|git|hg|svn)|(?:crawl|git|hg|svn)~\d", re.IGNORECASE)
# From disk, a browser knows these types by their ending alone.
_STRICT = media.PAGES | {media.SVG, media.CSS, media.SCRIPT, "application/pdf"}


def file_name(url: str, media_type: str, site: str, disposition: str = "") -> str:
    """The path within the mirror that a URL asks for. Two URLs may ask for the same one.

    A Content-Disposition header gives the ending where the URL has none and the type is vague.

    >>> file_name("https://example.org/wiki/Help:Top?p=1", "text/html", "example.org")
    'wiki/Help_Top@p=1.html'
    >>> file_name("https://cdn.example.org/manual", "application/pdf", "example.org")
    '_hosts/cdn.example.org/manual.pdf'
    """
    folder, _, name = path_of(url).rpartition("/")
    folders = _valid_folders(folder)
    if site_of(url) != site:
        folders = (OTHER_HOSTS, _valid(authority_of(url)), *folders)
    stem, extension = _split_extension(_readable(name) or "index", media_type, disposition)
    query = url.partition("?")[2]
    if query:
        stem += "@" + _readable(query)
    path = "/".join([*folders, _valid(stem, extension)])
    if len(path.encode()) > _PATH_BYTES:
        return f"{folders[0]}/~{_tag(folder)}/{_valid(stem, extension)}"
    return path


def alternatives(wanted: str, key: str) -> Iterator[str]:
    """Names for a URL, best first: the one it asks for, one beside it, and folders of its own."""
    yield wanted
    stem, extension = posixpath.splitext(wanted)
    yield f"{stem}~{_tag(key)}{extension}"
    for attempt in itertools.count():
        yield f"~{_tag(f'{key} {attempt}')}/{posixpath.basename(wanted)}"


def claim_order(url: str, wanted: str, home: str) -> tuple[int, bool, bool, str]:
    """Among URLs that want one name, the least by this key gets it. A folder beats a file."""
    literal = unquote(url.removeprefix(home + "/")) == wanted
    return -wanted.count("/"), not url.startswith(home + "/"), not literal, url


def folded(path: str) -> str:
    """Equal for two paths that some file system takes for one."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFD", path.upper().casefold())


def relative_reference(source: str, target: str) -> str:
    """How the file `source` refers to the file `target`.

    >>> relative_reference("a/b/page.html", "a/my picture.png")
    '../my%20picture.png'
    """
    folder, way_up = source[: source.rfind("/") + 1], ""
    while not target.startswith(folder):
        folder, way_up = folder[: folder.rfind("/", 0, -1) + 1], way_up + "../"
    way_down = target[len(folder) :]
    return way_up + (quote(way_down, safe="/@=+!$") if _NEEDS_QUOTING.search(way_down) else way_down)


def _readable(part: str) -> str:
    try:
        return unquote(part, errors="strict")
    except UnicodeDecodeError:
        return part


def _split_extension(name: str, media_type: str, disposition: str) -> tuple[str, str]:
    stem, dot, extension = name.rpartition(".")
    ending = extension.lower() if dot else ""
    fitting = media.EXTENSIONS.get(media_type, ())
    if ending in fitting or (media_type not in _STRICT and media.is_telling(ending)):
        return stem, "." + extension
    offered = media.offered_extension(disposition) if disposition and media_type not in _STRICT else ""
    # These would be opened as documents of the mirror, though their links were never rewritten.
    if offered and media.BY_EXTENSION.get(offered) not in (*media.PAGES, media.SVG):
        if media_type in media.VAGUE or not fitting or offered in fitting:
            return name, "." + offered
    return name, "." + fitting[0] if fitting else ""


@lru_cache(maxsize=1024)
def _valid_folders(path: str) -> tuple[str, ...]:
    return tuple(_valid(_readable(folder)) for folder in path.split("/")[1:])


def _valid(stem: str, extension: str = "") -> str:
    stem = _FORBIDDEN.sub("_", stem)
    if not stem.isprintable():
        stem = "".join(character if character.isprintable() else "_" for character in stem)
    # HFS+ counts the decomposed form.
    if max(len(stem.encode()), len(unicodedata.normalize("NFD", stem))) > _NAME_BYTES:
        stem = f"{stem.encode()[: _NAME_BYTES - 60].decode(errors='ignore')}~{_tag(stem)}"
    name = stem + extension
    if _DEVICE.match(name) or _RESERVED.fullmatch(name):
        name = "_" + name
    return name + "_" if not name or name.endswith((".", " ")) else name


def _tag(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
