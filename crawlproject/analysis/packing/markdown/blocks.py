"""Reshapes code, notes, tabs, formulas and embedded media into elements that Markdown has."""

import re

from turbohtml import Element, Text

from crawlproject.analysis.packing.markdown.dom import (
    ClassIndex,
    child_elements,
    class_pattern,
    text_element,
    words,
)
from crawlproject.analysis.packing.markdown.syntax import VERBATIM

_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|\S*-lang-|brush:\s*|sourceCode )([\w+#-]+)"
)
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext"})
_NOTE_CLASSES = class_pattern(
    "admonition theme-admonition callout custom-block markdown-alert note warning tip"
)
_LABEL_CLASSES = class_pattern(
    r"admonition-title admonitionHeading\S* callout-title custom-block-title markdown-alert-title"
    r" \S*aside__title rubric"
)
_BADGE_CLASSES = class_pattern("lang")
_ROW_CLASSES = class_pattern("is-layout-flex")
_LONGEST_ROW = 200
_FORMULA_CLASSES = class_pattern("katex mwe-math-element")
_UNSAFE_IN_FORMULA = re.compile(r"<(?=[A-Za-z/!?])|(?<=\])(?=[(\[:])")
_WRAPPER_DEPTH = 3


def simplify(root: Element) -> None:
    root.strip_tags(f"{VERBATIM}, pre pre")  # only our own elements may go unescaped
    for raised in root.select("sup, sub"):
        if raised.select_one("pre, p, table") is not None:
            raised.tag = "div"
    classes = ClassIndex(root)
    for badge in classes.select(_BADGE_CLASSES):
        if isinstance(following := badge.next_sibling, Element) and following.tag == "pre":
            badge.decompose()
    for block in root.select("pre"):
        _code_block(block)
    for formula in classes.select(_FORMULA_CLASSES, "math"):
        _formula(formula)
    for tab_list in root.select("[role=tablist]"):
        _aria_tabs(tab_list)
    for labels in {it.parent for it in root.select("label[for]")}:
        if isinstance(labels, Element):
            _radio_tabs(labels)
    root.remove("button[role=tab]")
    for note in classes.select(_NOTE_CLASSES, "aside"):
        if note.tag in ("div", "aside") and "footnote" not in (note.attr("class") or ""):
            note.tag = "blockquote"
    for label in classes.select(_LABEL_CLASSES, "dt", "summary"):
        _label(label)
    for row in classes.select(_ROW_CLASSES):
        if (
            len(words(row)) < _LONGEST_ROW
            and row.select_one("h1, h2, h3, h4, img, pre, table, li, code") is None
        ):
            _one_line(row)
    for listing in {it.closest("ul, ol") for it in root.select("li h2, li h3")}:
        if listing is not None:
            _sections(listing)
    for player in root.select("iframe, frame, video, audio, embed, object"):
        _player(player)


def _code_block(block: Element) -> None:
    """Highlighters mark a line's end with a newline, a <br>, a block element, or two of these."""
    language = _language(block)
    for line_break in block.select("br"):
        line_break.replace_with(Text("\n"))
    for line in reversed(block.select("div, p")):
        following = line.next_sibling
        if not line.text.endswith("\n") and not (following is not None and following.text.startswith("\n")):
            line.append(Text("\n"))
    code = text_element("code", block.text.strip("\n").rstrip().replace("\xa0", " "))
    if language:
        code.add_class(f"language-{language}")
    anchors = [Element("a", {"id": it.attr("id")}) for it in block.select("[id]")]
    block.insert_before(*anchors)
    block.clear()
    block.attrs.pop("class", None)
    block.append(code)


def _language(block: Element) -> str:
    for element in [block.select_one("code"), block, *list(block.ancestors)[:_WRAPPER_DEPTH]]:
        if isinstance(element, Element):
            named = element.attr("data-language") or element.attr("data-lang")
            if found := _LANGUAGE.search(f"lang-{named}" if named else element.attr("class") or ""):
                return "" if found[1] in _NO_LANGUAGE else found[1]
    return ""


def _formula(formula: Element) -> None:
    """A typeset formula holds its text up to three times. Its TeX source is what Markdown readers know."""
    source = formula.select_one('annotation[encoding="application/x-tex"]')
    if source is not None and formula.parent is not None:
        is_block = formula.attr("display") == "block" or formula.select_one("[display=block]") is not None
        mark = "$$" if is_block else "$"
        tex = _UNSAFE_IN_FORMULA.sub(lambda it: it[0] + " ", words(source))
        formula.replace_with(text_element(VERBATIM, f"{mark}{tex}{mark}"))


def _aria_tabs(tab_list: Element) -> None:
    for holder in list(tab_list.ancestors)[:_WRAPPER_DEPTH]:
        if panels := holder.select("[role=tabpanel]"):
            _name_panels(tab_list.select("[role=tab]"), panels)
            break
    tab_list.decompose()


def _radio_tabs(tab_list: Element) -> None:
    """A row of labels for hidden radio buttons, and then a box with as many panels."""
    tabs = child_elements(tab_list)
    box = next((it for it in tab_list.next_siblings if isinstance(it, Element)), None)
    if box is not None and len(tabs) > 1 and all(it.tag == "label" for it in tabs):
        if _name_panels(tabs, child_elements(box)):
            tab_list.decompose()


def _name_panels(tabs: list[Element], panels: list[Element]) -> bool:
    if len(tabs) != len(panels):
        return False
    for tab, panel in zip(tabs, panels, strict=True):
        panel.insert_before(text_element("dt", words(tab)))
    return True


def _label(label: Element) -> None:
    """A term or a note's title is bold, and a function's signature is code."""
    if label.has_class("sig"):
        signature = text_element("code", words(label))
        label.clear()
        label.append(signature)
    elif label.select_one("h1, h2, h3, h4, h5, h6, p, pre") is None:
        label.strip_tags("b, strong")
        label.wrap_children(Element("strong"))


def _sections(listing: Element) -> None:
    """A list of posts or chapters, each under its heading, reads better without bullets and indents."""
    items = child_elements(listing)
    if listing.tag == "ul" and all(it.select_one("h2, h3") is not None for it in items):
        for element in (listing, *items):
            element.tag = "div"


def _one_line(row: Element) -> None:
    """Short blocks that a style sheet sets side by side, such as "Posted", a date, "by" and a name."""
    for block in row.select("div, p"):
        block.tag = "span"
        block.append(Text(" "))


def _player(player: Element) -> None:
    """Markdown embeds only images, so other media become links."""
    source = player.select_one("source[src]")
    target = player.attr("src") or player.attr("data") or (source is not None and source.attr("src"))
    if target and player.parent is not None:
        name = (
            player.attr("title")
            or player.attr("name")
            or target.partition("?")[0].rstrip("/").rpartition("/")[2]
        )
        paragraph = Element("p")
        paragraph.append(text_element("a", name, href=target))
        player.replace_with(paragraph)
