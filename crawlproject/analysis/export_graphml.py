"""The graph as GraphML. It is written as it is read: an XML library would hold it all in memory."""

import html
import re
from functools import lru_cache
from typing import TextIO

from crawlproject.console import counted
from crawlproject.store import counts
from crawlproject.store.database import Database
from crawlproject.store.queries import pages

# Gephi draws a node by its `size`, so the page's goes by another name.
_NODE_KEYS = {
    "label": "string",
    "url": "string",
    "depth": "int",
    "in_degree": "int",
    "orphan": "boolean",
    "priority": "int",
    "status": "int",
    "title": "string",
    "state": "string",
    "reason": "string",
    "media_type": "string",
    "bytes": "long",
    "file": "string",
    **dict.fromkeys(pages.HEAD_COLUMNS, "string"),
}
_EDGE_KEYS = {"relation": "string", "text": "string"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML 1.0 cannot even escape these


def write_graphml(file: TextIO, db: Database) -> str:
    """Returns what was written, in words."""
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for owner, keys in (("node", _NODE_KEYS), ("edge", _EDGE_KEYS)):
        for name, kind in keys.items():
            file.write(f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    addresses, redirects = set(), []
    for page in pages.page_rows(db):
        values = page._asdict() | {"label": page.title or page.url, "bytes": page.size}
        data = "".join(_data(name, values[name]) for name in _NODE_KEYS)
        file.write(f'<node id="{_escaped(page.url)}">{data}</node>\n')
        addresses.add(page.url)
        if page.redirects_to:
            redirects.append((page.url, page.redirects_to))
    link, redirect = _data("relation", "link"), _data("relation", "redirect")
    for source, target, text in pages.link_rows(db):
        file.write(_edge(source, target, link + _data("text", text)))
    file.writelines(_edge(source, target, redirect) for source, target in redirects if target in addresses)
    file.write("</graph>\n</graphml>\n")
    return f"{counted(counts.nodes(db), 'page')} and {counted(pages.count_links(db), 'link')}"


def _edge(source: str, target: str, data: str) -> str:
    return f'<edge source="{_escaped(source)}" target="{_escaped(target)}">{data}</edge>\n'


def _data(key: str, value: object) -> str:
    if value is None or value == "":
        return ""
    return f'<data key="{key}">{_escaped(value) if isinstance(value, str) else str(value).lower()}</data>'


@lru_cache(maxsize=16_384)
def _escaped(text: str) -> str:
    return html.escape(_NOT_XML.sub("\ufffd", text))
