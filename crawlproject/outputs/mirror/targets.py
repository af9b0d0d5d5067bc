"""Where links to a URL should lead, and which saved files have it otherwise."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse.linker import link_digest
from crawlproject.parse.pool import Pool
from crawlproject.policy.config import ONLINE, Config
from crawlproject.policy.kinds import Kind, Skip, State
from crawlproject.policy.statuses import leads_elsewhere
from crawlproject.policy.urls import identity
from crawlproject.store import graph
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier

# Links that stand on every page are met first, and only those matter.
_MOST_LEARNED = 1_000
_REWRITTEN = f"kind NOT IN ({Kind.GUESS}, {Kind.REDIRECT}, {Kind.LISTED}, {Kind.SITEMAP})"


class Targets:
    def __init__(self, db: Database, frontier: Frontier, tree: Tree, pool: Pool) -> None:
        self._db, self._frontier, self._tree, self._pool = db, frontier, tree, pool
        self._awaited: dict[int, list[int]] = {}  # the redirects that lead to each unfinished URL

    def target_of(self, url_id: int) -> str:
        """A file, perhaps with the fragment that a redirect adds, or ONLINE."""
        url, state, reason, status, path = self._db.execute(
            "SELECT url, state, reason, status, path FROM urls LEFT JOIN files USING (id) WHERE id = ?",
            (url_id,),
        ).fetchone()
        if leads_elsewhere(state, status, has_copy=path is not None):
            chain = graph.redirect_chain(self._db, url_id)
            fragment = next((fragment for _, fragment in reversed(chain) if fragment), "")
            for step, _ in reversed(chain):
                if file := self._tree.path_of(step):
                    return f"{file}#{fragment}" if fragment else file
        if path is None and reason == Skip.TRAP and (original := self._frontier.repeated_page(url)):
            path = self._tree.path_of(original)
        return path or ONLINE

    def learn(self, url_id: int, state: State, as_predicted: bool) -> None:
        """Tell the reader early of a URL that turned out otherwise, so that fewer pages are written twice."""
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
            learned = {identity(self._frontier.entry(it).url): self.target_of(it) for it in finished}
            self._pool.context = replace(self._pool.context, known={**self._pool.context.known, **learned})

    def wrongly_linked(self, config: Config) -> Iterator[tuple[int, dict[str, str]]]:
        """Each saved document that must be linked anew, with its targets that are not as predicted."""
        db = self._db
        db.execute("DROP TABLE IF EXISTS temp.overrides")
        db.execute(
            "CREATE TEMP TABLE overrides (dst, kind, key, target, PRIMARY KEY (dst, kind)) WITHOUT ROWID"
        )
        db.executemany("INSERT INTO overrides VALUES (?, ?, ?, ?)", self._overrides(config))
        db.execute("DROP TABLE IF EXISTS temp.surprised")
        db.execute(
            "CREATE TEMP TABLE surprised AS"
            " SELECT src, key, target FROM overrides CROSS JOIN refs USING (dst, kind)"
        )
        db.execute("CREATE INDEX temp.surprised_source ON surprised (src)")
        rows = db.execute(
            "SELECT id, path, link_digest, key, target FROM files LEFT JOIN surprised ON src = id"
            " WHERE link_digest NOT NULL ORDER BY id"
        )
        for (url_id, path, mark), group in groupby(rows, key=lambda row: row[:3]):
            known = {key: target for *_, key, target in group if key is not None}
            if link_digest(config, path, known) != mark:
                yield url_id, known

    def _overrides(self, config: Config) -> Iterator[tuple[int, int, str, str]]:
        for url_id, kind, key, state, path in self._db.execute(
            "SELECT dst, kind, key, state, path"
            f" FROM (SELECT DISTINCT dst, kind FROM refs WHERE {_REWRITTEN})"
            " JOIN urls ON urls.id = dst LEFT JOIN files ON files.id = dst"
        ):
            target = path if path and state != State.REDIRECT else self.target_of(url_id)
            if target != config.predicted_file(key, kind):
                yield url_id, kind, key, target
