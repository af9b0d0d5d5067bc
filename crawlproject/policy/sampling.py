"""Which of a site's pages are worth a browser: a few with each feature, and more while that pays."""

from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field

_SCRIPT_PATIENCE = 3
_MAX_PATIENCE = 8
_FREE_LOOKS = 10


@dataclass(slots=True)
class Sampler:
    """A page's features are its scripts that show signs, and the slots in its markup that scripts may fill.

    A feature is open until so many renderings in a row of pages that have it have found nothing.

    >>> sampler = Sampler()
    >>> for page in range(5):
    ...     if features := sampler.open_among(["app.js"], []):
    ...         print("render", page)
    ...         sampler.record(features, ["app.js"], found=page == 0)
    render 0
    render 1
    render 2
    render 3
    """

    _pages: Counter[Hashable] = field(default_factory=Counter)
    _finds: Counter[Hashable] = field(default_factory=Counter)
    _misses: Counter[Hashable] = field(default_factory=Counter)
    _misses_in_a_row: int = 0

    def count(self, features: Collection[Hashable]) -> None:
        """Call this once for each page."""
        self._pages.update(features)

    def open_among(self, scripts: Collection[Hashable], slots: Collection[Hashable]) -> list[Hashable]:
        """The features for whose sake this page is to be rendered."""
        return [it for it in scripts if self._is_open(it, _SCRIPT_PATIENCE)] + [
            it for it in slots if self._is_open(it, 1)
        ]

    def record(self, features: Collection[Hashable], scripts: Collection[Hashable], *, found: bool) -> None:
        """A template's slots are on every page, so they earn only by finds that no script may claim."""
        earning = [it for it in features if it in scripts] or features
        self._misses_in_a_row = 0 if found else self._misses_in_a_row + 1
        for feature in features:
            self._misses[feature] = 0 if found else self._misses[feature] + 1
        self._finds.update(earning if found else ())

    def _is_open(self, feature: Hashable, patience: int) -> bool:
        # The first page finds what all pages share, so its find earns nothing.
        earned = max(self._finds[feature] - 1, 0)
        if self._misses[feature] >= min(patience + earned, _MAX_PATIENCE):
            return False
        # Where each page has a script of its own, ever more pages must share a feature for it to get a look.
        doubt = self._misses_in_a_row - _FREE_LOOKS
        return doubt < 0 or earned > 0 or self._pages[feature] >= 2 << min(doubt, 40)
