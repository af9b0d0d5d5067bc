"""Searches and small edits in a parsed page."""

import re
from functools import lru_cache
from typing import cast

from turbohtml import Element, Node, Text

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)


class ClassIndex:
    """Finds elements by a pattern of class names. A selector costs a walk, so only names in use get one."""

    def __init__(self, root: Element) -> None:
        self._root = root
        self._names = frozenset(" ".join(set(attribute_values(root, "class"))).split())

    def select(self, pattern: re.Pattern[str], *selectors: str) -> list[Element]:
        """The elements that have such a class or match one of the selectors, in the page's order."""
        selector = ",".join([*selectors, *_class_selectors(self._names, pattern)])
        return self._root.select(selector) if selector else []


def class_pattern(alternatives: str) -> re.Pattern[str]:
    """Each word is a regular expression for a whole class name."""
    return re.compile("|".join(alternatives.split()), re.IGNORECASE)


@lru_cache(maxsize=4096)
def _class_selectors(names: frozenset[str], pattern: re.Pattern[str]) -> list[str]:
    return [f".{name}" for name in names if pattern.fullmatch(name) and _PLAIN_NAME.fullmatch(name)]


def attribute_values(root: Node, name: str, tag: str = "*") -> list[str]:
    return cast("list[str]", root.xpath(f".//{tag}/@{name}"))


def words(node: Node) -> str:
    """Its text on one line."""
    return " ".join(node.text.split())


def child_elements(element: Element) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element)]


def text_element(tag: str, text: str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.append(Text(text))
    return element


def prose_length(element: Element) -> int:
    """How many characters stand outside links, white space aside."""
    linked = "".join(link.text for link in element.iter_elements("a") if link.attr("href"))
    return len("".join(element.text.split())) - len("".join(linked.split()))
