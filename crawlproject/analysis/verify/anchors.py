"""Links to a `#fragment` that the page does not have."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from urllib.parse import unquote

from crawlproject.analysis.broken import ANCHOR, Fault, Mention
from crawlproject.analysis.verify.links import Findings
from crawlproject.parse.linker import tidy

_SCRIPT_ROUTES = ("/", "!")
_TEXT_DIRECTIVE = ":~:"


def is_found(fragment: str, anchors: set[str]) -> bool:
    """HTML Standard, "select the indicated part". A route like `#/inbox` is a script's business."""
    if fragment in anchors:
        return True
    fragment = fragment.rstrip().partition(_TEXT_DIRECTIVE)[0]
    name = unquote(fragment)
    return fragment in anchors or name in anchors or name.lower() in ("", "top") or name[0] in _SCRIPT_ROUTES


class Anchors:
    """Takes findings in any order, and keeps only the links that are wrong or not yet judged."""

    def __init__(self) -> None:
        self._anchors: dict[str, set[str]] = {}
        self._open: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)

    def add(self, findings: Findings) -> None:
        self._anchors |= findings.anchors
        for target, wanted in findings.fragments.items():
            known, waiting = self._anchors.get(target), self._open[target]
            for fragment, sources in wanted.items():
                if known is None or not is_found(fragment, known):
                    waiting.setdefault(fragment, {}).update(sources)
        for page, anchors in findings.anchors.items():
            if page in self._open:
                self._open[page] = {k: v for k, v in self._open[page].items() if not is_found(k, anchors)}

    def missing(self, url_of: Mapping[str, str]) -> Iterator[Fault]:
        """Among the files that `url_of` names."""
        for target in sorted(self._open.keys() & self._anchors.keys() & url_of.keys()):
            for fragment, sources in sorted(self._open[target].items()):
                mentions = [
                    Mention(url_of[it], tidy(text), kind=ANCHOR)
                    for it, text in sources.items()
                    if it in url_of
                ]
                if mentions:
                    yield Fault(
                        f"{url_of[target]}#{fragment}", "no such anchor", sorted(mentions), status=200
                    )
