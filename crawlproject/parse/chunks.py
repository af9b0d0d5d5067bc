"""File names that a script puts together from tables, as webpack's runtime does for its chunks."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from crawlproject.parse import syntax

# The end of a table that is indexed at once, shortly before a file's ending: `{1: "a"}[id] + ".js"`
_LOOKUP = re.compile(rb"""\}\s*+\)?\s*+\[\s*+[\w$]++\s*+\](?=[^;]{0,80}?\.(?:m?js|css|wasm)["'`?])""")
_PUBLIC_PATH = re.compile(r"""\.p\s*=\s*["']((?:https?:)?/(?:[^"'\s]*/)?)["']""")
_REQUESTED = re.compile(r"""\.e\(\s*(?:/\*.{0,200}?\*/\s*)?"?([\w~-]+)"?\s*\)(?=\.then|[,\]])""")
_FILE = re.compile(r"[^\s?]*\w\.(?:m?js|css|wasm)(?:\?\S*)?")
_JOINING = ("binary_expression", "parenthesized_expression", "template_string", "template_substitution")
_DEEPEST = 40

type Node = Any  # tree-sitter's, whose fields the grammar makes certain where its types do not


class _Table(NamedTuple):
    values: dict[str, str]
    optional: bool = False  # a key that it lacks stands for itself


_KEY = _Table({}, optional=True)


def names(text: str) -> Iterator[str]:
    """
    >>> list(names('u = e => "js/" + ({1: "home"}[e] || e) + "." + {1: "aa", 2: "bb"}[e] + ".js"'))
    ['js/home.aa.js', 'js/2.bb.js']
    """
    source = text.encode("utf-8", "replace")
    lookups = [(it.start(), it.start() + 1) for it in _LOOKUP.finditer(source)]
    if not lookups:
        return
    root = syntax.root_of(source)
    public, requested = _PUBLIC_PATH.search(text), _REQUESTED.findall(text)
    expressions = dict.fromkeys(_expression(root.descendant_for_byte_range(*span)) for span in lookups)
    for expression, variable in filter(None, expressions):
        parts = list(_parts(expression, variable, _DEEPEST))
        tables = [it for it in parts if isinstance(it, _Table)]
        required = [it.values for it in tables if not it.optional]
        keys = [key for table in tables for key in table.values]
        for key in dict.fromkeys(keys if required else keys + requested):
            if all(key in it for it in required) and (name := _joined(parts, key)):
                yield public[1] + name if public and not name.startswith(("/", "http")) else name


def _expression(brace: Node) -> tuple[Node, bytes] | None:
    """The whole concatenation around the table that ends in this brace, and the variable that indexes it."""
    node = brace.parent.parent if brace.type == "}" and brace.parent.type == "object" else None
    if node is not None and node.type == "parenthesized_expression":
        node = node.parent
    if node is None or node.type != "subscript_expression":
        return None
    variable = node.child_by_field_name("index").text
    for _ in range(_DEEPEST):
        if node.parent.type in _JOINING:
            node = node.parent
    return node, variable


def _parts(node: Node, variable: bytes, depth: int) -> Iterator[str | _Table | None]:
    """The pieces of a concatenation. None stands for one that only running the script could tell."""
    children = [it for it in node.named_children if it.type != "comment"]
    operator = node.child_by_field_name("operator")
    if not depth:
        yield None
    elif node.type in ("string", "string_fragment"):
        yield _literal(node)
    elif node.text == variable:
        yield _KEY
    elif node.type == "subscript_expression":
        yield _table(children[0])
    elif operator is not None and operator.type in ("||", "??"):
        (first, *rest) = _parts(children[0], variable, depth - 1)
        falls_back = isinstance(first, _Table) and not rest and children[-1].text == variable
        yield _Table(first.values, optional=True) if falls_back and isinstance(first, _Table) else None
    elif node.type in _JOINING and (operator is None or operator.type == "+"):
        for child in children:
            yield from _parts(child, variable, depth - 1)
    else:
        yield None


def _table(node: Node) -> _Table | None:
    if node.type == "parenthesized_expression":
        node = node.named_children[0]
    if node.type != "object":
        return None
    pairs = (it.named_children for it in node.named_children if it.type == "pair")
    return _Table({_literal(pair[0]): _literal(pair[-1]) for pair in pairs})


def _literal(node: Node) -> str:
    text: str = node.text.decode(errors="replace")
    # Minifiers write 1000 as 1e3.
    if node.type == "number" and (short := re.fullmatch(r"(\d+)e(\d)", text)):
        return short[1] + "0" * int(short[2])
    return text[1:-1] if node.type in ("string", "template_string") else text


def _joined(parts: list[str | _Table | None], key: str) -> str | None:
    """An unknown first part is taken for the public path."""
    known = parts[1:] if parts[0] is None else parts
    if None in known:
        return None
    name = "".join(it.values.get(key, key) if isinstance(it, _Table) else it or "" for it in known)
    return name if _FILE.fullmatch(name) else None
