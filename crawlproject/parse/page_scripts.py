"""The edits that let a page's scripts run from disk, and the tag that loads the runtime before them."""

import html
import json
import re

from turbohtml import Element

from crawlproject.parse import edits, script_edits
from crawlproject.parse.charsets import Charset
from crawlproject.parse.linker import Linker
from crawlproject.parse.markup import Markup
from crawlproject.policy import names

FOLDER = "_crawlproject"
RUNTIME = f"{FOLDER}/runtime.js"
# A browser refuses modules on `file:`. It ignores these types, and the runtime runs them.
_MODULE, _DEFERRED = "copy/module", "copy/deferred"
_CLASSIC = re.compile(r"|(?:text|application)/(?:x-)?(?:java|ecma|j|live)script[\d.]*")
# These would fail on `file:`, or reach for the live site.
_HINTS = frozenset({"modulepreload", "prefetch", "prerender", "preconnect", "dns-prefetch"})
_HANDLERS = [
    f"on{event}"
    for event in "click dblclick change input submit load error mouseover mousedown mouseup keydown keyup"
    " keypress focus blur".split()
]
_WITH_CODE = ",".join([*(f"[{it}]" for it in _HANDLERS), 'a[href^="javascript:" i]'])
_LOCATION = re.compile(r'location(?!(?<=="location)")')  # unless it is an attribute's whole value
_to_json = json.JSONEncoder(separators=(",", ":")).encode


def prepare(markup: Markup, linker: Linker, url: str, file: str, charset: Charset) -> bool:
    """Add to `markup`'s edits, after its scan. False for a page that needs no runtime."""
    has_scripts = _scripts(markup, linker)
    if not has_scripts or _LOCATION.search(markup.source):
        has_scripts |= _handlers(markup)
    if not (has_scripts or markup.sprites):
        return False
    for sprite in markup.sprites:
        linker.mark_as_read(sprite)
    for link in markup.named("link"):
        rel = (link.attr("rel") or "").lower()
        if not _HINTS.isdisjoint(rel.split()) or (rel == "preload" and link.attr("as") == "fetch"):
            markup.set(link, "rel", "copy-" + "-".join(rel.split()))
            if "preload" in rel:
                linker.mark_as_read(link.attr("href") or "")
    facts: dict[str, object] = {"url": url}
    if markup.base is not None:
        facts["base"] = linker.base
    if originals := linker.originals():
        facts["originals"] = originals
    if markup.sprites:
        facts["watch"] = True
    written = html.escape(_to_json(facts), quote=False).replace("'", "&#39;")
    source = names.relative_reference(file, RUNTIME)
    markup.add_to_head(f"<script src=\"{source}\" data-page='{written}'></script>", charset)
    return True


def _scripts(markup: Markup, linker: Linker) -> bool:
    found = after_module = False
    for script in markup.named("script"):
        kind, source = (script.attr("type") or "").strip().lower(), script.attr("src")
        if kind != "module" and not _CLASSIC.fullmatch(kind):
            continue
        found = True
        if source is None:
            start, end = markup.content_span(script)
            markup.edits += script_edits.for_inline(markup.source[start:end], start)
        if kind == "module" and not (source and linker.stays_online(source)):
            markup.set(script, "type", _MODULE)
            linker.mark_as_read(source or "")
            after_module = True
        elif after_module and source and "defer" in script.attrs and "nomodule" not in script.attrs:
            # Modules and deferred scripts run in one order.
            markup.set(script, "type", None)
            markup.set(script, "defer", None)
            _add_attribute(markup, script, f'type="{_DEFERRED}"')
    return found


def _add_attribute(markup: Markup, element: Element, attribute: str) -> None:
    if location := element.source_location:
        at = location.start_tag.start_offset + len("<" + element.tag)
        markup.edits.append((at, at, " " + attribute))


def _handlers(markup: Markup) -> bool:
    elements = markup.tree.select(_WITH_CODE)
    for element in elements:
        for name in [*_HANDLERS, "href"]:
            code = element.attr(name)
            # To the parser, `javascript:` is a label.
            if code and (name != "href" or code.lower().startswith("javascript:")):
                if changes := script_edits.for_inline(code):
                    markup.set(element, name, edits.apply(code, changes)[0])
    return bool(elements)
