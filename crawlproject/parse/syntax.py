"""The syntax tree of a script."""

from functools import cache

lazy import tree_sitter_javascript
lazy from tree_sitter import Language, Node, Parser


def root_of(source: bytes) -> Node:
    return _parser().parse(source).root_node


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_javascript.language()))
