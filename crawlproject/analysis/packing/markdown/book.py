"""All pages of a mirror as Markdown, in reading order."""

import posixpath
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import chain

from crawlproject.analysis.documents import SavedFile
from crawlproject.analysis.packing.markdown.content import template_of
from crawlproject.analysis.packing.markdown.convert import Converted, Job, Target, convert
from crawlproject.analysis.packing.markdown.order import reading_order
from crawlproject.analysis.packing.markdown.rendered import rendered_sources
from crawlproject.analysis.packing.markdown.source import Source, body_of, survey
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.errors import UserError
from crawlproject.parse.batches import in_batches
from crawlproject.policy import limits, media, names
from crawlproject.store.queries import packing

_TEMPLATE_SAMPLE = 40
_NOT_IN_SLUG = re.compile(r"[^\w.-]+")


class Book:
    """Reads every page twice: for its links, which give the order and the anchors, and to convert it."""

    def __init__(self, crawl: StoredCrawl, *, one_file: bool) -> None:
        self._root, self._one_file = str(crawl.mirror()), one_file
        files = packing.saved_urls(crawl.db)
        pages = [it for it in files if it.media_type in media.PAGES]
        if not pages:
            raise UserError("the mirror holds no pages")
        self._size = sum(it.size for it in pages)
        self._sources = [
            source
            for it in pages
            for source in rendered_sources(
                crawl, it.id, Source(it.url, SavedFile(it.path, it.content_type, it.media_type, it.encoding))
            )
        ]
        others = [it for it in files if it.media_type not in media.PAGES]
        page_names = _unique_names(
            [it.file.path for it in self._sources], [it.path for it in others], one_file
        )
        # Pages come first, so that a page's number is also its number as a target.
        self._targets = [
            Target(it.url, name, it.file.path) for it, name in zip(self._sources, page_names, strict=True)
        ]
        self._targets += [Target(it.url, "", it.path) for it in others]
        self._numbers = {target.path: number for number, target in enumerate(self._targets)}
        self._links: list[array[int]] = []
        self._fragments: dict[int, set[str]] = defaultdict(set)
        self._following: dict[int, int] = {}
        self._redirects: dict[int, int] = {}

    def pages(self) -> Iterator[tuple[str, Converted]]:
        """Each page's name and Markdown."""
        self._survey()
        count = len(self._sources)
        links = [array("I", (it for it in targets if it < count)) for targets in self._links]
        order = reading_order([it.file.path for it in self._sources], links, self._following)
        order = [it for it in order if it not in self._redirects]
        sample = sorted(order)[:: max(len(order) // _TEMPLATE_SAMPLE, 1)]
        template = template_of(body_of(self._sources[it].parse(self._root)) for it in sample)
        jobs = [self._job(it) for it in order]
        with in_batches(partial(convert, self._root, template, self._one_file), jobs, self._size) as results:
            yield from zip((it.name for it in jobs), chain.from_iterable(results), strict=True)

    def _survey(self) -> None:
        numbers, count = self._numbers, len(self._sources)
        with in_batches(partial(survey, self._root), self._sources, self._size) as results:
            for page, found in enumerate(chain.from_iterable(results)):
                self._links.append(array("I", [numbers[it] for it in found.places if it in numbers]))
                for place, fragment in found.fragments:
                    if numbers.get(place, page) != page:
                        self._fragments[numbers[place]].add(fragment)
                if numbers.get(found.next_page or "", count) < count:
                    self._following[page] = numbers[found.next_page or ""]
                if numbers.get(found.redirect or "", count) < count:
                    self._redirects[page] = numbers[found.redirect or ""]
                    self._links[page].append(self._redirects[page])
        ends = {page: self._end_of(page) for page in self._redirects}
        self._redirects = {page: end for page, end in ends.items() if end not in ends}
        for page, end in self._redirects.items():
            self._fragments[end] |= self._fragments.pop(page, set())

    def _end_of(self, page: int) -> int:
        for _ in range(limits.REDIRECTS):
            page = self._redirects.get(page, page)
        return page

    def _job(self, page: int) -> Job:
        targets, redirects = self._targets, self._redirects
        linked = {targets[it].path: targets[redirects.get(it, it)] for it in self._links[page]}
        return Job(self._sources[page], targets[page].name, linked, self._fragments.pop(page, set()))


def _unique_names(pages: list[str], others: list[str], one_file: bool) -> list[str]:
    """A file name for each page, or an anchor if they share one file."""
    folders = {path[: slash.start()] for path in pages + others for slash in re.finditer("/", path)}
    taken = set() if one_file else set(map(names.folded, folders))
    chosen = []
    for path in pages:
        stem = posixpath.splitext(path)[0]
        wanted = _NOT_IN_SLUG.sub("-", stem.removesuffix("/index")) if one_file else stem + ".md"
        candidates = names.alternatives(wanted, path)
        name = next(it for it in candidates if names.folded(it) not in taken)
        taken.add(names.folded(name))
        chosen.append(name)
    return chosen
