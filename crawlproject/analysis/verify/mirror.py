"""Compares a mirror folder with its database."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from crawlproject.analysis.broken import Broken
from crawlproject.analysis.documents import SAVED_FILE, SavedFile
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.verify.anchors import Anchors
from crawlproject.analysis.verify.links import follow_links
from crawlproject.analysis.verify.workers import in_batches
from crawlproject.files import sha256_of
from crawlproject.outputs.mirror.journal import scratch_of
from crawlproject.outputs.mirror.naming import LANDING_ID
from crawlproject.outputs.mirror.tree import damaged_files
from crawlproject.store.database import Database

_DOCUMENTS = f"files LEFT JOIN urls USING (id) WHERE link_digest NOT NULL OR id = {LANDING_ID}"


class Damage(NamedTuple):
    path: str
    is_there: bool
    is_fetchable: bool  # the site still offers it


@dataclass
class Checkup:
    files: int
    size: float
    damage: list[Damage] = field(default_factory=list)
    dangling: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # target: its sources
    web_urls: set[str] = field(default_factory=set)
    files_using_web: set[str] = field(default_factory=set)
    unreadable: list[tuple[str, str]] = field(default_factory=list)
    missing_anchors: list[Broken] = field(default_factory=list)


def check_mirror(crawl: StoredCrawl, *, with_anchors: bool) -> Checkup:
    """This lets go of the crawl's snapshot, so it comes last."""
    db, root = crawl.db, crawl.mirror()
    checkup = Checkup(
        *db.execute("SELECT count(nullif(id, 0)), total(size * (id != 0)) FROM files").fetchone()
    )
    documents = list(map(SavedFile._make, db.execute(f"SELECT {SAVED_FILE} FROM {_DOCUMENTS} ORDER BY path")))
    size = db.value(f"SELECT total(files.size) FROM {_DOCUMENTS}")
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
                checkup.web_urls.add(url)
            checkup.unreadable += [it for it in findings.unreadable if it[0] not in suspects]
            anchors.add(findings)
    if with_anchors:
        current = db.execute("SELECT path, url FROM files JOIN urls USING (id) WHERE live")
        checkup.missing_anchors = list(anchors.missing({k: v for k, v in current if k not in suspects}))
    crawl.let_go()
    checkup.damage = _confirmed(db, root, sorted(suspects.values()), crawl.finished)
    return checkup


def _confirmed(db: Database, root: Path, suspects: list[int], finished: bool) -> list[Damage]:
    """A running crawl may have replaced a file since the snapshot, and a killed one may still owe it."""
    owed = {
        path
        for staged, path in db.execute("SELECT staged, path FROM moves WHERE staged NOT NULL")
        if os.path.exists(f"{scratch_of(root)}/{staged}")
    }
    damage = []
    for url_id in suspects:
        for path, sha256, state in db.execute(
            "SELECT path, sha256, state FROM files LEFT JOIN urls USING (id) WHERE id = ?", (url_id,)
        ):
            if path not in owed and (found := sha256_of(root / path)) != sha256:
                damage.append(Damage(path, found is not None, state in (None, "done") or not finished))
    return sorted(damage)
