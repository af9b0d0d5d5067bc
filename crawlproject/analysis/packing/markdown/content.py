"""Separates a page's own content from the menus and controls around it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from turbohtml import Element

from crawlproject.analysis.packing.markdown.dom import (
    HEADINGS,
    ClassIndex,
    child_elements,
    class_pattern,
    prose_length,
    words,
)

_INVISIBLE = "script, style, template, svg, canvas, dialog, input:not([type=checkbox]), select, textarea"
_CONTROL_CLASSES = class_pattern(
    r"sr-only visually-?hidden screen-reader-text skip-?link \S*skip-?to\S* (mw-)?editsection noprint"
    r" printfooter mw-jump-link \S*edit-?(this-)?page\S* edit-link viewcode-link"
    r" comment-respond comment-reply-link"
    r" line-?nos? linenodiv line-numbers-wrapper gutter \S*tocMobile\S* \S*tocCollapsible\S*"
)
_MENU_ROLES = frozenset({"navigation", "banner", "contentinfo", "search", "menu", "menubar", "toolbar"})
_MENU_CLASSES = class_pattern(
    r"(\S*[-_])?(nav|navbar|navigation|menu|sidebar|breadcrumbs?|pagination|pager|prev-next)"
    r" (site|page)-footer site-header footer"
)
_CERTAIN_MENU_CLASSES = class_pattern("navheader navfooter sphinxsidebar breadcrumbs?")
_MENU_IDS = "#nav, #navigation, #menu, #sidebar, #header, #footer"
_CONTENTS_CLASSES = class_pattern(r"toc contents table-of-contents \S*-toc")
_BLOCKS = frozenset("div table tbody tr td ul ol p center section header footer form span font".split())
_BLOCK_DEPTH = 8
_LONGEST_BLOCK = 20_000
# A block belongs to the site's template if this share of the pages has it, and at least so many pages.
_TEMPLATE_SHARE = 0.6
_TEMPLATE_PAGES = 3
# A menu may hold a heading or a separator; an aside with more words than this is something to read.
_MENU_PROSE = 60
_ARTICLE_SHARE = 0.8


def template_of(bodies: Iterable[Element]) -> frozenset[str] | None:
    """The texts of the blocks that most of these pages share. None if they are too few to tell."""
    pages = [{text for _, text in _linking_blocks(body)} for body in bodies]
    if len(pages) < _TEMPLATE_PAGES:
        return None
    least = max(_TEMPLATE_PAGES, _TEMPLATE_SHARE * len(pages))
    return frozenset(
        text for text, count in Counter(it for page in pages for it in page).items() if count >= least
    )


def main_content(body: Element, template: frozenset[str] | None) -> Element:
    """The page's own word counts first. Without one, all is content that is not known to be a menu."""
    landmarks = [it for it in body.select("main:not([role]), [role=main]") if it.attr("hidden") is None]
    root = next((it for it in landmarks if it.text.strip() or it.select_one("img")), body)
    if root == body and template:
        repeated = [block for block, text in _linking_blocks(body) if text in template]
        _remove_unless_all(repeated, body)
    root.remove(_INVISIBLE)
    classes = ClassIndex(root)
    for element in classes.select(_CONTROL_CLASSES, "[hidden]", "button"):
        if not _is_folded_content(element):
            element.decompose()
    _remove_unless_all(list(_menus(root, classes, is_whole_page=root == body)), root)
    return _article(body) if root == body and template is None else root


def _linking_blocks(parent: Element, depth: int = 0) -> Iterator[tuple[Element, str]]:
    for block in child_elements(parent):
        if block.tag in _BLOCKS and block.select_one("a[href]") is not None:
            if len(block.text) < _LONGEST_BLOCK:
                yield block, words(block)
            if depth < _BLOCK_DEPTH:
                yield from _linking_blocks(block, depth + 1)


def _is_folded_content(element: Element) -> bool:
    """Tabs and accordions hide content behind buttons that bear its name."""
    if element.tag == "button":
        return element.attr("role") == "tab" or element.closest(",".join(HEADINGS)) is not None
    return element.attr("role") in ("tabpanel", "region") or element.attr("hidden") == "until-found"


def _menus(root: Element, classes: ClassIndex, *, is_whole_page: bool) -> Iterator[Element]:
    yield from classes.select(_CERTAIN_MENU_CLASSES)
    titles = len(root.select("h1"))
    suspects = classes.select(_MENU_CLASSES, "nav", "footer", "aside", "form", "[role]")
    for element in suspects + (root.select(f"header, {_MENU_IDS}") if is_whole_page else []):
        holds_the_title = titles > 0 and len(element.select("h1")) == titles
        if _is_menu(element, is_whole_page, holds_the_title):
            yield element
    for element in classes.select(_CONTENTS_CLASSES):
        targets = [link.attr("href") or "" for link in element.iter_elements("a")]
        if targets and all(it.startswith("#") for it in targets) and _is_mostly_links(element):
            yield element


def _is_menu(element: Element, is_whole_page: bool, holds_the_title: bool) -> bool:
    role, has_links = element.attr("role"), element.select_one("a[href]") is not None
    role = None if role in ("none", "presentation", "complementary") else role
    if role and role not in _MENU_ROLES:
        return False
    if element.tag == "header" or element.attr("id") == "header":
        # An article's header holds its title and byline; the site's holds a menu or a link home.
        return has_links and element.closest("article, section") is None
    if holds_the_title or element.select_one("pre") or element.closest("pre, code, p, blockquote"):
        return False
    if element.tag == "nav" or role or (is_whole_page and _is_page_footer(element)):
        return True
    return (has_links or element.tag == "form") and _is_mostly_links(element)


def _is_page_footer(element: Element) -> bool:
    is_footer = element.tag == "footer" or element.attr("id") == "footer" or element.has_class("footer")
    return is_footer and element.closest("article, section, figure") is None


def _is_mostly_links(element: Element) -> bool:
    is_note = element.tag == "aside" and len(element.select("a[href]")) < 3
    return not is_note and prose_length(element) <= max(_MENU_PROSE, len(words(element)) // 3)


def _remove_unless_all(menus: list[Element], root: Element) -> None:
    """On a page that has nothing else, such as a table of contents, the menu is the content."""
    found = set(menus)
    outermost = [it for it in found if found.isdisjoint(it.ancestors)]
    if outermost and sum(len(words(it)) + 1 for it in outermost) < len(words(root)):
        for menu in outermost:
            menu.decompose()


def _article(body: Element) -> Element:
    """The densest text, widened until it holds the title and nearly all prose."""
    title, least = body.select_one("h1"), prose_length(body) * _ARTICLE_SHARE
    densest = body.main_content()
    for element in [] if densest is None else [densest, *densest.ancestors]:
        if element == body or not isinstance(element, Element):
            break
        if prose_length(element) >= least and title is not None and element in title.ancestors:
            return element
    return body
