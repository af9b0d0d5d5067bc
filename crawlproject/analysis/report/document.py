"""Puts the figures, the scripts and the drawing library into one HTML file."""

import base64
import hashlib
import html
import json
from collections.abc import Iterator, Mapping
from importlib.resources import files
from string import Template

from plotly.offline import get_plotlyjs  # type: ignore[import-untyped]

from crawlproject.policy.urls import authority_of

# They share one scope, and each may use those before it.
_SCRIPTS = (
    "dom site groups features/place features/kinds features/names features/gestures features/filters"
    " overview findings features/broken features/changes"
    " features/traps table layout picture explorer main"
).split()


def render(home: str, figures: Mapping[str, object]) -> Iterator[str]:
    own = '"use strict";\n{\n' + "\n".join(_part(f"{name}.js") for name in _SCRIPTS) + "}\n"
    # The library comes last, so that all but the picture shows before it is parsed.
    scripts = own, get_plotlyjs()
    yield Template(_part("report.html")).substitute(
        site=html.escape(authority_of(home)), style=_part("report.css"), hashes=" ".join(map(_hash, scripts))
    )
    yield '<script type="application/json" id="figures">'
    # Without a "<", no text from a site can end the element.
    yield json.dumps(figures, separators=(",", ":")).replace("<", "\\u003c")
    yield "</script>\n"
    for script in scripts:
        yield f"<script>{script}</script>\n"


def _part(name: str) -> str:
    return (files(__package__) / "page" / name).read_text(encoding="utf-8")


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
