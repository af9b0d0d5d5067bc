"""The frontier by itself: whatever the order of responses, it ends with the depths of a breadth-first search."""

from collections import Counter

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from crawlproject.policy.admission import Admission
from crawlproject.policy.kinds import Kind, Role, State
from crawlproject.policy.scope import Scope
from crawlproject.store.database import Database
from crawlproject.store.frontier import Discovery, Frontier

PAGES = 9
START = "https://example.org/0"
pages = st.integers(0, PAGES - 1)


def url(page):
    return f"https://example.org/{page}"


class FrontierMachine(RuleBasedStateMachine):
    @initialize(depth_limit=st.sampled_from([0, 2, 3]))
    def open(self, depth_limit):
        self.db, self.limit = Database(None), depth_limit
        self.admission = Admission(Scope(START, START), depth_limit)
        self.frontier = Frontier(self.db, self.admission)
        self.frontier.offer(START, Discovery(Role.START | Role.PAGE, 0, 0, 5))
        self.links, self.redirects = {}, {}

    def in_state(self, state):
        return self.db.column("SELECT id FROM urls WHERE state = ? ORDER BY id", state)

    def pick(self, state, choice):
        ids = self.in_state(state)
        entry = self.frontier.entry(ids[choice % len(ids)])
        return entry.id, int(entry.url.rpartition("/")[2])

    @precondition(lambda self: self.in_state(State.QUEUED))
    @rule(choice=pages)
    def lease(self, choice):
        self.frontier.move(self.pick(State.QUEUED, choice)[0], State.QUEUED, State.LEASED)

    @precondition(lambda self: self.in_state(State.LEASED))
    @rule(choice=pages, linked=st.sets(pages, max_size=3))
    def answer(self, choice, linked):
        url_id, page = self.pick(State.LEASED, choice)
        self.links[page] = linked - {page}
        self.frontier.move(url_id, State.LEASED, State.DONE, live=1)
        self.frontier.replace_refs(url_id, [(Kind.LINK, url(it), 5, 0, "") for it in self.links[page]])

    @precondition(lambda self: self.in_state(State.LEASED))
    @rule(choice=pages, target_page=pages)
    def redirect(self, choice, target_page):
        url_id, page = self.pick(State.LEASED, choice)
        if page and target_page != page:
            self.redirects[page] = target_page
            self.frontier.move(url_id, State.LEASED, State.REDIRECT)
            self.frontier.add_ref(url_id, Kind.REDIRECT, url(target_page), "")

    @precondition(lambda self: self.in_state(State.LEASED))
    @rule(choice=pages)
    def retry(self, choice):
        self.frontier.requeue(self.pick(State.LEASED, choice)[0])

    @rule()
    def restart(self):
        self.frontier = Frontier(self.db, self.admission)

    def true_depths(self):
        depths = {0: 0}
        for _ in range(PAGES):
            for page, depth in list(depths.items()):
                steps = [(it, depth + 1) for it in self.links.get(page, ())]
                for target, reached in steps + (
                    [(self.redirects[page], depth)] if page in self.redirects else []
                ):
                    depths[target] = min(depths.get(target, reached), reached)
        return {url(page): depth for page, depth in depths.items()}

    @invariant()
    def depths_are_true(self):
        assert dict(self.db.execute("SELECT url, depth FROM urls")) == self.true_depths()

    @invariant()
    def only_what_is_too_deep_is_skipped(self):
        too_deep = {it for it, depth in self.true_depths().items() if 0 < self.limit < depth}
        assert set(self.db.column("SELECT url FROM urls WHERE state = 'skipped'")) == too_deep

    @invariant()
    def counts_match_the_table(self):
        assert +self.frontier.counts == Counter(self.db.column("SELECT state FROM urls"))

    def teardown(self):
        if hasattr(self, "db"):
            self.db.close()


TestFrontier = FrontierMachine.TestCase
TestFrontier.settings = settings(max_examples=60, stateful_step_count=40)
