"""One run of a crawl, from opening its store to its last commit."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from scrapy import Request
from scrapy.crawler import Crawler

from crawlproject.console import Console
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Classifier
from crawlproject.engine.dispatcher import Dispatcher
from crawlproject.engine.options import Options
from crawlproject.engine.outages import OutageMonitor
from crawlproject.engine.recorder import Recorder
from crawlproject.engine.requests import Asker
from crawlproject.engine.workspace import Workspace
from crawlproject.errors import UserError
from crawlproject.outputs.mirror.targets import Targets
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse.jobs import Context
from crawlproject.parse.pool import Pool
from crawlproject.policy import urls
from crawlproject.policy.admission import Admission
from crawlproject.policy.config import Config
from crawlproject.policy.kinds import State
from crawlproject.policy.signatures import fingerprint
from crawlproject.store import guesses, runs
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Queue

logger = logging.getLogger(__name__)

crawl_opened = object()  # a signal, sent with `crawl`
# The engine asks its scheduler again whenever it is given a request. This one is only for that.
WAKE = Request("data:,", dont_filter=True)
_COMMIT_SECONDS = 0.1


class Crawl:
    def __init__(
        self, crawler: Crawler, options: Options, config: Config, console: Console, rules: str
    ) -> None:
        """`rules` describes the spider's own rules, if it has any."""
        self.crawler, self.options, self.console = crawler, options, console
        self.began = time.monotonic()
        self.problems: list[str] = []
        self.closing_notes: list[str] = []
        self.after_commit: list[Callable[[], None]] = []
        self.complete = False  # the frontier is empty, and the results may be finished
        self.uncommitted = 0
        self._stopped = self._broken = self._announced = False
        self._commit_timer: asyncio.TimerHandle | None = None
        self._workspace = Workspace(options)
        self.db = self._workspace.db
        try:
            self._open(config, rules)
        except BaseException:
            self._workspace.close(keep=False)
            raise

    def _open(self, config: Config, rules: str) -> None:
        options, db = self.options, self.db
        self.tree = Tree(db, options.output) if options.output else None
        if self.tree:
            self.tree.journal.recover()
        admission = Admission(
            config.scope,
            options.depth_limit,
            fetch_last_level=config.mirror or not options.preset.lists_only,
            mirror=config.mirror,
            check_external=options.check_external,
            detect_traps=options.detect_traps,
            logged_in=bool(options.cookies or options.login),
        )
        obeys = self.crawler.settings.getbool("ROBOTSTXT_OBEY")
        reading = repr((config.query, config.priorities, config.mirror, config.detect_traps, rules))
        fetching = repr(
            (admission, options.sitemap, obeys, self.crawler.settings.getbool("ALLOW_PRIVATE_ADDRESSES"))
        )
        self.run = runs.begin(db, fingerprint(fetching).hex(), fingerprint(reading).hex(), options.max_pages)
        # Until the start has answered nothing is committed, so a failed start leaves the store as it was.
        self.start_answered = self.run is runs.Run.RESUMED
        home = db.get("home") if self.start_answered else options.start
        db.set(spider=options.spider, start=options.start, options=options.stored())
        self.frontier = Frontier(db, admission)
        self.queue = Queue(db, self.frontier, options.order, options.max_queue)
        self.pool = Pool(Context(config, scratch=self.tree.journal.scratch if self.tree else None))
        self.move_home(home)
        self.note_page_encoding(db.get("page_encoding") or config.page_encoding)
        for url_id in self.tree.find_damage() if self.tree else ():
            if self.frontier.entry(url_id).state == State.DONE:
                self.frontier.requeue(url_id)
        self.targets = Targets(db, self.frontier, self.tree, self.pool) if self.tree else None
        self.asker = Asker(self.crawler)
        self.dispatcher = Dispatcher(self)
        self.outages = OutageMonitor(self)
        self.classifier = Classifier(self)
        self.recorder = Recorder(self)
        if not self.start_answered:
            self.recorder.offer_start()

    @property
    def config(self) -> Config:
        return self.pool.context.config

    @property
    def stopping(self) -> bool:
        return self._stopped or not self.crawler.engine.running

    def move_home(self, home: str) -> None:
        """The scope follows the start's redirects."""
        scope = replace(self.config.scope, home=home)
        self.frontier.admission = replace(self.frontier.admission, scope=scope)
        self.pool.context = replace(self.pool.context, config=replace(self.config, scope=scope))
        self.db.set(home=home)

    def note_page_encoding(self, encoding: str) -> None:
        self.pool.context = replace(self.pool.context, config=replace(self.config, page_encoding=encoding))
        self.db.set(page_encoding=encoding)

    def settle(self, attempt: Attempt) -> None:
        """The visit is over, and its item has been through the pipelines."""
        if self.dispatcher.open.get(attempt.lease.id) is not attempt or self._broken:
            return
        with self.guarded():
            self.dispatcher.close_attempt(attempt)
            self.recorder.record(attempt)
            self.uncommitted += 1
            if self._commit_timer is None:
                self._commit_timer = asyncio.get_running_loop().call_later(_COMMIT_SECONDS, self.commit)

    def commit(self) -> None:
        if self._commit_timer:
            self._commit_timer.cancel()
        self._commit_timer, self.uncommitted = None, 0
        if self._broken or not self.start_answered:
            return
        with self.guarded():
            self.db.commit()
            if not self._announced:
                self._announce()
            if self.tree:
                self.tree.journal.carry_out()
            self.console.flush()
            for listener in self.after_commit:
                listener()

    def find_more(self) -> bool:
        """The engine has nothing to do. Returns False if the crawl is complete."""
        lost = list(self.dispatcher.open.values())
        for attempt in lost:
            if attempt.state is None:
                attempt.end(State.FAILED, "a middleware dropped its request")
            self.settle(attempt)
        if lost or self.stopping:
            return True
        queued = self.frontier.counts[State.QUEUED]
        if self.tree:
            guesses.guess_again(self.db, self.frontier)
        if self.frontier.counts[State.QUEUED] > queued:
            return True
        runs.close_frontier(self.db)
        self.complete = True
        self.commit()
        return False

    def wake(self) -> None:
        if not self.stopping:
            self.crawler.engine.crawl(WAKE)

    def stop(self, problem: str) -> None:
        """End the crawl unfinished, so that the same command resumes it."""
        if self._stopped:
            return
        self._stopped, self.complete = True, False
        self.problems.append(problem)
        if self.crawler.engine.running:
            closing = self.crawler.engine.close_spider_async(reason="failed", mode="fast", error=True)
            self._closing = asyncio.create_task(closing)

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """After any error in here the open transaction cannot be trusted, so it is never committed."""
        try:
            yield
        except Exception as error:
            self._broken = True
            self.stop(describe(error, self.options))

    async def close(self) -> None:
        self.dispatcher.close()
        await self.pool.close()
        with self.guarded():
            for wall in self.outages.walls:
                self.recorder.retract(wall)
            if self.complete:
                runs.finish(self.db)
        self.commit()
        if self.tree and not self._broken:
            self.commit()
            self.tree.journal.clear_scratch()

    def release(self) -> None:
        self._workspace.close(keep=self._announced)

    def _announce(self) -> None:
        self._announced = True
        self._workspace.announce()
        start, home = self.options.start, self.config.scope.home
        if urls.origin_of(start) != urls.origin_of(home):
            self.console.say(f"The start redirects to {home}, so the scope follows it.")


def describe(error: Exception, options: Options) -> str:
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        place = error.filename2 or error.filename or options.output or options.db
        return f"cannot write to {place}: {error.strerror}"
    if isinstance(error, sqlite3.OperationalError) or type(error) is sqlite3.DatabaseError:
        return f"cannot write to {options.db}: {error}"
    logger.error("The crawl met an error of its own", exc_info=error)
    return f"internal error: {type(error).__name__}: {error}"
