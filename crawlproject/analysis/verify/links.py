"""Follows the links in saved files as a browser does from disk. This runs in worker processes too."""

import os
import posixpath
from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from crawlproject.analysis.documents import SavedDocument, SavedFile
from crawlproject.errors import LimitError
from crawlproject.files import on_disk
from crawlproject.parse.notes import anchors_in
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Kind

# Stands for the disk. The mirror is a folder in it, so that a link which leaves the mirror shows.
_DISK = "http://disk.invalid/"
_MIRROR = _DISK + "~mirror~/"
_CACHED = 50_000
_NOWHERE, _SAME_FILE, _FILE, _NO_FILE, _WEB = range(5)


@dataclass
class Findings:
    """What a batch of files refers to. Files are named by their paths in the mirror."""

    dangling: list[tuple[str, str]] = field(default_factory=list)  # the file, and the one that is not there
    loads: list[tuple[str, str]] = field(default_factory=list)  # the file, and what it loads from the web
    anchors: dict[str, set[str]] = field(default_factory=dict)  # of each page
    # By target and then by fragment: the files that link there, each with its link's text.
    fragments: dict[str, dict[str, dict[str, str]]] = field(default_factory=dict)
    unreadable: list[tuple[str, str]] = field(default_factory=list)  # the file, and why


def follow_links(root: str, with_anchors: bool, files: list[SavedFile]) -> Findings:
    findings = Findings(fragments=defaultdict(lambda: defaultdict(dict)))
    for file in files:
        try:
            _follow(root, file, findings, with_anchors)
        except (OSError, LimitError) as error:
            findings.unreadable.append((file.path, str(error)))
    findings.fragments = {target: dict(wanted) for target, wanted in findings.fragments.items()}
    return findings


def _follow(root: str, file: SavedFile, findings: Findings, with_anchors: bool) -> None:
    document = SavedDocument(file, Path(on_disk(root, file.path)).read_bytes())
    source, folder = file.path, posixpath.dirname(file.path)
    dangling, loads = set(), set()

    def visit(spelling: str, kind: int, text: str) -> None:
        address, _, fragment = spelling.partition("#")
        place, target = _locate(root, folder, address)
        if place == _WEB:
            if kind == Kind.ASSET:
                loads.add(target)
        elif place == _NO_FILE:
            dangling.add(target)
        elif with_anchors and fragment and kind == Kind.LINK and place != _NOWHERE:
            findings.fragments[target or source][fragment].setdefault(source, text)

    document.scan(visit)
    if document.markup:
        for frame in document.markup.frames:
            visit(frame, Kind.ASSET, "")
        if with_anchors and file.media_type in media.PAGES:
            findings.anchors[source] = anchors_in(document.markup.tree)
    findings.dangling += [(source, target) for target in dangling]
    findings.loads += [(source, url) for url in loads]


@lru_cache(_CACHED)
def _locate(root: str, folder: str, address: str) -> tuple[int, str]:
    address = address.strip()
    if not address.partition("?")[0]:
        return _SAME_FILE, ""
    url = urls.resolve(address, _MIRROR + quote(posixpath.join(folder, "")))
    if url is None:
        return _NOWHERE, ""
    if not url.startswith(_DISK):
        return _WEB, url
    if not url.startswith(_MIRROR):
        return _NO_FILE, address
    return _look_for(root, url[len(_MIRROR) :].partition("?")[0])


@lru_cache(_CACHED)
def _look_for(root: str, quoted: str) -> tuple[int, str]:
    path = unquote(quoted)
    return _FILE if os.path.isfile(on_disk(root, path)) else _NO_FILE, path
