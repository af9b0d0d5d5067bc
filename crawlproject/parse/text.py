"""The words of a page. Both functions prune its tree, so they come after all that reads the markup."""

from turbohtml import Document

_MENUS = (
    "nav, footer, aside, menu, body > header, body > div > header, [role=navigation], [role=banner],"
    " [role=contentinfo], [role=menu], [role=menubar], #nav, #navigation, #menu, #header, #footer, #sidebar,"
    " .nav, .navbar, .navigation, .menu, .footer, .site-header, .site-footer, .sidebar, .breadcrumb"
)


def visible_text(tree: Document) -> str:
    for element in list(tree.iter_elements(("script", "style", "template"))):
        element.extract()
    return tree.text


def main_text(tree: Document) -> str:
    """Without menus and footer. Call this after `visible_text`."""
    for element in tree.select(_MENUS):
        if element.tag not in ("html", "body", "main") and element.select_one("main, h1 + p") is None:
            element.clear()
    return tree.to_text()
