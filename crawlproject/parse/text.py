"""The words of a page."""

import zlib

import turbohtml
from turbohtml import Document

_MENUS = (
    "nav, footer, aside, menu, body > header, body > div > header, [role=navigation], [role=banner],"
    " [role=contentinfo], [role=menu], [role=menubar], #nav, #navigation, #menu, #header, #footer, #sidebar,"
    " .nav, .navbar, .navigation, .menu, .footer, .site-header, .site-footer, .sidebar, .breadcrumb"
)


def visible_text(tree: Document) -> str:
    """This prunes the tree, so it comes after all that reads the markup."""
    for element in list(tree.iter_elements(("script", "style", "template"))):
        element.extract()
    return tree.text


def main_text(tree: Document) -> str:
    """Without menus and footer. It prunes further, after `visible_text`."""
    for element in tree.select(_MENUS):
        if element.tag not in ("html", "body", "main") and element.select_one("main, h1 + p") is None:
            element.clear()
    return tree.to_text()


def added_passages(_context: object, pages: tuple[str, str]) -> dict[int, int]:
    """The length of each text that a page has only once it is rendered, by its checksum. A job for the pool.

    >>> list(added_passages(None, ("<p>Kept<script>x</script>", "<p>Kept<nav> Menu </nav>")).values())
    [4]
    """
    sent, shown = map(_passages, pages)
    return {zlib.crc32(it.encode("utf-8", "replace")): len(it) for it in shown - sent}


def _passages(html: str) -> set[str]:
    tree = turbohtml.parse(html, positions=False)
    visible_text(tree)
    return set(tree.stripped_strings)
