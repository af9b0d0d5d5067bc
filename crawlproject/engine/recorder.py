"""Writes an attempt's outcome to the store: the page done, its links stored, new URLs queued."""

import os

from scrapy import Request

from crawlproject.console import Console
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome, Tries
from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.options import Options
from crawlproject.engine.site import Site
from crawlproject.engine.trap_notes import Dominance
from crawlproject.engine.traps import TrapGuard
from crawlproject.fetch.content import Content
from crawlproject.outputs.mirror.targets import Targets
from crawlproject.policy import media, signatures, urls
from crawlproject.policy.kinds import PARSER_VERSION, Kind, Role, Skip, State
from crawlproject.store import graph, history, notes, renderings, runs
from crawlproject.store.database import Database
from crawlproject.store.frontier import Discovery, Entry, Frontier, Ref

_GONE = (404, 410)


class Recorder:
    def __init__(
        self,
        options: Options,
        control: Control,
        console: Console,
        site: Site,
        db: Database,
        run_id: int,
        frontier: Frontier,
        hosts: Hosts,
        targets: Targets | None,
        tries: dict[int, Tries],
        *,
        has_own_rules: bool,
        traps: TrapGuard | None,
    ) -> None:
        """`targets` is given for a mirror, and `tries` holds what each URL's next attempt starts with."""
        self._options, self._control, self._console, self._site = options, control, console, site
        self._db, self._run_id, self._frontier, self._hosts = db, run_id, frontier, hosts
        self._targets, self._tries, self._has_own_rules = targets, tries, has_own_rules
        self.requests: dict[int, Request] = {}  # the links that a rule or a middleware changed
        self._traps, self._dominance = traps, Dominance(hide_links=console.hide_links)
        self._looped: set[int] = set()
        self._count()

    def offer_start(self) -> None:
        self._count()
        self._db.set(sitemaps_offered=False)
        for start in self._options.starts:
            priority = self._site.config.priorities.of_link(start)
            self._frontier.offer(start, Discovery(Role.START | Role.PAGE, 0, 0, priority))
        self._report_refused()

    def offer_page(self, url: str) -> None:
        """A page that no link leads to, like one that a sitemap lists."""
        priority = self._site.config.priorities.of_link(url)
        self._frontier.offer(url, Discovery(Role.PAGE | Role.LISTED, None, 1, priority))

    def offer_sitemaps(self) -> None:
        """Once in a run, after the start has answered."""
        if not self._options.sitemap or self._db.get("sitemaps_offered") is not False:
            return
        self._db.set(sitemaps_offered=True)
        starts = sorted(graph.starts(self._db), reverse=True) if self._site.has_list else [self._site.home]
        for start in {urls.origin_of(it): it for it in starts}.values():
            if home := self._frontier.find(start):
                self._offer_sitemaps_of(home)

    def _offer_sitemaps_of(self, home: Entry) -> None:
        robots = self._hosts[urls.origin_of(home.url)].robots
        named = robots.sitemaps if robots else []
        for reference in named or ["/sitemap.xml", "sitemap.xml"]:
            if url := urls.resolve(reference, home.url):
                # Without a referrer it is our guess, and no fault of the site's if it is missing.
                discovery = Discovery(Role.SITEMAP, None, 1, referrer=home.id if named else None)
                self._frontier.offer(urls.bare(url), discovery)

    def record(self, attempt: Attempt) -> None:
        outcome = attempt.outcome
        assert outcome
        if attempt.content and attempt.content.staged and not attempt.file:
            os.unlink(attempt.content.staged.path)
        if outcome.state == State.QUEUED:
            return
        self.requests.pop(attempt.lease.id, None)
        entry = self._frontier.entry(attempt.lease.id)
        if self._traps and not (outcome.state == State.DONE and attempt.content):
            self._traps.without_content(attempt.lease, was_requested=outcome.state != State.SKIPPED)
        match outcome.state:
            case State.DONE:
                self._done(attempt, outcome, entry)
            case State.REDIRECT:
                self._redirect(outcome, entry)
            case State.FAILED:
                self._failed(attempt, outcome, entry)
            case State.CHECKED:
                self._frontier.move(
                    entry.id, entry.state, State.CHECKED, reason=outcome.reason, status=outcome.status
                )
                self._frontier.judge_again(entry.id)
            case _:
                self._skip(entry, outcome.reason)
        self._report_refused()
        self._fetch_again_for_rules()

    def _count(self) -> None:
        self.budget_left: int = (self._options.max_pages or 1 << 60) - runs.pages_spent(self._db)
        self.unchanged = 0

    def _done(self, attempt: Attempt, outcome: Outcome, entry: Entry) -> None:
        frontier, site, lease, content = self._frontier, self._site, attempt.lease, attempt.content
        self.unchanged += outcome.unchanged
        columns = self._columns(attempt, content) if content else {}
        frontier.move(
            entry.id,
            entry.state,
            State.DONE,
            **{"reason": "", "status": outcome.status, "live": 1, "gone": 0, "run": self._run_id} | columns,
        )
        if content and content.digest and content.digest != lease.digest:
            history.add_version(self._db, entry.id, self._run_id, content.digest)
        if entry.discovery.roles & Role.START:
            if not site.start_answered:
                site.start_answered = True
                site.set_page_encoding(attempt.parsed.encoding or site.config.page_encoding)
            # A spider's own rules must see a page's links before a sitemap leads past them.
            if not (self._has_own_rules or site.has_list):
                self.offer_sitemaps()
            site.home_answered |= site.is_home(entry.url)
        if content:
            self._store_refs(attempt)
            if attempt.rendering or lease.media_type:
                renderings.put(self._db, entry.id, attempt.rendering)
            notes.save(self._db, entry.id, content.parsed.page.notes)
        else:
            frontier.replay(entry.id)
        if lease.budgeted and (content or lease).media_type in media.PAGES:
            self.budget_left -= 1
            if warning := self._dominance.warning(lease.url):
                self._console.say(warning)
        if self._targets:
            as_predicted = not content or (
                attempt.file == content.wanted and content.media_type == media.expected_type(entry.url)
            )
            self._targets.learn(entry.id, State.DONE, as_predicted)
        counts = frontier.counts
        done = counts[State.DONE]
        self._console.progress(done, done + counts[State.QUEUED] + counts[State.LEASED], lease.url)

    def _columns(self, attempt: Attempt, content: Content) -> dict[str, object]:
        page, is_page = content.parsed.page, content.media_type in media.PAGES
        # A 304 must never stand for a file that the mirror does not have.
        is_whole = attempt.file or not self._targets
        return {
            "media_type": content.media_type,
            "size": content.size,
            "title": page.title if is_page else None,
            "score": page.score if is_page else None,
            "heading": page.heading or None,
            "description": page.description or None,
            "canonical": page.canonical or None,
            "robots": page.robots or None,
            "digest": content.digest,
            "content_digest": page.content_digest,
            "signature": content.signature,
            "parser": PARSER_VERSION,
            "etag": attempt.etag if is_whole else None,
            "modified": attempt.modified if is_whole else None,
        }

    def _store_refs(self, attempt: Attempt) -> None:
        parsed, followed, priorities = attempt.parsed, attempt.followed, self._site.config.priorities
        links = parsed.links
        if extra := [url for url in followed if url not in links]:
            own = urls.identity(attempt.lease.url)
            links = links | {url: (priorities.of_link(url), "") for url in extra if urls.identity(url) != own}
        for url, request in attempt.requests.items():
            if request.priority and url in links:
                # In Scrapy a higher priority goes first, and here a lower one.
                links[url] = links[url][0] - request.priority, links[url][1]
        refs: list[Ref] = [
            (Kind.LINK, url, priority, followed[url], text)
            if url in followed
            else (Kind.UNFOLLOWED, url, None, None, text)
            for url, (priority, text) in links.items()
        ]
        for (kind, url), text in parsed.others.items():
            refs.append((kind, url, priorities.of_link(url) if kind == Kind.LISTED else None, None, text))
        if self._traps:
            self._traps.store_refs(attempt, refs)
        else:
            self._frontier.replace_refs(attempt.lease.id, refs)
        for url, request in attempt.requests.items():
            target = self._frontier.find(url)
            if target and (target.state == State.QUEUED or target.id in self._frontier.ruled_late):
                self.requests.setdefault(target.id, request)

    def _fetch_again_for_rules(self) -> None:
        """A page that a sitemap led to was fetched without a rule, and now one wants it for its callback."""
        late, waiting = self._frontier.ruled_late, []
        for entry in map(self._frontier.entry, late if self._has_own_rules else ()):
            if entry.state == State.LEASED:
                waiting.append(entry.id)
            elif entry.state == State.DONE and not entry.discovery.roles & Role.START:
                self._frontier.requeue(entry.id)
                self._count()
        late[:] = waiting

    def _redirect(self, outcome: Outcome, entry: Entry) -> None:
        frontier, location = self._frontier, outcome.location
        target = self._site.config.query.clean(location)
        if entry.discovery.roles & Role.START and self._site.has_list:
            self._site.add_starts([target])
        elif entry.discovery.roles & Role.START and not self._site.start_answered:
            self._site.move_home(target)
        frontier.move(
            *(entry.id, entry.state, State.REDIRECT),
            reason="",
            status=outcome.status,
            signature=signatures.redirect_signature(entry.url, location),
            # A 304 would leave the redirect's signature on a page.
            etag=None,
            modified=None,
        )
        target_id = frontier.add_ref(entry.id, Kind.REDIRECT, target, location.partition("#")[2])
        if frontier.entry(target_id).state == State.QUEUED and urls.bare(location) != target:
            # The server is asked for what it named, session id and all.
            self._tries.setdefault(target_id, Tries(urls.bare(location)))
        if entry.id not in dict(graph.redirect_chain(self._db, entry.id)):
            if self._targets:
                self._targets.learn(entry.id, State.REDIRECT, as_predicted=False)
        elif target_id in self._looped:
            frontier.move(target_id, State.REDIRECT, State.FAILED, reason="redirect loop")
            self._report(frontier.entry(target_id), "redirect loop")
        else:
            # A round trip may have set the cookie that the first URL wants.
            self._looped.add(target_id)
            self._tries[target_id] = Tries(urls.bare(location))
            frontier.requeue(target_id)

    def _failed(self, attempt: Attempt, outcome: Outcome, entry: Entry) -> None:
        lease, roles = attempt.lease, entry.discovery.roles
        is_guess = roles == Role.GUESS or (roles == Role.SITEMAP and not entry.discovery.referrer)
        if is_guess and not outcome.transient:
            self._skip(entry, Skip.WRONG_GUESS)
            return
        # Until the site says that a page is gone, the links of its last good response count.
        gone = bool(lease.gone) or outcome.status in _GONE
        keeps_links = lease.media_type is not None and not gone and not lease.check_only
        self._frontier.move(
            *(entry.id, entry.state, State.FAILED),
            reason=outcome.reason,
            status=outcome.status,
            transient=int(outcome.transient),
            live=int(keeps_links),
            gone=int(gone),
        )
        if keeps_links:
            self._frontier.replay(entry.id)
        if roles != Role.GUESS:
            kept = self._targets and lease.file and not roles & Role.START
            self._report(entry, f"{outcome.reason}; the saved copy was kept" if kept else outcome.reason)

    def _skip(self, entry: Entry, reason: str) -> None:
        self._frontier.move(entry.id, entry.state, State.SKIPPED, reason=reason)
        if entry.discovery.roles & Role.START:
            self._report(entry, "robots.txt forbids it" if reason == Skip.ROBOTS else reason)
        elif self._targets and reason not in (Skip.WRONG_GUESS, Skip.UNLIKELY_GUESS):
            self._targets.learn(entry.id, State.SKIPPED, as_predicted=False)

    def _report_refused(self) -> None:
        while self._frontier.refused:
            url_id, cause = self._frontier.refused.pop()
            self._report(self._frontier.entry(url_id), cause)

    def _report(self, entry: Entry, cause: str) -> None:
        if entry.discovery.roles & Role.START and not (self._site.start_answered or self._site.has_list):
            self._control.stop(f"cannot crawl {entry.url}: {cause}")
            return
        self._console.failure(entry.url, cause, graph.linking_page(self._db, entry.id))
        if self._targets:
            self._targets.learn(entry.id, State.FAILED, as_predicted=False)
