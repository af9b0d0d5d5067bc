"""The order in which to read a site's pages."""

import heapq
from collections.abc import Iterator, Mapping, Sequence

_INDEX = "index.html"
# More than any link down the folders costs.
_DETOUR = 1_000


def reading_order(
    paths: Sequence[str], links: Sequence[Sequence[int]], following: Mapping[int, int]
) -> list[int]:
    """Pages are numbered by their place in `paths`, where the start comes first.

    Each page is followed by the pages that it introduces, in the order of its links. A run of pages that
    "next" links join (`following`) is read whole, from its beginning.

    >>> paths = ["index.html", "a/1.html", "a/index.html", "b/index.html"]
    >>> reading_order(paths, [[2, 3, 1], [], [1], []], {})
    [0, 2, 1, 3]
    """
    preceding: dict[int, int] = {}
    for page, next_page in following.items():
        if next_page not in (0, page):
            preceding.setdefault(next_page, page)
    following = {page: next_page for next_page, page in preceding.items()}
    order: dict[int, None] = {}
    for page in _outline(paths, links):
        head = page
        while head not in order and preceding.get(head, page) != page:
            head = preceding[head]
        while head not in order:
            order[head] = None
            head = following.get(head, head)
    return list(order)


def _outline(paths: Sequence[str], links: Sequence[Sequence[int]]) -> Iterator[int]:
    """Walks the tree in which a page hangs from the linking page that is nearest above it in the folders."""
    folders = [path[: path.rfind("/") + 1] for path in paths]
    # A folder's index is its entrance, so it lies half a step above the folder's other pages.
    levels = [2 * path.count("/") - (path.rpartition("/")[2] == _INDEX) for path in paths]
    best: dict[int, int] = {}
    placed: set[int] = set()
    children: dict[int, list[tuple[int, int]]] = {}
    for root in range(len(paths)):
        heap = [(0, 0, -1, 0, root)]
        while heap:
            _, _, parent, position, page = heapq.heappop(heap)
            if page in placed:
                continue
            placed.add(page)
            children.setdefault(parent, []).append((position, page))
            folder, level = folders[page], 2 * folders[page].count("/")
            for position, target in enumerate(links[page]):
                if target not in placed:
                    cost = (
                        max(levels[target] - level, 0)
                        if folders[target].startswith(folder)
                        else _DETOUR + levels[target]
                    )
                    if target not in best or cost < best[target]:
                        best[target] = cost
                        heapq.heappush(heap, (cost, len(placed), page, position, target))
    stack = [-1]
    while stack:
        if (page := stack.pop()) >= 0:
            yield page
        stack += [child for _, child in sorted(children.pop(page, []), reverse=True)]
