"""Links to a `#fragment` that the page does not have."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from crawlproject.policy.anchors import is_found

# By target and then by fragment: the pages that link there, each with its link's text.
type Fragments = Mapping[str, Mapping[str, Mapping[str, str]]]


class Anchors:
    """Takes pages in any order, and keeps only the links that are wrong or not yet judged."""

    def __init__(self) -> None:
        self._anchors: dict[str, set[str]] = {}
        self._open: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)

    def add(self, anchors: Mapping[str, set[str]], fragments: Fragments) -> None:
        self._anchors |= anchors
        for target, wanted in fragments.items():
            known, waiting = self._anchors.get(target), self._open[target]
            for fragment, sources in wanted.items():
                if known is None or not is_found(fragment, known):
                    waiting.setdefault(fragment, {}).update(sources)
        for page, own in anchors.items():
            if page in self._open:
                self._open[page] = {k: v for k, v in self._open[page].items() if not is_found(k, own)}

    def missing(self, url_of: Mapping[str, str]) -> Iterator[tuple[str, dict[str, str]]]:
        """Among the pages that `url_of` names: each such URL, with its links' texts by their pages' URLs."""
        for target in sorted(self._open.keys() & self._anchors.keys() & url_of.keys()):
            for fragment, sources in sorted(self._open[target].items()):
                if texts := {url_of[it]: text for it, text in sources.items() if it in url_of}:
                    yield f"{url_of[target]}#{fragment}", texts
