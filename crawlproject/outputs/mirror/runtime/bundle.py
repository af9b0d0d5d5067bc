"""Joins the runtime's modules into one classic script, the only kind that `file:` lets a page load."""

import json
import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def bundle(entry: str, settings: Mapping[str, object] | None = None) -> str:
    """The module `entry` after all that it imports. They share one scope, in which `settings` is `COPY`."""
    sources: dict[str, str] = {}

    def add(name: str) -> None:
        for imported in _IMPORT.findall(_source(name)):
            if imported not in sources:
                add(imported)
        sources[name] = _EXPORT.sub("", _IMPORT.sub("", _source(name)))

    add(entry)
    code = "\n".join(sources.values())
    return f'(() => {{\n"use strict";\nconst COPY = {json.dumps(settings)};\n{code}}})();\n'


@cache
def _source(name: str) -> str:
    return (files(__package__) / "js" / f"{name}.js").read_text(encoding="utf-8")
