"""What kind of file an answer is."""

import re

from crawlproject.policy.urls import extension_of

HTML = "text/html"
XHTML = "application/xhtml+xml"
SVG = "image/svg+xml"
CSS = "text/css"
SCRIPT = "text/javascript"
MANIFEST = "application/manifest+json"
UNKNOWN = "application/octet-stream"

PAGES = frozenset({HTML, XHTML})
PARSED = PAGES | {SVG, CSS, SCRIPT, MANIFEST}

# Our own table, not the system's: a file's name must not depend on the machine.
EXTENSIONS: dict[str, tuple[str, ...]] = {
    HTML: ("html", "htm"),
    XHTML: ("xhtml", "xht"),
    SVG: ("svg",),
    CSS: ("css",),
    SCRIPT: ("js", "mjs"),
    MANIFEST: ("webmanifest",),
    "application/atom+xml": ("xml",),
    "application/epub+zip": ("epub",),
    "application/gzip": ("gz", "tgz"),
    "application/json": ("json",),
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
    "application/zip": ("zip",),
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
# These name the program that made the answer, and say nothing of the answer.
PAGE_EXTENSIONS = frozenset(
    "html htm xhtml shtml phtml php php3 php5 asp aspx ashx axd jsp jsf do action cfm cgi".split()
)

_ALIASES = {
    "application/ecmascript": SCRIPT,
    "application/javascript": SCRIPT,
    "application/x-gzip": "application/gzip",
    "application/x-javascript": SCRIPT,
    "application/x-pdf": "application/pdf",
    "image/vnd.microsoft.icon": "image/x-icon",
    "text/ecmascript": SCRIPT,
    "text/xml": "application/xml",
}
_VAGUE = frozenset({"", UNKNOWN, "text/plain", "application/xml", "application/json"})
# MIME Sniffing Standard, "identifying a resource with an unknown MIME type"
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<(?:!--|(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style"
    rb"|title|b|body|br|p|meta|img|link)[\s>])",
    re.IGNORECASE,
)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([^\s;,"']+)""", re.IGNORECASE)


def media_type(content_type: str, url: str, head: bytes = b"") -> str:
    """The type of an answer, from its header and, where that is vague, its URL and first bytes.

    >>> media_type("Text/HTML; charset=utf-8", "https://example.org/a.png")
    'text/html'
    >>> media_type("text/plain", "https://example.org/a.css")
    'text/css'
    """
    declared = content_type.partition(";")[0].partition(",")[0].strip().lower()
    declared = _ALIASES.get(declared, declared)
    if declared not in _VAGUE:
        return declared
    named = BY_EXTENSION.get(extension_of(url))
    if named in (CSS, SCRIPT, SVG, MANIFEST) or (named in PAGES and not declared):
        return named
    return declared or (HTML if _LOOKS_LIKE_HTML.match(head) else UNKNOWN)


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


def is_image_url(url: str) -> bool:
    return BY_EXTENSION.get(extension_of(url), "").startswith("image/")
