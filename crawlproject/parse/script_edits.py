"""The edits that let a script run from disk. The runtime (outputs/mirror/runtime) is their other half.

A browser lets nobody replace `location`, `import()` or `import.meta`, so these go through `__copy`. That
function changes only the real `Location`, window or document, which makes scope analysis needless.
"""

import json
import re
from collections.abc import Iterator

lazy from tree_sitter import Node

from crawlproject.parse import module_marks, syntax
from crawlproject.parse.edits import Edit

# Search indexes are megabytes of strings, so a word that cannot be code must not start a parse.
_LOCATION = re.compile(
    r"""location(?<![\w$"'/-]location)(?![\w$"'(-]| (?!in\b|instanceof\b)[a-z])"""
    r"""|location(?<=\[["']location)(?=["']\])"""
)
_IMPORT = re.compile(r"import(?<![\w$.]import)(?=\s*[(.])")
_DECLARATION = re.compile(r"""(?:import(?<![\w$."']import)|export(?<![\w$."']export))(?=[\s{*"'/])""")
_ONLY_DATA = re.compile(
    r"\s*+(?:(?:var|let|const) )?(?![\w$.]*(?:location|import))[\w$.]++\s*+[=(]\s*+(?=[\[{])"
    r'(?:[][{},:\s\d.-]++|"(?:[^"\\\n]++|\\.)*+"|true|false|null)*+[)\s;]*+'
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")
_WORD = re.compile(r"[\w$]")
# An edited script must also run where there is no runtime, as in an SVG file.
_FALLBACK = "globalThis.__copy??=(it,set)=>set?{set href(url){set(url)}}:it;"
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression")
_ACCESSES = ("member_expression", "subscript_expression")
# Under these nodes an identifier is declared or changed, not read. Some also hold a value in the named field.
_BINDINGS = {
    "variable_declarator": "value",
    "assignment_pattern": "right",
    "for_in_statement": "right",
    "arrow_function": "body",
    **dict.fromkeys(
        "formal_parameters array_pattern pair_pattern rest_pattern catch_clause update_expression class"
        " class_declaration function_declaration function_expression generator_function"
        " generator_function_declaration import_specifier import_clause namespace_import export_specifier"
        " namespace_export ERROR".split(),
        "",
    ),
}


def for_file(text: str, url: str) -> list[Edit]:
    """For a script of its own, at `url`."""
    return _edits(text, url)


def for_inline(text: str, offset: int = 0) -> list[Edit]:
    """For a script or handler within a page. `offset` is where `text` stands in its document."""
    return [(start + offset, end + offset, new) for start, end, new in _edits(text, None)]


def _edits(text: str, url: str | None) -> list[Edit]:
    locations = [it.span() for it in _LOCATION.finditer(text)]
    imports = [it.span() for it in _IMPORT.finditer(text)]
    may_be_module = ("import" in text or "export" in text) and _DECLARATION.search(text)
    if not (locations or imports or may_be_module) or _ONLY_DATA.fullmatch(text):
        return []
    # With one byte a character, the tree's offsets hold in the text.
    code = _NON_ASCII.sub(_masked, text)
    root = syntax.root_of((module_marks.simplified(code) if may_be_module else code).encode())
    changes = [edit for node in _nodes_at(root, locations) for edit in _location(node, text)]
    if changes and url:
        at = next(it for it in root.named_children if not _is_prologue(it)).start_byte
        # The space sorts it before any other edit at this place.
        changes.append((at, at, " " + _FALLBACK))
    module = f"__copy.module({json.dumps(url) if url else ''})"
    for node in _nodes_at(root, imports):
        around = node.parent
        if node.type == "import" and around and around.type == "meta_property":
            changes.append((around.start_byte, around.end_byte, module))
        elif node.type == "import" and around and around.type in ("import", "call_expression"):
            changes.append((node.start_byte, node.end_byte, module + ".import"))
    return changes + (module_marks.marks(root, text) if may_be_module else [])


def _masked(run: re.Match[str]) -> str:
    if len(run[0]) > 1 and run[0].isalpha():
        return "_" * len(run[0])
    return "".join(" " if it.isspace() or it == "\ufeff" else "_" for it in run[0])


def _nodes_at(root: Node, spans: list[tuple[int, int]]) -> Iterator[Node]:
    for span in spans:
        node = root.descendant_for_byte_range(*span)
        if node and node.byte_range == span:
            yield node


def _is_prologue(node: Node) -> bool:
    """A statement before `"use strict"` would turn it off."""
    if node.type == "expression_statement":
        return node.named_children[0].type == "string"
    return node.type in ("comment", "html_comment", "hash_bang_line")


def _location(node: Node, text: str) -> list[Edit]:
    parent = node.parent
    assert parent
    match node.type:
        case "identifier":
            return _variable(node, parent, text)
        case "shorthand_property_identifier":
            return [(node.end_byte, node.end_byte, ":__copy(location)")]
        case "property_identifier" if parent.type == "member_expression":
            return _access(parent, text)
        case "string_fragment" if parent.parent and parent.parent.child_by_field_name("index") == parent:
            return _access(parent.parent, text)
        case "shorthand_property_identifier_pattern" | "property_identifier":
            return _destructuring(parent, text)
    return []


def _variable(node: Node, parent: Node, text: str) -> list[Edit]:
    if parent.type in _ASSIGNMENTS and parent.child_by_field_name("left") == node:
        return [(*node.byte_range, "__copy(location,function(it){location=it}).href")]
    if parent.type in _BINDINGS and parent.child_by_field_name(_BINDINGS[parent.type]) != node:
        return []
    return _wrapped(node, text)


def _access(access: Node, text: str) -> list[Edit]:
    owner = access.child_by_field_name("object")
    if owner is None or owner.type == "super":
        return []
    changes = _wrapped(owner, text)
    # The call ends an optional chain, so the chain must begin again after it.
    if _is_optional_chain(owner) and not access.child_by_field_name("optional_chain"):
        mark = next(it for it in access.children if it.type in (".", "["))
        changes.append((mark.start_byte, mark.start_byte, "?" if mark.type == "." else "?."))
    return changes


def _is_optional_chain(node: Node | None) -> bool:
    while node and node.type in (*_ACCESSES, "call_expression"):
        if any(it.type == "optional_chain" for it in node.children):
            return True
        node = node.children[0]
    return False


def _destructuring(node: Node, text: str) -> list[Edit]:
    """`{location} = window`, where `node` holds the name."""
    pattern = node.parent if node.type in ("pair_pattern", "object_assignment_pattern") else node
    if not (pattern and pattern.type == "object_pattern" and pattern.parent):
        return []
    source = pattern.parent.child_by_field_name("value") or pattern.parent.child_by_field_name("right")
    return _wrapped(source, text) if source and source != pattern else []


def _wrapped(node: Node, text: str) -> list[Edit]:
    start, end = node.byte_range
    outer = node
    while outer.parent and outer.parent.type in _ACCESSES and outer.parent.start_byte == start:
        outer = outer.parent
    # `new __copy(a).B` would construct `__copy`.
    if outer.parent and outer.parent.child_by_field_name("constructor") == outer:
        return [(start, start, "(__copy("), (end, end, "))")]
    # Minified code may have no space after a keyword, as in `return(a).location`.
    space = " " if start and _WORD.match(text, start - 1) else ""
    return [(start, start, space + "__copy("), (end, end, ")")]
