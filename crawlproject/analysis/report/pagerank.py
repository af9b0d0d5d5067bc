"""PageRank by power iteration."""

from collections.abc import Sequence
from operator import sub

_DAMPING = 0.85
_TOLERANCE = 1e-6  # of the sum of all changes in a round
_MOST_ROUNDS = 100


def pagerank(links: Sequence[Sequence[int]]) -> list[float]:
    """`links[i]` holds the pages that page i links to. A page without links shares its rank with all."""
    count = len(links)
    if not count:
        return []
    sources: list[list[int]] = [[] for _ in links]
    for source, targets in enumerate(links):
        for target in targets:
            sources[target].append(source)
    dead_ends = [page for page, targets in enumerate(links) if not targets]
    ranks = [1 / count] * count
    for _ in range(_MOST_ROUNDS):
        shares = [rank / (len(targets) or 1) for rank, targets in zip(ranks, links, strict=True)]
        floor = (1 - _DAMPING + _DAMPING * sum(ranks[page] for page in dead_ends)) / count
        before, ranks = ranks, [floor + _DAMPING * sum(map(shares.__getitem__, it)) for it in sources]
        if sum(map(abs, map(sub, ranks, before, strict=True))) < _TOLERANCE:
            break
    return ranks
