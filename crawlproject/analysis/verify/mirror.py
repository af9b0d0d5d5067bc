"""Compares a mirror folder with its database."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawlproject.analysis.anchors import Anchors
from crawlproject.analysis.documents import SavedFile
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.verify.links import follow_links
from crawlproject.files import on_disk, sha256_of
from crawlproject.outputs.mirror.journal import scratch_of
from crawlproject.outputs.mirror.tree import damaged_files
from crawlproject.parse.batches import in_batches
from crawlproject.store import files
from crawlproject.store.database import Database
from crawlproject.store.queries import saved


class Damage(NamedTuple):
    path: str
    is_there: bool
    is_fetchable: bool  # the site still offers it


class WebLoad(NamedTuple):
    first_file: str
    files: int


@dataclass
class Checkup:
    files: int
    size: float
    finished: bool
    damage: list[Damage] = field(default_factory=list)
    dangling: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # target: its sources
    web_urls: dict[str, WebLoad] = field(default_factory=dict)
    files_using_web: set[str] = field(default_factory=set)
    unreadable: list[tuple[str, str]] = field(default_factory=list)
    missing_anchors: list[tuple[str, dict[str, str]]] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return not (self.damage or self.unreadable or (self.dangling and self.finished))


def check_mirror(crawl: StoredCrawl, *, with_anchors: bool) -> Checkup:
    """This lets go of the crawl's snapshot, so it comes last."""
    db, root = crawl.db, crawl.mirror()
    checkup = Checkup(*files.totals(db), crawl.finished)
    documents = list(map(SavedFile._make, saved.documents(db)))
    size = saved.size_of_documents(db)
    anchors = Anchors()
    with in_batches(partial(follow_links, str(root), with_anchors), documents, size) as results:
        suspects = {path: url_id for url_id, path, _ in damaged_files(db, root)}
        # What a damaged file says, or a link to it, would only repeat that it is damaged.
        for findings in results:
            for source, target in findings.dangling:
                if source not in suspects and target not in suspects:
                    checkup.dangling[target].append(source)
            for source, url in findings.loads:
                checkup.files_using_web.add(source)
                first, count = checkup.web_urls.get(url, (source, 0))
                checkup.web_urls[url] = WebLoad(first, count + 1)
            checkup.unreadable += [it for it in findings.unreadable if it[0] not in suspects]
            anchors.add(findings.anchors, findings.fragments)
    if with_anchors:
        current = saved.current_urls(db).items()
        checkup.missing_anchors = list(anchors.missing({k: v for k, v in current if k not in suspects}))
    crawl.let_go()
    checkup.damage = _confirmed(db, root, sorted(suspects.values()), crawl.finished)
    return checkup


def _confirmed(db: Database, root: Path, suspects: list[int], finished: bool) -> list[Damage]:
    """A running crawl may have replaced a file since the snapshot, and a killed one may still owe it."""
    owed = {
        path
        for staged, path, _ in files.pending_moves(db)
        if staged and os.path.exists(f"{scratch_of(root)}/{staged}")
    }
    damage = []
    for path, sha256, state in filter(None, (saved.expected(db, it) for it in suspects)):
        if path not in owed and (found := sha256_of(on_disk(root, path))) != sha256:
            damage.append(Damage(path, found is not None, state in (None, "done") or not finished))
    return sorted(damage)
