"""What kind of file a response is."""

import re
from urllib.parse import unquote

from crawlproject.policy.urls import extension_of

HTML = "text/html"
XHTML = "application/xhtml+xml"
SVG = "image/svg+xml"
CSS = "text/css"
SCRIPT = "text/javascript"
MANIFEST = "application/manifest+json"
JSON = "application/json"
PAGEFIND = "application/x-pagefind-metadata"
ZIP = "application/zip"
UNKNOWN = "application/octet-stream"

PAGES = frozenset({HTML, XHTML})
DATA = frozenset({JSON, PAGEFIND})  # read only for the files that they name
LINKING = PAGES | {CSS}  # what a link check reads
PARSED = PAGES | DATA | {SVG, CSS, SCRIPT, MANIFEST}

# Our own table, not the system's: a file's name must not depend on the machine.
EXTENSIONS: dict[str, tuple[str, ...]] = {
    HTML: ("html", "htm"),
    XHTML: ("xhtml", "xht"),
    SVG: ("svg",),
    CSS: ("css",),
    SCRIPT: ("js", "mjs"),
    MANIFEST: ("webmanifest",),
    JSON: ("json",),
    PAGEFIND: ("pf_meta",),
    ZIP: ("zip",),
    "application/atom+xml": ("xml",),
    "application/epub+zip": ("epub",),
    "application/gzip": ("gz", "tgz"),
    "application/msword": ("doc",),
    "application/pdf": ("pdf",),
    "application/rss+xml": ("xml",),
    "application/vnd.ms-excel": ("xls",),
    "application/vnd.openxmlformats-officedocument.presentationml.presentation": ("pptx",),
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ("xlsx",),
    "application/vnd.openxmlformats-officedocument.wordprocessingml.document": ("docx",),
    "application/wasm": ("wasm",),
    "application/x-tar": ("tar",),
    "application/xml": ("xml",),
    "audio/mpeg": ("mp3",),
    "audio/ogg": ("ogg",),
    "audio/wav": ("wav",),
    "font/otf": ("otf",),
    "font/ttf": ("ttf",),
    "font/woff": ("woff",),
    "font/woff2": ("woff2",),
    "image/avif": ("avif",),
    "image/bmp": ("bmp",),
    "image/gif": ("gif",),
    "image/jpeg": ("jpg", "jpeg"),
    "image/png": ("png",),
    "image/tiff": ("tif", "tiff"),
    "image/webp": ("webp",),
    "image/x-icon": ("ico",),
    "text/calendar": ("ics",),
    "text/csv": ("csv",),
    "text/plain": ("txt",),
    "text/vtt": ("vtt",),
    "video/mp4": ("mp4",),
    "video/webm": ("webm",),
}
BY_EXTENSION = {extension: media for media, extensions in EXTENSIONS.items() for extension in extensions}
# Servers give these types to files of many formats, so they do not stand for one extension.
CONTAINERS = frozenset({ZIP, "application/gzip", "application/xml", "text/plain"})
# What a page offers for download.
_DOCUMENT_EXTENSIONS = frozenset(
    "pdf doc docx odt rtf xls xlsx ods csv tsv ppt pptx odp epub mobi djvu ps txt ics ipynb"
    " zip gz tgz bz2 xz zst tar 7z rar jar whl deb rpm apk dmg pkg msi exe iso"
    " mp3 m4a ogg opus wav flac mp4 m4v webm mov avi mkv".split()
)
# These name the program that made a response, and say nothing of the response.
PAGE_EXTENSIONS = frozenset(
    "html htm xhtml shtml phtml php php3 php5 asp aspx ashx axd jsp jsf do action cfm cgi".split()
)

_ALIASES = {
    "application/ecmascript": SCRIPT,
    "application/javascript": SCRIPT,
    "application/x-gzip": "application/gzip",
    "application/x-javascript": SCRIPT,
    "application/x-pdf": "application/pdf",
    "application/x-zip-compressed": ZIP,
    "image/vnd.microsoft.icon": "image/x-icon",
    "text/ecmascript": SCRIPT,
    "text/xml": "application/xml",
}
VAGUE = frozenset({"", UNKNOWN, "text/plain", "application/xml", JSON})
# MIME Sniffing Standard, "identifying a resource with an unknown MIME type"
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style"
    rb"|title|b|body|br|p|meta|img|link)[\s>])",
    re.IGNORECASE,
)
# What scripts send as text/html, which is PHP's default, though it is none.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"\0...ftypavif",
    "image/x-icon": rb"\0\0\x01\0",
    "video/mp4": rb"\0...ftyp",
    "video/webm": rb"\x1a\x45\xdf\xa3",
    "audio/mpeg": rb"ID3[\x02-\x04]",
    "audio/ogg": rb"OggS\0",
    "font/woff": rb"wOFF",
    "font/woff2": rb"wOF2",
    "application/pdf": rb"\s*%PDF-",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/wasm": rb"\0asm",
    ZIP: rb"PK\x03\x04",
    "application/xml": rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--(?:(?!-->).)*-->)*+"
    rb"<(?:urlset|sitemapindex|rss|feed|rdf:RDF)[\s>]",
    "text/plain": rb"(?:\xef\xbb\xbf)?\s*https?://[^<]*\Z",
    # Other binary data. UTF-16 has zeros too, but never three in a row.
    UNKNOWN: rb"[^<]{0,64}\0\0\0(?!.*<(?i:html|head|body|!doctype))",
}
_SIGNED = list(_SIGNATURES)
_SIGNATURE = re.compile(b"|".join(b"(%b)" % it for it in _SIGNATURES.values()), re.DOTALL)
# RFC 6266
_FILE_NAME = re.compile(r"""filename(\*?)\s*=\s*(?:"([^"]*)"|([^;]*))""", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s;,"']+)""", re.IGNORECASE)


def media_type(content_type: str, url: str, head: bytes = b"", disposition: str = "") -> str:
    """The type of a response, from its header and, where that is vague or wrong, its name and first bytes.

    >>> media_type("Text/HTML; charset=utf-8", "https://example.org/a.png")
    'text/html'
    >>> media_type("text/plain", "https://example.org/a.css")
    'text/css'
    >>> media_type("text/html", "https://example.org/chart.php", b"GIF89a")
    'image/gif'
    """
    declared = canonical(content_type)
    if declared == HTML:
        return _behind_html_label(url, head, disposition)
    if declared not in VAGUE:
        return declared
    extension = extension_of(url)
    named = BY_EXTENSION.get(extension)
    if named in (CSS, SCRIPT, SVG, MANIFEST, PAGEFIND) or (named in PAGES and not declared):
        return named
    if declared not in ("", UNKNOWN):
        return declared
    if not declared and _LOOKS_LIKE_HTML.match(head):
        return HTML
    is_named = is_telling(extension) or offered_extension(disposition)
    return UNKNOWN if is_named else _by_signature(head) or UNKNOWN


def canonical(content_type: str) -> str:
    declared = content_type.partition(";")[0].partition(",")[0].strip().lower()
    return _ALIASES.get(declared, declared)


def _behind_html_label(url: str, head: bytes, disposition: str) -> str:
    offered = offered_extension(disposition)
    if offered and disposition.lstrip().lower().startswith("attachment") and not _LOOKS_LIKE_HTML.match(head):
        return BY_EXTENSION.get(offered.rpartition(".")[2], UNKNOWN)
    found = _by_signature(head)
    # Many formats are zip files within.
    if found == ZIP and is_telling(extension := offered or extension_of(url)):
        return BY_EXTENSION.get(extension, UNKNOWN)
    return found or HTML


def _by_signature(head: bytes) -> str | None:
    found = _SIGNATURE.match(head, 0, 512)
    return _SIGNED[found.lastindex - 1] if found and found.lastindex else None


def offered_extension(disposition: str) -> str:
    """The ending of the name in a Content-Disposition header, if it says what the file holds.

    >>> offered_extension('attachment; filename="Plan.tar.GZ"'), offered_extension("inline; filename=a.php")
    ('tar.gz', '')
    """
    if not (found := _FILE_NAME.findall(disposition)):
        return ""
    _, quoted, bare = max(found, key=lambda it: it[0])
    stem, dot, extension = unquote(quoted or bare).strip(" \t'").lower().rpartition(".")
    if not (dot and extension.isascii() and is_telling(extension)):
        return ""
    return "tar." + extension if stem.endswith(".tar") else extension


def charset_of(content_type: str) -> str:
    found = _CHARSET.search(content_type)
    return found[1] if found else ""


def expected_type(url: str) -> str:
    """The type that a URL most likely has, before it is fetched."""
    extension = extension_of(url)
    if extension in BY_EXTENSION:
        return BY_EXTENSION[extension]
    return UNKNOWN if is_telling(extension) else HTML


def is_telling(extension: str) -> bool:
    """Whether this ending of a name says what the file holds, as `rst` does and `php` or `2` do not."""
    return (
        extension not in PAGE_EXTENSIONS
        and 0 < len(extension) <= 11
        and extension.isalnum()
        and not extension.isdigit()
    )


def is_document_url(url: str) -> bool:
    return extension_of(url) in _DOCUMENT_EXTENSIONS


def is_image_url(url: str) -> bool:
    return BY_EXTENSION.get(extension_of(url), "").startswith("image/")
