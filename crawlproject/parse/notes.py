"""Takes a page's `LinkNotes`."""

import json
import zlib
from collections import Counter, defaultdict

from turbohtml import Document

from crawlproject.parse.linker import Linker, tidy
from crawlproject.parse.markup import Markup
from crawlproject.policy.anchors import is_found
from crawlproject.policy.kinds import Kind
from crawlproject.policy.notes import LinkNotes, pack_repeats
from crawlproject.policy.verdicts import is_malformed


def anchors_in(tree: Document) -> set[str]:
    """What a `#fragment` can name."""
    ids = {element.attr("id") or "" for element in tree.select("[id]")}
    return ids | {element.attr("name") or "" for element in tree.select("a[name]")}


def take_notes(markup: Markup, linker: Linker) -> LinkNotes:
    """Call this after `markup.scan`, and before its tree is pruned."""
    malformed = [
        (tidy(spelling), kind, tidy(text))
        for spelling, (kind, text) in linker.unresolved.items()
        if kind in (Kind.LINK, Kind.ASSET) and is_malformed(spelling[:100])
    ]
    repeats = Counter(linker.repeated)
    for spelling, count in Counter(markup.repeated_links).items():
        if key := linker.link_key(spelling):
            repeats[key] += count
    return LinkNotes(
        repeats=pack_repeats(repeats),
        malformed=json.dumps(malformed) if malformed else None,
        anchors=None if linker.fragments is None else _pack_anchors(markup, linker),
    )


def _pack_anchors(markup: Markup, linker: Linker) -> bytes:
    anchors = anchors_in(markup.tree)
    wanted: dict[str, dict[str, str]] = defaultdict(dict)
    for (key, fragment), text in (linker.fragments or {}).items():
        if key != linker.key or not is_found(fragment, anchors):
            wanted[key][fragment] = text[:200]
    return zlib.compress(json.dumps([list(anchors), wanted]).encode(), 1)
