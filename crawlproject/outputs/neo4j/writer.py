"""Brings Neo4j in line with the store. Every transaction is safe to replay."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from neo4j import Transaction

from crawlproject.console import counted
from crawlproject.outputs.neo4j import cypher
from crawlproject.outputs.neo4j.address import Address
from crawlproject.outputs.neo4j.server import BatchTooLargeError, Server
from crawlproject.policy import urls
from crawlproject.policy.kinds import State
from crawlproject.store import outgoing as source
from crawlproject.store.database import Database
from crawlproject.store.outgoing import Outgoing, PageRow

_BATCH = 10_000  # links
_SMALLEST_BATCH = 20
_PAGE_WEIGHT = 2  # as many links


class Totals(NamedTuple):
    pages: int
    links: int

    def told(self, address: Address) -> str:
        amount = f"{counted(self.pages, 'page')} and {counted(self.links, 'link')}"
        return f"Wrote {amount} to Neo4j at {address.uri}"


class GraphWriter:
    """The caller holds `db` at one moment during each call. What was sent once is not sent again."""

    def __init__(self, server: Server, db: Database) -> None:
        self._server, self._db = server, db
        self._start = urls.identity(db.get("start"))
        self._batch = _BATCH
        self._page_marks: dict[str, int] = {}
        self._link_digests: dict[int, int] = {}

    def add(self, ids: list[int]) -> None:
        """Write these newly fetched pages, their links and the links' targets."""
        pages = list(source.outgoing(self._db, ids))
        targets = {url for page in pages for kind in page.targets for url in kind}
        unsent = {url for url in targets if url not in self._page_marks}
        self._write_pages(source.pages_at(self._db, unsent.union(page.url for page in pages)))
        self._write_links(pages, finished=False)

    def write_all(self, *, finished: bool) -> Totals:
        """Only a `finished` crawl knows which pages are no longer part of it."""
        own = source.node_urls(self._db)
        held = self._server.transact(lambda tx: tx.run(cypher.LIST_PAGES, start=self._start).value())
        if own.intersection(self._page_marks).difference(held):
            # Someone has deleted what was written.
            self._page_marks.clear()
            self._link_digests.clear()
        self._write_pages(source.all_pages(self._db))
        self._write_links(source.outgoing(self._db), finished)
        if finished:
            self._run_on([url for url in held if url not in own], *cypher.LEAVE)
        self._run_on(sorted(own), cypher.COUNT_IN_DEGREES)
        return Totals(len(own), source.edge_count(self._db))

    def _write_pages(self, rows: Iterable[PageRow]) -> None:
        def upsert(batch: list[PageRow], tx: Transaction) -> None:
            spellings = [{"url": url, "other": it} for url, *_ in batch if (it := urls.other_spelling(url))]
            if spellings:
                tx.run(cypher.RESPELL, spellings=spellings).consume()
            tx.run(cypher.UPSERT_PAGES, rows=batch, start=self._start).consume()

        def send(batch: list[PageRow]) -> None:
            self._server.transact(partial(upsert, batch))
            self._page_marks.update((row[0], hash(row)) for row in batch)

        self._in_batches((row for row in rows if self._page_marks.get(row[0]) != hash(row)), send)

    def _write_links(self, pages: Iterable[Outgoing], finished: bool) -> None:
        def send(batch: list[Outgoing]) -> None:
            exact = None
            while exact is None:
                exact = self._server.transact(partial(self._align_links, batch, finished))
            for page in batch:
                self._link_digests.pop(page.id, None)
            self._link_digests.update((page.id, page.mark) for page in exact)

        changed = (page for page in pages if self._link_digests.get(page.id) != page.mark)
        self._in_batches(changed, send, lambda page: _PAGE_WEIGHT + len(page.targets[0]))

    def _align_links(self, batch: list[Outgoing], finished: bool, tx: Transaction) -> list[Outgoing] | None:
        """Gives the pages whose links now equal the store's, or None if there are more to create.

        Comparing here lets new links be created without the search that MERGE makes for each.
        """
        listed = tx.run(cypher.LOCK_AND_LIST_LINKS, urls=[page.url for page in batch], start=self._start)
        held = {url: (shared, targets) for url, shared, *targets in listed}
        room, differing = self._batch, set()
        for kind, (create, delete) in enumerate(zip(cypher.CREATE, cypher.DELETE, strict=True)):
            new, vanished = [], []
            for page in batch:
                shared, present = held.get(page.url, (False, [[], []]))
                missing, extra = _compare(page.targets[kind], present[kind])
                gone = [url for url in extra if self._has_vanished(page, url, finished and not shared)]
                if len(gone) < len(extra):
                    differing.add(page.id)
                if gone:
                    vanished.append((page.url, " ".join(gone)))
                if missing and room > 0:
                    new.append((page.url, " ".join(missing[:room])))
                room -= len(missing)
            for query, rows in ((delete, vanished), (create, new)):
                if rows:
                    tx.run(query, rows=rows).consume()
        return [page for page in batch if page.id not in differing] if room >= 0 else None

    def _has_vanished(self, page: Outgoing, target: str, last_word: bool) -> bool:
        """Of a link that the store's graph lacks. Without the `last_word`, only the page's answer tells."""
        if not page.known:
            return last_word and page.state != State.FAILED
        return last_word or not source.still_links_to(self._db, page, target)

    def _run_on(self, addresses: Iterable[str], *queries: str) -> None:
        def run(batch: list[str], tx: Transaction) -> None:
            for query in queries:
                tx.run(query, urls=batch, start=self._start).consume()

        self._in_batches(addresses, lambda batch: self._server.transact(partial(run, batch)))

    def _in_batches[Item](
        self,
        items: Iterable[Item],
        send: Callable[[list[Item]], None],
        weight: Callable[[Item], int] = lambda _: _PAGE_WEIGHT,
    ) -> None:
        for batch in self._batches(items, weight):
            try:
                send(batch)
            except BatchTooLargeError:
                self._batch //= 2
                if self._batch < _SMALLEST_BATCH:
                    raise
                self._in_batches(batch, send, weight)

    def _batches[Item](self, items: Iterable[Item], weight: Callable[[Item], int]) -> Iterator[list[Item]]:
        batch: list[Item] = []
        total = 0
        for item in items:
            if batch and total + weight(item) > self._batch:
                yield batch
                batch, total = [], 0
            batch.append(item)
            total += weight(item)
        if batch:
            yield batch


def _compare(wanted: list[str], present: list[str]) -> tuple[list[str], list[str]]:
    """What is missing, and what is extra."""
    if not present:
        return wanted, []
    return list(set(wanted).difference(present)), list(set(present).difference(wanted))
