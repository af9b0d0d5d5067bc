"""Turns a browser's rendering of a page into what the parser and the mirror take."""

import html
import re
from collections.abc import Mapping

import turbohtml

HTML_IN_UTF8 = "text/html; charset=utf-8"
_SCRIPTED = re.compile(rb"<script|\son[a-z]+\s*=|javascript:", re.IGNORECASE)
_FOR_SCRIPTS = (
    "script:not([type='application/ld+json' i]),"
    " link[rel~=modulepreload i], link[as=script i], link[as=fetch i]"
)


def as_seen(rendered: str) -> str:
    """What a reader sees: shadow trees stand in the page, and what only shows without scripts is gone."""
    tree = turbohtml.parse(rendered, positions=False, allow_declarative_shadow_roots=False)
    text: str = tree.remove("noscript, meta[charset], meta[http-equiv=content-type i]").serialize()
    return text.replace("<template shadowrootmode=", "<span data-shadow-root=").replace(
        "</template>", "</template></span>"
    )


def without_scripts(page: str, *, is_rendered: bool) -> bytes:
    """A page in UTF-8 that runs nothing. One that was not rendered shows its <noscript> content."""
    tree = turbohtml.parse(page, positions=False, allow_declarative_shadow_roots=False)
    tree.remove(f"{_FOR_SCRIPTS}, meta[charset], meta[http-equiv=content-type i]")
    for element in tree.select("noscript"):
        element.decompose() if is_rendered else element.unwrap()
    for element in tree.iter_elements():
        for name, value in list(element.attrs.items()):
            if name.startswith("on") or str(value).lstrip()[:11].lower() == "javascript:":
                del element.attrs[name]
            elif name == "srcdoc":
                element.attrs[name] = without_scripts(str(value), is_rendered=False).decode()
    return tree.serialize().encode("utf-8", "replace")


def may_run_scripts(body: bytes) -> bool:
    return _SCRIPTED.search(body) is not None


def link_list(links: Mapping[str, str]) -> str:
    return "".join(f'<a href="{html.escape(url)}">{html.escape(text)}</a>' for url, text in links.items())
