"""One run of a crawl: puts its parts together, and takes it from opening the store to the last commit."""

import asyncio
import time
from collections.abc import Callable
from functools import partial

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from crawlproject.console import Console
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.budget import ByteBudget
from crawlproject.engine.classifier import Classifier, Outcome
from crawlproject.engine.control import Control
from crawlproject.engine.dispatcher import Dispatcher, DispatchRules
from crawlproject.engine.documents import AssetHosts
from crawlproject.engine.guessing import GuessMonitor
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.index_pages import IndexPages
from crawlproject.engine.options import Options
from crawlproject.engine.outages import OutageMonitor
from crawlproject.engine.probes import Prober
from crawlproject.engine.processor import Processor
from crawlproject.engine.recorder import Recorder
from crawlproject.engine.rendering.downloads import Downloads
from crawlproject.engine.rendering.features import ScriptReader
from crawlproject.engine.rendering.renderer import Renderer
from crawlproject.engine.rendering.resources import Resources
from crawlproject.engine.rendering.tabs import Tabs
from crawlproject.engine.requests import Requester
from crawlproject.engine.retries import RetryPolicy
from crawlproject.engine.robots import RobotsLoader, robot_names
from crawlproject.engine.safeguards import Safeguards
from crawlproject.engine.site import Site
from crawlproject.engine.traps import TrapGuard
from crawlproject.engine.witnesses import Witnesses
from crawlproject.engine.workspace import Workspace
from crawlproject.fetch.exchange import Exchange
from crawlproject.fetch.partial import drop_untouched
from crawlproject.outputs.history import History
from crawlproject.outputs.mirror.targets import Targets
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse.jobs import Context
from crawlproject.parse.pool import Pool
from crawlproject.policy import urls
from crawlproject.policy.kinds import Skip, State
from crawlproject.store import guesses, runs
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Lease, Queue
from crawlproject.store.runs import RunKind

_COMMIT_SECONDS = 0.1


class Crawl:
    """Only Scrapy's components see this whole. Each part of the engine is given the parts that it needs."""

    def __init__(
        self, crawler: Crawler, options: Options, console: Console, rules: str, *, dry: bool = False
    ) -> None:
        """`rules` describes the spider's own rules, if it has any. A `dry` run keeps its store in memory."""
        self.console, self.began = console, time.monotonic()
        self.control = Control(None if dry else crawler.engine, options)
        # Listeners. Those of an exchange are called before its spooled files are moved or removed.
        self.on_exchange: list[Callable[[Exchange], None]] = []
        self.on_failure: list[Callable[[Request, Exception], None]] = []
        self.before_finish: list[Callable[[], bool]] = []  # True if it has begun more work
        self.before_commit: list[Callable[[], None]] = []
        self.after_commit: list[Callable[[], None]] = []
        self._finished = self._announced = False
        self._uncommitted = 0
        self._commit_timer: asyncio.TimerHandle | None = None
        self._workspace = Workspace(options, dry=dry)
        self.db = self._workspace.db
        try:
            self.options = options.as_begun(self.db.get("begun_with") or {})
            self._open_store(rules)
            self._assemble(crawler, has_own_rules=bool(rules), dry=dry)
        except BaseException:
            self._workspace.close(keep=False)
            raise

    def _open_store(self, rules: str) -> None:
        options, db = self.options, self.db
        self.tree = Tree(db, options.output) if options.output else None
        self.history = History(db, options.output)
        if self.tree:
            self.tree.journal.recover()
        self.history.tidy()
        self.run = runs.begin(
            db, options.selection(), options.parsing(rules), options.max_pages, options.max_bytes
        )
        db.set(spider=options.spider, start=options.start, options=options.stored())
        self.frontier = Frontier(db, options.admission())
        self.pool = Pool(Context(options.config(), scratch=self.tree.journal.scratch if self.tree else None))
        self.site = Site(
            db, self.frontier, self.pool, resumed=self.run.resumed, has_list=len(options.starts) > 1
        )
        self.targets = Targets(db, self.frontier, self.pool) if self.tree else None
        if self.tree:
            self.tree.preserves = self.is_update
            for url_id in self.tree.find_damage(is_own_folder=self._workspace.owns_output):
                if self.frontier.entry(url_id).state == State.DONE:
                    self.frontier.requeue(url_id)

    def _assemble(self, crawler: Crawler, *, has_own_rules: bool, dry: bool) -> None:
        options, settings, db = self.options, crawler.settings, self.db
        control, site, frontier = self.control, self.site, self.frontier
        retry = RetryPolicy(
            settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0,
            frozenset(map(int, settings.getlist("RETRY_HTTP_CODES"))),
        )
        self.requester = Requester(crawler)
        self.hosts = hosts = Hosts(
            settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            self.requester.max_streams,
            settings.getfloat("DOWNLOAD_DELAY"),
            patience=settings.getfloat("DOWNLOAD_TIMEOUT") * retry.times,
        )
        robots = RobotsLoader(
            self.requester,
            retry,
            settings["ROBOTSTXT_USER_AGENT"] or robot_names(settings["USER_AGENT"] or ""),
            partial(load_object(settings["ROBOTSTXT_PARSER"]).from_crawler, crawler),
        )
        outages = OutageMonitor(
            control, site, hosts, self.requester, frontier, settings.getfloat("OUTAGE_PATIENCE")
        )
        self._queue = Queue(db, frontier, options.order, options.max_queue)
        rules = DispatchRules(
            settings.getint("CONCURRENT_REQUESTS") or 1 << 30,
            options.obey_robots,
            needs_robots=options.obey_robots or options.sitemap,
        )
        self.dispatcher = Dispatcher(rules, control, site, frontier, self._queue, hosts, robots, outages)
        self.witnesses = Witnesses(self.requester, self.pool, self.dispatcher.robots_of)
        self._prober = Prober(db, site, self.requester, self.pool, self.dispatcher.robots_of)
        self._safeguards = Safeguards(
            *(
                control,
                self.console,
                site,
                db,
                self.run,
                frontier,
                hosts,
                self.tree,
                self.history,
                self.witnesses,
            ),
            force=options.force,
        )
        self.downloads = Downloads(control, self.requester, hosts, frontier, retry)
        resources = Resources(
            site, db, frontier, hosts, self.tree, self.downloads, self.dispatcher.robots_of, self.commit
        )
        self._renderer = Renderer(
            *(control, site, db, frontier, self.pool, resources),
            ScriptReader(site, resources, self.requester),
            Tabs(options.browser, control, self.console),
            mode="off" if dry else options.render,
            drops_scripts=options.scripts == "off" and self.tree is not None,
        )
        self._guesses, self._asset_hosts = GuessMonitor(control), AssetHosts(db, frontier)
        self._bytes = ByteBudget(db, options.max_bytes)
        choosers = self._guesses.review, self._bytes.review, self._asset_hosts.review
        index_pages = IndexPages(site, frontier, self.witnesses)
        self.processor = Processor(
            Classifier(retry, options.query),
            *(control, site, hosts, outages, frontier, self.pool, self.tree),
            [index_pages.review, self._renderer.review, *self._safeguards.reviewers, *choosers],
        )
        self._traps = TrapGuard(db, frontier, options.follow) if options.detect_traps else None
        if self._traps and self.is_update:
            self._traps.begin_update()
        self.recorder = Recorder(
            *(options, control, self.console, site, db, self.run.id, frontier, hosts, self.targets),
            self.dispatcher.tries,
            has_own_rules=has_own_rules,
            traps=self._traps,
        )
        if not site.start_answered:
            self.recorder.offer_start()

    @property
    def is_update(self) -> bool:
        return self.run.kind is RunKind.UPDATE

    @property
    def complete(self) -> bool:
        """The frontier is empty and nothing has stopped the run, so the results may be finished."""
        return self._finished and not self.control.stopped

    def next_attempt(self) -> Attempt | None:
        """The next one that needs a request."""
        while True:
            if self._uncommitted and self.dispatcher.answered + self._uncommitted >= self.dispatcher.backlog:
                self.commit()
            if not self._bytes.has_room(len(self.dispatcher.open)):
                return None
            attempt = self.dispatcher.next_attempt(self.recorder.budget_left, self._known_outcome)
            if attempt is None or attempt.outcome is None:
                return attempt
            self.record(attempt)

    def _known_outcome(self, lease: Lease) -> Outcome | None:
        outcome = self._safeguards.known_outcome(lease) or self._guesses.known_outcome(lease)
        if outcome is None and self._traps and not self._traps.admits(lease):
            return Outcome(State.SKIPPED, Skip.TRAP)
        return outcome

    def record(self, attempt: Attempt) -> None:
        """End an attempt that has its outcome. Doing so twice does no harm."""
        if self.dispatcher.open.get(attempt.lease.id) is not attempt or self.control.broken:
            return
        with self.control.guarded():
            self.dispatcher.close_attempt(attempt)
            self.recorder.record(attempt)
            self._queue.trim()
            self._uncommitted += 1
            if self._commit_timer is None:
                self._commit_timer = asyncio.get_running_loop().call_later(_COMMIT_SECONDS, self.commit)

    def commit(self) -> bool:
        """Returns False once nothing can be committed any more."""
        if self._commit_timer:
            self._commit_timer.cancel()
        self._commit_timer, self._uncommitted = None, 0
        if self.control.broken or not self.site.start_answered:
            return False
        with self.control.guarded():
            if not self._announced and self.is_update:
                self.history.begin_update()
            for listener in self.before_commit:
                listener()
            self.db.commit()
            if not self._announced:
                self._announce()
            if self.tree:
                self.tree.journal.carry_out()
            self.console.flush()
            for listener in self.after_commit:
                listener()
        return not self.control.broken

    def find_more(self) -> bool:
        """Scrapy's engine has nothing to do. Returns False if the crawl is complete."""
        lost = list(self.dispatcher.open.values())
        for attempt in lost:
            attempt.outcome = attempt.outcome or Outcome(State.FAILED, "a middleware dropped its request")
            self.record(attempt)
        if lost or self.control.stopping or self._safeguards.is_checking():
            return True
        if self.dispatcher.requeue_untried():
            return True
        if not self.site.start_answered and self.site.has_list:
            self.control.stop(f"none of the {len(self.options.starts):,} starts could be fetched")
            return True
        self.take_back()
        if self._safeguards.begin_recount():
            self._bytes.recount()
            self.recorder.offer_start()
            return True
        queued = self.frontier.counts[State.QUEUED]
        self.recorder.offer_sitemaps()
        if self.tree:
            guesses.guess_again(self.db, self.frontier)
            self._asset_hosts.admit_documents()
        if self.frontier.counts[State.QUEUED] > queued or any(it() for it in self.before_finish):
            return True
        if probing := self._prober.pending():
            self.control.wait_for(probing)
            return True
        if queued and self.recorder.budget_left > 0 and self._bytes.has_room(0):
            if self.frontier.touched:
                return True
            raise RuntimeError(f"{queued} URLs are queued, and no host takes them")
        self._safeguards.conclude()
        runs.close_frontier(self.db)
        self._finished = True
        self.commit()
        return False

    def take_back(self) -> None:
        """Undo the responses that have turned out to be stand-ins for the real ones."""
        if self.commit():
            with self.control.guarded():
                self._safeguards.take_back()
            self.commit()

    async def close(self) -> None:
        self.control.close()
        self.dispatcher.close()
        await self._renderer.close()
        await self.pool.close()
        if not self.complete:
            self.take_back()
        elif self.commit():
            with self.control.guarded():
                self.history.compare()
                runs.finish(self.db, self.run)
        # The second commit stores that the first one's moves are made.
        if self.commit() and self.commit():
            with self.control.guarded():
                if self.complete:
                    self.history.end_update(self.options.history)
                if self.tree and self.complete:
                    drop_untouched(self.tree.journal.scratch, time.monotonic() - self.began)
                if self.tree:
                    self.tree.journal.clear_scratch()

    def release(self) -> None:
        if self._commit_timer:
            self._commit_timer.cancel()
        self._workspace.close(keep=self._announced)

    def _announce(self) -> None:
        self._announced = True
        self._workspace.announce()
        if urls.origin_of(self.options.start) != urls.origin_of(self.site.home):
            self.console.say(f"The start redirects to {self.site.home}, so the scope follows it.")
