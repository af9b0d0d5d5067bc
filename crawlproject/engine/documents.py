"""Takes the documents that pages link to on a host, once that host has served one of the site's assets."""

import time
from dataclasses import replace

from crawlproject.engine.attempt import Attempt
from crawlproject.fetch.exchange import Exchange
from crawlproject.policy.kinds import Role, State
from crawlproject.policy.media import is_document_url
from crawlproject.store import documents
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

# Each look reads the whole table of URLs, so this bounds the share of time that they take.
_REST_FACTOR = 50


class AssetHosts:
    def __init__(self, db: Database, frontier: Frontier) -> None:
        self._db, self._frontier = db, frontier
        self._new = set(filter(self._is_new, documents.asset_origins(db)))
        self._rest_until = 0.0

    async def review(self, attempt: Attempt, _exchange: Exchange) -> None:
        lease = attempt.lease
        if lease.roles & Role.ASSET and attempt.state == State.DONE and self._is_new(lease.origin):
            self._new.add(lease.origin)
            if time.monotonic() >= self._rest_until:
                self.admit_documents()

    def admit_documents(self) -> None:
        """Call this before the crawl ends, too."""
        if not self._new:
            return
        began, admission = time.monotonic(), self._frontier.admission
        self._frontier.admission = replace(admission, asset_origins=admission.asset_origins | self._new)
        for url_id, url, origin in documents.left_outside(self._db):
            if origin in self._new and is_document_url(url):
                self._frontier.judge_again(url_id)
        self._new = set()
        self._rest_until = began + (time.monotonic() - began) * _REST_FACTOR

    def _is_new(self, origin: str) -> bool:
        admission, root = self._frontier.admission, origin + "/"
        is_elsewhere = admission.scope.covers_asset(root) and not admission.scope.covers_document(root)
        return admission.mirror and is_elsewhere and origin not in admission.asset_origins
