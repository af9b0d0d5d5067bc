"""Writes a visit's outcome to the store: the page done, its links stored, new URLs queued."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from scrapy import Request

from crawlproject.core import media, urls
from crawlproject.core.kinds import Kind, Role, Skip, State
from crawlproject.session.visit import Tries, Visit
from crawlproject.store import graph, likenesses, runs
from crawlproject.store.frontier import Claim, Entry, Ref

if TYPE_CHECKING:
    from crawlproject.session.crawl import Crawl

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
        priority = self._crawl.plan.priorities.of_link(start)
        self._frontier.offer(start, Claim(Role.START | Role.PAGE, 0, 0, priority))
        self._report_refused()

    def record(self, visit: Visit) -> None:
        if visit.staged and not visit.file:
            os.unlink(visit.staged.path)
        if visit.state == State.QUEUED:
            return
        self.requests.pop(visit.lease.id, None)
        entry = self._frontier.entry(visit.lease.id)
        match visit.state:
            case State.DONE:
                self._done(visit, entry)
            case State.REDIRECT:
                self._redirect(visit, entry)
            case State.FAILED:
                self._failed(visit, entry)
            case State.CHECKED:
                self._frontier.move(
                    entry.id, entry.state, State.CHECKED, reason=visit.reason, status=visit.status
                )
                self._frontier.judge_again(entry.id)
            case _:
                self._skip(entry, visit.reason)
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

    def _done(self, visit: Visit, entry: Entry) -> None:
        crawl, frontier, reading = self._crawl, self._frontier, visit.reading
        if visit.unchanged:
            self.unchanged += 1
            frontier.move(entry.id, entry.state, State.DONE, reason="", status=visit.status, live=1)
        else:
            # A 304 must never stand for a file that the mirror does not have.
            whole = visit.file or not crawl.tree
            frontier.move(
                *(entry.id, entry.state, State.DONE),
                reason="",
                status=visit.status,
                live=1,
                media_type=visit.media_type,
                size=visit.size,
                title=reading.title if visit.media_type in media.PAGES else None,
                score=reading.score if visit.media_type in media.PAGES else None,
                wall=reading.wall.fingerprint if reading.wall else None,
                etag=visit.etag if whole else None,
                modified=visit.modified if whole else None,
            )
        if entry.claim.roles & Role.START and not crawl.start_answered:
            crawl.start_answered = True
            crawl.note_page_encoding(reading.encoding or crawl.plan.page_encoding)
            self._offer_sitemaps(entry)
        if visit.unchanged:
            frontier.replay(entry.id)
        else:
            self._store_refs(visit)
        if visit.lease.budgeted and visit.media_type in media.PAGES:
            self.budget_left -= 1
        if crawl.targets:
            usual = visit.unchanged or (
                visit.file == visit.wanted and visit.media_type == media.expected_type(entry.url)
            )
            crawl.targets.learn(entry.id, State.DONE, usual)
        counts = frontier.counts
        done = counts[State.DONE]
        crawl.console.progress(done, done + counts[State.QUEUED] + counts[State.LEASED], visit.lease.url)

    def _store_refs(self, visit: Visit) -> None:
        reading, followed, priorities = visit.reading, visit.followed, self._crawl.plan.priorities
        trapped = likenesses.trapped_links(self._db, self._frontier, visit.lease.id, reading.likenesses)
        refs: list[Ref] = [
            (Kind.LINK if url not in trapped else Kind.TRAPPED, url, priority, followed[url], text)
            if url in followed
            else (Kind.UNFOLLOWED, url, None, None, text)
            for url, (priority, text) in reading.links.items()
        ]
        own = urls.identity(visit.lease.url)
        for url, rule in followed.items():
            if url not in reading.links and urls.identity(url) != own:
                refs.append((Kind.LINK, url, priorities.of_link(url), rule, ""))
        for (kind, url), text in reading.others.items():
            refs.append((kind, url, priorities.of_link(url) if kind == Kind.LISTED else None, None, text))
        targets = self._frontier.replace_refs(visit.lease.id, refs)
        if visit.requests:
            pairs = zip(refs, targets, strict=True)
            self.requests |= {
                target: visit.requests[ref[1]] for ref, target in pairs if ref[1] in visit.requests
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
                    urls.bare(url), Claim(Role.SITEMAP, None, 1, referrer=start.id if named else None)
                )

    def _redirect(self, visit: Visit, entry: Entry) -> None:
        crawl, frontier = self._crawl, self._frontier
        target = crawl.plan.query.clean(visit.location)
        if entry.claim.roles & Role.START and not crawl.start_answered:
            crawl.move_home(target)
        frontier.move(entry.id, entry.state, State.REDIRECT, reason="", status=visit.status)
        target_id = frontier.add_ref(entry.id, Kind.REDIRECT, target, visit.location.partition("#")[2])
        if frontier.entry(target_id).state == State.QUEUED and urls.bare(visit.location) != target:
            # The server is asked for what it named, session id and all.
            crawl.dispatcher.tries.setdefault(target_id, Tries(urls.bare(visit.location)))
        if entry.id not in dict(graph.redirect_chain(self._db, entry.id)):
            if crawl.targets:
                crawl.targets.learn(entry.id, State.REDIRECT, as_predicted=False)
        elif target_id in self._looped:
            frontier.move(target_id, State.REDIRECT, State.FAILED, reason="redirect loop")
            self._report(frontier.entry(target_id), "redirect loop")
        else:
            # A round trip may have set the cookie that the first URL wants.
            self._looped.add(target_id)
            crawl.dispatcher.tries[target_id] = Tries(urls.bare(visit.location))
            frontier.requeue(target_id)

    def _failed(self, visit: Visit, entry: Entry) -> None:
        claim = entry.claim
        if not visit.transient and (
            claim.roles == Role.GUESS or (claim.roles == Role.SITEMAP and not claim.referrer)
        ):
            self._skip(entry, Skip.WRONG_GUESS)
            return
        # Until the site says that a page is gone, its last good answer stands.
        stands = (
            visit.lease.media_type is not None and visit.status not in _GONE and not visit.lease.check_only
        )
        self._frontier.move(
            *(entry.id, entry.state, State.FAILED),
            reason=visit.reason,
            status=visit.status,
            transient=int(visit.transient),
            live=int(stands),
        )
        if stands:
            self._frontier.replay(entry.id)
        if claim.roles != Role.GUESS:
            kept = self._crawl.tree and not claim.roles & Role.START and self._crawl.tree.path_of(entry.id)
            self._report(entry, f"{visit.reason}; the saved copy was kept" if kept else visit.reason)

    def _skip(self, entry: Entry, reason: str) -> None:
        self._frontier.move(entry.id, entry.state, State.SKIPPED, reason=reason)
        if entry.claim.roles & Role.START:
            self._report(entry, "robots.txt forbids it" if reason == Skip.ROBOTS else reason)
        elif self._crawl.targets and reason != Skip.WRONG_GUESS:
            self._crawl.targets.learn(entry.id, State.SKIPPED, as_predicted=False)

    def _report_refused(self) -> None:
        while self._frontier.refused:
            url_id, cause = self._frontier.refused.pop()
            self._report(self._frontier.entry(url_id), cause)

    def _report(self, entry: Entry, cause: str) -> None:
        crawl = self._crawl
        if entry.claim.roles & Role.START and not crawl.start_answered:
            crawl.stop(f"cannot crawl {entry.url}: {cause}")
            return
        crawl.console.failure(entry.url, cause, graph.linking_page(self._db, entry.id))
        if crawl.targets:
            crawl.targets.learn(entry.id, State.FAILED, as_predicted=False)
