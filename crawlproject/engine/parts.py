"""Makes the parts of one run, and gives each the others that it needs."""

from abc import ABC, abstractmethod
from functools import partial

from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from crawlproject.console import Console
from crawlproject.engine.budget import ByteBudget
from crawlproject.engine.classifier import Classifier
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
from crawlproject.engine.safeguards.review import Safeguards
from crawlproject.engine.site import Site
from crawlproject.engine.throttle import Throttle
from crawlproject.engine.traps import TrapGuard
from crawlproject.engine.witnesses import Witnesses
from crawlproject.engine.workspace import Workspace
from crawlproject.outputs.history import History
from crawlproject.outputs.mirror.targets import Targets
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse.jobs import Context
from crawlproject.parse.pool import Pool
from crawlproject.policy.kinds import State
from crawlproject.store import runs
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Queue
from crawlproject.store.runs import RunKind


class Parts(ABC):
    def __init__(
        self, crawler: Crawler, options: Options, console: Console, rules: str, *, dry: bool = False
    ) -> None:
        """`rules` describes the spider's own rules, if it has any. A `dry` run keeps its store in memory."""
        self.console = console
        self.control = Control(None if dry else crawler.engine, options)
        self._workspace = Workspace(options, dry=dry)
        self.db = self._workspace.db
        try:
            self.options = options.as_begun(self.db.get("begun_with") or {})
            self._open_store(rules)
            retry = self._make_dispatcher(crawler)
            self._make_processor(retry, dry=dry)
            self._make_recorder(has_own_rules=bool(rules))
        except BaseException:
            self._workspace.close(keep=False)
            raise

    @abstractmethod
    def commit(self) -> bool: ...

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

    def _make_dispatcher(self, crawler: Crawler) -> RetryPolicy:
        options, settings, db = self.options, crawler.settings, self.db
        control, site, frontier = self.control, self.site, self.frontier
        retry = RetryPolicy(
            settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0,
            frozenset(map(int, settings.getlist("RETRY_HTTP_CODES"))),
        )
        self.requester = Requester(crawler)
        new_throttle = partial(
            Throttle,
            settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"),
            settings.getfloat("DOWNLOAD_DELAY"),
            self.requester.max_streams,
            self.requester.spare_requests,
        )
        self.hosts = hosts = Hosts(new_throttle, patience=settings.getfloat("DOWNLOAD_TIMEOUT") * retry.times)
        robots = RobotsLoader(
            self.requester,
            retry,
            settings["ROBOTSTXT_USER_AGENT"] or robot_names(settings["USER_AGENT"] or ""),
            partial(load_object(settings["ROBOTSTXT_PARSER"]).from_crawler, crawler),
        )
        self._outages = outages = OutageMonitor(
            control, site, hosts, self.requester, frontier, settings.getfloat("OUTAGE_PATIENCE")
        )
        self._queue = Queue(db, frontier, options.order, options.max_queue)
        rules = DispatchRules(
            settings.getint("CONCURRENT_REQUESTS") or 1 << 30,
            options.obey_robots,
            needs_robots=options.obey_robots or options.sitemap,
        )
        self.dispatcher = Dispatcher(rules, control, site, frontier, self._queue, hosts, robots, outages)
        return retry

    def _make_processor(self, retry: RetryPolicy, *, dry: bool) -> None:
        options, db, hosts, outages = self.options, self.db, self.hosts, self._outages
        control, site, frontier = self.control, self.site, self.frontier
        self.witnesses = Witnesses(self.requester, self.pool, self.dispatcher.robots_of)
        self._prober = Prober(db, site, self.requester, self.pool, self.dispatcher.robots_of)
        self._safeguards = Safeguards(
            *(control, self.console, site, db, self.run, frontier, hosts),
            *(self.tree, self.history, self.witnesses),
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

    def _make_recorder(self, *, has_own_rules: bool) -> None:
        options, db, hosts = self.options, self.db, self.hosts
        control, site, frontier = self.control, self.site, self.frontier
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
