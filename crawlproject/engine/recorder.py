"""Writes a visit's outcome to the store: the page done, its links stored, new URLs queued."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from scrapy import Request

from crawlproject.engine.attempt import Attempt, Tries
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Kind, Role, Skip, State
from crawlproject.store import graph, likenesses, runs
from crawlproject.store.frontier import Discovery, Entry, Ref

if TYPE_CHECKING:
    from crawlproject.engine.crawl import Crawl

_GONE = (404, 410)


class Recorder:
    def __init__(self, crawl: Crawl) -> None:
        self._crawl, self._db, self._frontier = crawl, crawl.db, crawl.frontier
        self.budget_left: int = (crawl.options.max_pages or 1 << 60) - crawl.db.value(runs.PAGES_SPENT)
        self.requests: dict[int, Request] = {}
        self.unchanged = 0
        self._looped: set[int] = set()

    def offer_start(self) -> None:
        start = self._crawl.options.start
        priority = self._crawl.config.priorities.of_link(start)
        self._frontier.offer(start, Discovery(Role.START | Role.PAGE, 0, 0, priority))
        self._report_refused()

    def record(self, attempt: Attempt) -> None:
        if attempt.staged and not attempt.file:
            os.unlink(attempt.staged.path)
        if attempt.state == State.QUEUED:
            return
        self.requests.pop(attempt.lease.id, None)
        entry = self._frontier.entry(attempt.lease.id)
        match attempt.state:
            case State.DONE:
                self._done(attempt, entry)
            case State.REDIRECT:
                self._redirect(attempt, entry)
            case State.FAILED:
                self._failed(attempt, entry)
            case State.CHECKED:
                self._frontier.move(
                    entry.id, entry.state, State.CHECKED, reason=attempt.reason, status=attempt.status
                )
                self._frontier.judge_again(entry.id)
            case _:
                self._skip(entry, attempt.reason)
        self._report_refused()
        self._crawl.queue.trim()

    def retry_failures(self) -> None:
        for (url_id,) in self._db.execute(
            "SELECT id FROM urls WHERE state = 'failed' AND transient"
        ).fetchall():
            self._frontier.requeue(url_id)

    def retract(self, wall: bytes) -> None:
        """Take back the answers that have turned out to be a bot check."""
        for (url_id,) in self._db.execute(
            "SELECT id FROM urls WHERE wall = ? AND state = 'done'", (wall,)
        ).fetchall():
            self._frontier.requeue(url_id)
            self._db.execute(
                "UPDATE urls SET etag = NULL, modified = NULL, media_type = NULL WHERE id = ?", (url_id,)
            )
            if self._crawl.tree:
                self._crawl.tree.drop(url_id)

    def _done(self, attempt: Attempt, entry: Entry) -> None:
        crawl, frontier, parsed = self._crawl, self._frontier, attempt.parsed
        if attempt.unchanged:
            self.unchanged += 1
            frontier.move(entry.id, entry.state, State.DONE, reason="", status=attempt.status, live=1)
        else:
            # A 304 must never stand for a file that the mirror does not have.
            whole = attempt.file or not crawl.tree
            frontier.move(
                *(entry.id, entry.state, State.DONE),
                reason="",
                status=attempt.status,
                live=1,
                media_type=attempt.media_type,
                size=attempt.size,
                title=parsed.page.title if attempt.media_type in media.PAGES else None,
                score=parsed.page.score if attempt.media_type in media.PAGES else None,
                wall=parsed.page.wall.fingerprint if parsed.page.wall else None,
                etag=attempt.etag if whole else None,
                modified=attempt.modified if whole else None,
            )
        if entry.discovery.roles & Role.START and not crawl.start_answered:
            crawl.start_answered = True
            crawl.note_page_encoding(parsed.encoding or crawl.config.page_encoding)
            self._offer_sitemaps(entry)
        if attempt.unchanged:
            frontier.replay(entry.id)
        else:
            self._store_refs(attempt)
        if attempt.lease.budgeted and attempt.media_type in media.PAGES:
            self.budget_left -= 1
        if crawl.targets:
            usual = attempt.unchanged or (
                attempt.file == attempt.wanted and attempt.media_type == media.expected_type(entry.url)
            )
            crawl.targets.learn(entry.id, State.DONE, usual)
        counts = frontier.counts
        done = counts[State.DONE]
        crawl.console.progress(done, done + counts[State.QUEUED] + counts[State.LEASED], attempt.lease.url)

    def _store_refs(self, attempt: Attempt) -> None:
        parsed, followed, priorities = attempt.parsed, attempt.followed, self._crawl.config.priorities
        trapped = likenesses.trapped_links(self._db, self._frontier, attempt.lease.id, parsed.page.likenesses)
        refs: list[Ref] = [
            (Kind.LINK if url not in trapped else Kind.TRAPPED, url, priority, followed[url], text)
            if url in followed
            else (Kind.UNFOLLOWED, url, None, None, text)
            for url, (priority, text) in parsed.links.items()
        ]
        own = urls.identity(attempt.lease.url)
        for url, rule in followed.items():
            if url not in parsed.links and urls.identity(url) != own:
                refs.append((Kind.LINK, url, priorities.of_link(url), rule, ""))
        for (kind, url), text in parsed.others.items():
            refs.append((kind, url, priorities.of_link(url) if kind == Kind.LISTED else None, None, text))
        targets = self._frontier.replace_refs(attempt.lease.id, refs)
        if attempt.requests:
            pairs = zip(refs, targets, strict=True)
            self.requests |= {
                target: attempt.requests[ref[1]] for ref, target in pairs if ref[1] in attempt.requests
            }

    def _offer_sitemaps(self, start: Entry) -> None:
        if not self._crawl.options.sitemap:
            return
        robots = self._crawl.dispatcher.host(urls.origin_of(start.url)).robots
        named = robots.sitemaps if robots else []
        for reference in named or ["/sitemap.xml", "sitemap.xml"]:
            if url := urls.resolve(reference, start.url):
                # Without a referrer it is our guess, and no fault of the site's if it is missing.
                self._frontier.offer(
                    urls.bare(url), Discovery(Role.SITEMAP, None, 1, referrer=start.id if named else None)
                )

    def _redirect(self, attempt: Attempt, entry: Entry) -> None:
        crawl, frontier = self._crawl, self._frontier
        target = crawl.config.query.clean(attempt.location)
        if entry.discovery.roles & Role.START and not crawl.start_answered:
            crawl.move_home(target)
        frontier.move(entry.id, entry.state, State.REDIRECT, reason="", status=attempt.status)
        target_id = frontier.add_ref(entry.id, Kind.REDIRECT, target, attempt.location.partition("#")[2])
        if frontier.entry(target_id).state == State.QUEUED and urls.bare(attempt.location) != target:
            # The server is asked for what it named, session id and all.
            crawl.dispatcher.tries.setdefault(target_id, Tries(urls.bare(attempt.location)))
        if entry.id not in dict(graph.redirect_chain(self._db, entry.id)):
            if crawl.targets:
                crawl.targets.learn(entry.id, State.REDIRECT, as_predicted=False)
        elif target_id in self._looped:
            frontier.move(target_id, State.REDIRECT, State.FAILED, reason="redirect loop")
            self._report(frontier.entry(target_id), "redirect loop")
        else:
            # A round trip may have set the cookie that the first URL wants.
            self._looped.add(target_id)
            crawl.dispatcher.tries[target_id] = Tries(urls.bare(attempt.location))
            frontier.requeue(target_id)

    def _failed(self, attempt: Attempt, entry: Entry) -> None:
        discovery = entry.discovery
        if not attempt.transient and (
            discovery.roles == Role.GUESS or (discovery.roles == Role.SITEMAP and not discovery.referrer)
        ):
            self._skip(entry, Skip.WRONG_GUESS)
            return
        # Until the site says that a page is gone, its last good answer stands.
        stands = (
            attempt.lease.media_type is not None
            and attempt.status not in _GONE
            and not attempt.lease.check_only
        )
        self._frontier.move(
            *(entry.id, entry.state, State.FAILED),
            reason=attempt.reason,
            status=attempt.status,
            transient=int(attempt.transient),
            live=int(stands),
        )
        if stands:
            self._frontier.replay(entry.id)
        if discovery.roles != Role.GUESS:
            kept = (
                self._crawl.tree and not discovery.roles & Role.START and self._crawl.tree.path_of(entry.id)
            )
            self._report(entry, f"{attempt.reason}; the saved copy was kept" if kept else attempt.reason)

    def _skip(self, entry: Entry, reason: str) -> None:
        self._frontier.move(entry.id, entry.state, State.SKIPPED, reason=reason)
        if entry.discovery.roles & Role.START:
            self._report(entry, "robots.txt forbids it" if reason == Skip.ROBOTS else reason)
        elif self._crawl.targets and reason != Skip.WRONG_GUESS:
            self._crawl.targets.learn(entry.id, State.SKIPPED, as_predicted=False)

    def _report_refused(self) -> None:
        while self._frontier.refused:
            url_id, cause = self._frontier.refused.pop()
            self._report(self._frontier.entry(url_id), cause)

    def _report(self, entry: Entry, cause: str) -> None:
        crawl = self._crawl
        if entry.discovery.roles & Role.START and not crawl.start_answered:
            crawl.stop(f"cannot crawl {entry.url}: {cause}")
            return
        crawl.console.failure(entry.url, cause, graph.linking_page(self._db, entry.id))
        if crawl.targets:
            crawl.targets.learn(entry.id, State.FAILED, as_predicted=False)
