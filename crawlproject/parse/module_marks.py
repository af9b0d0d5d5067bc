"""Comments that tell the runtime what a module imports and exports, so that it needs no parser.

Each declaration stands between `/*__copy{...}*/` and `/*__copy*/`. The runtime cuts that span out and runs
the rest as a function. The file itself stays a valid module. The JSON may hold:

- `from`: the specifier of the module that is loaded;
- `imports`: pairs of a local name and a name in that module, with null for its namespace;
- `exports`: pairs of an exported name and a local name or, with `from`, a name in that module;
- `all`: true for `export *`;
- `text`: what takes the place of the span.
"""

import json
import re
from collections.abc import Iterator

lazy from tree_sitter import Node

from crawlproject.parse.edits import Edit

_DEFAULT = "__default"
_FUNCTION_OR_CLASS = re.compile(
    r"(?:(?:async\s+)?function(?![\w$])\s*\*?|class(?![\w$]))\s*(?P<name>(?!extends\b)[\w$]+)?"
)
_NAMES = re.compile(r"(?:import|export)\s*(?:(?:[\w$]+\s*,\s*)?\{([^{}();=]*)\}|\*\s*as\s+([a-z]+))")
_KEYWORD = re.compile(r"(?<![\w$])(?!as\b)[a-z]{2,}(?![\w$])")
_ATTRIBUTES = re.compile(r"""(from\s*["'][^"'\n]*["'])(\s*with\s*\{[^{}]*\})""")


def simplified(code: str) -> str:
    """The code, at the same length, without what the grammar refuses in a declaration.

    That is a keyword as a name, which minifiers make, and the attributes of a re-export.

    >>> simplified('export{a as in}from"b"with{}')
    'export{a as __}from"b"     ;'
    """

    def without_keywords(names: re.Match[str]) -> str:
        before = names.start(names.lastindex or 0) - names.start()
        return names[0][:before] + _KEYWORD.sub(lambda it: "_" * len(it[0]), names[0][before:])

    code = _NAMES.sub(without_keywords, code)
    return _ATTRIBUTES.sub(lambda it: it[1] + ";".rjust(len(it[2])), code) if "with" in code else code


def marks(root: Node, text: str) -> list[Edit]:
    changes = []
    for statement in root.named_children:
        if statement.type not in ("import_statement", "export_statement"):
            continue
        read = _import if statement.type == "import_statement" else _export
        end, facts = read(statement, text)
        if source := statement.child_by_field_name("source"):
            facts["from"] = _name(source, text)
        written = json.dumps(facts, separators=(",", ":")).replace("*/", "*\\/")
        start = statement.start_byte
        changes.append((start, end, f"/*__copy{written}*/{text[start:end]}/*__copy*/"))
    return changes


def _name(node: Node, text: str) -> str:
    name = text[node.start_byte : node.end_byte]
    return name[1:-1].replace("\\/", "/") if node.type == "string" else name


def _parts(node: Node) -> list[Node]:
    return [it for it in node.children if it.type != "comment"]


def _aliases(clause: Node, text: str) -> list[tuple[str, str | None]]:
    """The new and the old name of each `old as new` in braces."""
    specifiers = (_parts(it) for it in clause.named_children if it.type.endswith("_specifier"))
    return [(_name(parts[-1], text), _name(parts[0], text)) for parts in specifiers]


def _import(statement: Node, text: str) -> tuple[int, dict[str, object]]:
    imports: list[tuple[str, str | None]] = []
    for part in (
        it for clause in statement.children if clause.type == "import_clause" for it in clause.children
    ):
        if part.type == "identifier":
            imports.append((_name(part, text), "default"))
        elif part.type == "namespace_import":
            imports.append((_name(_parts(part)[-1], text), None))
        elif part.type == "named_imports":
            imports += _aliases(part, text)
    return statement.end_byte, {"imports": imports}


def _export(statement: Node, text: str) -> tuple[int, dict[str, object]]:
    parts = {it.type: it for it in statement.children}
    if declaration := statement.child_by_field_name("declaration"):
        names = list(_declared(declaration, text))
        exports = [("default" if "default" in parts else it, it) for it in names]
        return parts.get("default", parts["export"]).end_byte, {"exports": exports}
    if value := statement.child_by_field_name("value"):
        return _default(parts["default"].end_byte, value.start_byte, text)
    if clause := parts.get("export_clause"):
        return statement.end_byte, {"exports": _aliases(clause, text)}
    if namespace := parts.get("namespace_export"):
        return statement.end_byte, {"exports": [(_name(_parts(namespace)[-1], text), None)]}
    return statement.end_byte, {"all": True}


def _default(keyword_end: int, start: int, text: str) -> tuple[int, dict[str, object]]:
    """A function or class at `start` is a declaration, though the grammar takes it for an expression."""
    found = _FUNCTION_OR_CLASS.match(text, start)
    if found is None:
        return keyword_end, {"exports": [("default", _DEFAULT)], "text": f"const {_DEFAULT}="}
    if found["name"]:
        return keyword_end, {"exports": [("default", found["name"])]}
    return found.end(), {"exports": [("default", _DEFAULT)], "text": f"{found[0]} {_DEFAULT} "}


def _declared(node: Node, text: str) -> Iterator[str]:
    """The names that a declaration, or a pattern in one, binds."""
    if node.type in ("identifier", "shorthand_property_identifier_pattern"):
        yield _name(node, text)
        return
    fields = (node.child_by_field_name(it) for it in ("name", "left", "value"))
    bound = next(filter(None, fields), None)
    for child in [bound] if bound else node.named_children:
        yield from _declared(child, text)
