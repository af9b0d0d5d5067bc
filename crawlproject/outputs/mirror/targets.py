"""Where links to a URL should lead, and which saved files have it otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from crawlproject.parse.linker import link_digest
from crawlproject.parse.pool import Pool
from crawlproject.policy.config import ONLINE, Config
from crawlproject.policy.kinds import Skip, State
from crawlproject.policy.statuses import leads_elsewhere
from crawlproject.policy.urls import identity
from crawlproject.store import files, graph, refusals
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

# Only the first overrides are passed on: links that stand on every page are met first.
_MOST_LEARNED = 1_000


class Targets:
    def __init__(self, db: Database, frontier: Frontier, pool: Pool) -> None:
        self._db, self._frontier, self._pool = db, frontier, pool
        self._awaited: dict[int, list[int]] = {}  # the redirects that lead to each unfinished URL

    def target_of(self, url_id: int) -> str:
        """A file, perhaps with the fragment that a redirect adds, or ONLINE."""
        url, state, reason, status, path = files.link_target(self._db, url_id)
        if leads_elsewhere(state, status, has_copy=path is not None):
            chain = graph.redirect_chain(self._db, url_id)
            fragment = next((fragment for _, fragment in reversed(chain) if fragment), "")
            for step, _ in reversed(chain):
                if file := files.path_of(self._db, step):
                    return f"{file}#{fragment}" if fragment else file
        if path is None and reason == Skip.TRAP and (original := refusals.same_page(self._db, url)):
            path = files.path_of(self._db, original)
        return path or ONLINE

    def target_at(self, url: str) -> str:
        entry = self._frontier.find(url)
        return self.target_of(entry.id) if entry else ONLINE

    def learn(self, url_id: int, state: State, as_predicted: bool) -> None:
        """Tell the parser early of a URL that turned out otherwise, so that fewer pages are written twice."""
        if len(self._pool.context.known) >= _MOST_LEARNED:
            return
        finished = self._awaited.pop(url_id, [])
        if state == State.REDIRECT:
            end = graph.redirect_chain(self._db, url_id)[-1][0]
            if self._frontier.entry(end).state in (State.QUEUED, State.LEASED):
                self._awaited.setdefault(end, []).extend([*finished, url_id])
                return
        if not as_predicted:
            finished.append(url_id)
        if finished:
            learned = {
                identity(self._frontier.entry(it).url, self._frontier.apart): self.target_of(it)
                for it in finished
            }
            self._pool.context = replace(self._pool.context, known={**self._pool.context.known, **learned})

    def wrongly_linked(self, config: Config) -> Iterator[tuple[int, dict[str, str]]]:
        """Each saved document that must be linked anew, with its targets that are not as predicted."""
        graph.index_referrers(self._db)
        rows = files.documents_with(self._db, self._overrides(config))
        for (url_id, path, digest), group in groupby(rows, key=lambda row: row[:3]):
            known = {key: target for *_, key, target in group if key is not None}
            if link_digest(config, path, known) != digest:
                yield url_id, known

    def _overrides(self, config: Config) -> Iterator[tuple[int, int, str, str]]:
        for url_id, kind, key, state, path in files.referenced(self._db):
            target = path if path and state != State.REDIRECT else self.target_of(url_id)
            if target != config.predicted_file(key, kind):
                yield url_id, kind, key, target
