"""Runs the checks for a site that has gone wrong, and takes back what should not have been stored."""

from crawlproject.console import Console
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.control import Control
from crawlproject.engine.hosts import Hosts
from crawlproject.engine.processor import Reviewer
from crawlproject.engine.safeguards.challenges import ChallengeMonitor
from crawlproject.engine.safeguards.holdback import HoldBack
from crawlproject.engine.safeguards.start_check import StartCheck
from crawlproject.engine.site import Site
from crawlproject.engine.witnesses import Witnesses
from crawlproject.outputs.history import History
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.policy import urls
from crawlproject.policy.kinds import State
from crawlproject.store import counts, history, runs
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier
from crawlproject.store.queue import Lease
from crawlproject.store.runs import Recount, Run, RunKind


class Safeguards:
    """With `force`, only the history remains of them."""

    def __init__(
        self,
        control: Control,
        console: Console,
        site: Site,
        db: Database,
        run: Run,
        frontier: Frontier,
        hosts: Hosts,
        tree: Tree | None,
        versions: History,
        witnesses: Witnesses,
        *,
        force: bool,
    ) -> None:
        self._control, self._db, self._run, self._frontier, self._tree = control, db, run, frontier, tree
        self._recount = runs.recount(db)
        self._holdback = self._challenges = None
        self.reviewers: list[Reviewer] = []
        if force:
            for held in history.held(db):  # of the run that is being resumed
                history.release(db, held.id)
                frontier.requeue(held.id)
            return
        # A link check tells how the site is now, and has no copy to protect.
        if run.kind is RunKind.UPDATE and (tree or not site.config.check_links):
            self._holdback = HoldBack(site, db, frontier, versions, console)
            self.reviewers += [
                StartCheck(control, site, db, frontier, witnesses).review,
                self._holdback.review,
            ]
        last_page = history.last_page(db, urls.origin_of(site.home)) if run.resumed else None
        self._challenges = ChallengeMonitor(control, site, hosts, witnesses, last_page)
        self.reviewers.append(self._challenges.review)

    def known_outcome(self, lease: Lease) -> Outcome | None:
        """The outcome of a URL that need not, or should not, be requested."""
        if self._recount is Recount.RUNNING and lease.run == self._run.id:
            return Outcome(State.DONE, status=200, unchanged=True)
        return self._holdback.known_outcome(lease) if self._holdback else None

    def is_checking(self) -> bool:
        """The frontier is empty. True while the last responses are being checked."""
        check = self._challenges.check_last() if self._challenges else None
        if check:
            self._control.wait_for(check)
        return check is not None

    def take_back(self) -> None:
        """Undo what has turned out to be wrong. Call this after a commit."""
        taken = self._holdback is not None and self._holdback.take_back()
        while self._challenges and self._challenges.proven:
            for url_id in history.with_signature(self._db, self._challenges.proven.pop(), self._run.id):
                self._frontier.requeue(url_id)
                history.forget_response(self._db, url_id)
                if self._tree:
                    self._tree.drop(url_id)
                taken = True
        if taken:
            self._recount = runs.set_recount(self._db, Recount.DUE)

    def begin_recount(self) -> bool:
        """What was taken back has led to other URLs, so routes are counted again from stored responses."""
        if self._recount is not Recount.DUE:
            return False
        self._recount = runs.set_recount(self._db, Recount.RUNNING)
        runs.forget_routes(self._db)
        self._frontier.reload()
        return True

    def conclude(self) -> None:
        """Nothing more will be fetched."""
        if self._tree and self._recount is Recount.RUNNING:
            for url_id in history.unreached_newcomers(self._db):
                self._tree.drop(url_id)
                history.forget_response(self._db, url_id)
        if self._holdback:
            self._holdback.fail_strays()
            if problem := self._holdback.problem():
                self._control.problems.append(problem)
        if self._challenges and (note := self._challenges.note(counts.fetched(self._db))):
            self._control.notes.append(note)
