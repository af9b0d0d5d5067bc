"""Follows a running crawl from a thread of its own, so that Neo4j never holds the crawl up."""

import threading
from collections import deque
from concurrent.futures import Future
from contextlib import closing
from pathlib import Path

from crawlproject.errors import UserError
from crawlproject.outputs.neo4j.server import Server
from crawlproject.outputs.neo4j.writer import GraphWriter, Totals
from crawlproject.store.database import Database

_GATHER_SECONDS = 0.5
_PAGES_AT_ONCE = 500
_SECONDS_AFTER_FAILURE = 15


class BackgroundWriter:
    """Make it once the crawl has committed its start. It closes `server` when it ends."""

    def __init__(self, server: Server, database: Path) -> None:
        self._server, self._database = server, database
        self._waiting: deque[int] = deque()
        self._ending = threading.Event()
        self._complete = False
        self._totals: Future[Totals] = Future()
        # A daemon, so that a server that hangs cannot keep an interrupted crawl from ending.
        threading.Thread(target=self._run, name="neo4j", daemon=True).start()

    def add(self, ids: list[int]) -> None:
        """These pages are committed."""
        self._waiting.extend(ids)

    def finish(self) -> Future[Totals]:
        """The store is final. The future ends once Neo4j equals it."""
        self._complete = True
        self._ending.set()
        return self._totals

    def abandon(self) -> None:
        self._ending.set()

    def _run(self) -> None:
        try:
            with closing(self._server), closing(Database(self._database)) as db:
                writer = self._follow(db)
                if not self._complete:
                    return
                self._server.prepare()
                with db.one_moment():
                    totals = writer.write_all(finished=True)
            self._totals.set_result(totals)
        except Exception as error:
            self._totals.set_exception(error)

    def _follow(self, db: Database) -> GraphWriter:
        writer, pause, failed = GraphWriter(self._server, db), _GATHER_SECONDS, False
        while not self._ending.wait(pause):
            try:
                if failed:
                    self._server.prepare()
                while self._waiting and not self._ending.is_set():
                    count = min(len(self._waiting), _PAGES_AT_ONCE)
                    with db.one_moment():
                        writer.add([self._waiting.popleft() for _ in range(count)])
                pause, failed = _GATHER_SECONDS, False
            except UserError:
                # The last pass makes up for this. It trusts no earlier write: the server may come back empty.
                writer, pause, failed = GraphWriter(self._server, db), _SECONDS_AFTER_FAILURE, True
        return writer
