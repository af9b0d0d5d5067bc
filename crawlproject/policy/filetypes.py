"""Which types of file a mirror keeps: the `accept` and `reject` arguments."""

import re
from dataclasses import dataclass
from functools import cached_property

from crawlproject.policy import media
from crawlproject.policy.urls import extension_of, path_of

_EXTENSION = re.compile(r"(?:\*?\.)?([a-z0-9_+-]+(?:\.[a-z0-9]+)?)")
_MEDIA_TYPE = re.compile(r"(?:application|audio|font|image|model|text|video)/(?:\*|[a-z0-9.+_-]+)")
_STYLED = ("image/", "font/")


def parse_types(text: str) -> tuple[str, ...]:
    """
    >>> parse_types("*.PDF, .tar.gz;image/*")
    ('image/*', 'pdf', 'tar.gz')
    """
    types = set()
    for word in re.findall(r"[^\s,;]+", text.lower()):
        if found := _EXTENSION.fullmatch(word):
            types.add(found[1])
        elif _MEDIA_TYPE.fullmatch(word):
            types.add(media.canonical(word))
        else:
            raise ValueError(f"holds {word!r}, which is no extension like pdf and no media type like image/*")
    if not types:
        raise ValueError("names no type")
    return tuple(sorted(types))


@dataclass(frozen=True)
class FileTypes:
    """Without `accept`, all that is not rejected."""

    accept: tuple[str, ...] = ()
    reject: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.accept or self.reject)

    def keeps(self, name: str, media_type: str) -> bool:
        """`name` is the file's in the mirror, so its ending fits what the server sent.

        >>> FileTypes(accept=("jpg",)).keeps("a.JPEG", "image/jpeg")
        True
        """
        if not self:
            return True
        name = name.lower()
        types = [media_type, media.BY_EXTENSION.get(extension_of(name), "") * (media_type in media.VAGUE)]
        return (not self.accept or _matches(self.accept, name, types)) and not _matches(
            self.reject, name, types
        )

    def rules_out(self, url: str, *, linked: bool) -> bool:
        """Whether the URL alone shows that it is neither kept nor leads to something that is."""
        if not self:
            return False
        name, expected = path_of(url).lower(), media.expected_type(url)
        if expected not in media.PAGES and _matches(self.reject, name, [expected]):
            return True
        if not self.accept or self.keeps(name, expected) or (expected == media.CSS and self._wants_styled):
            return False
        # A link to /wiki/Node.js or /~ann.lee is a page, and only the server knows the type of a .odt.
        is_file = media.is_document_url(url) or media.is_image_url(url)
        if expected == media.UNKNOWN:
            return is_file and not any("/" in it for it in self.accept if not it.startswith(_STYLED))
        return expected not in media.PAGES and (is_file or not linked)

    @cached_property
    def _wants_styled(self) -> bool:
        """Whether style sheets may name files that are kept."""
        return any(media.BY_EXTENSION.get(it, it).startswith(_STYLED) for it in self.accept)


def _matches(patterns: tuple[str, ...], name: str, types: list[str]) -> bool:
    for pattern in patterns:
        wanted = pattern if "/" in pattern else media.BY_EXTENSION.get(pattern)
        if name.endswith("." + pattern) or (wanted in types and wanted not in media.CONTAINERS - {pattern}):
            return True
        if pattern.endswith("/*") and any(it.startswith(pattern[:-1]) for it in types):
            return True
    return False
