"""What a run learns of its site from the start: where it leads, and its pages' encoding."""

from dataclasses import replace
from typing import Any

from crawlproject.parse.pool import Pool
from crawlproject.policy import urls
from crawlproject.policy.config import Config
from crawlproject.policy.scope import Scope
from crawlproject.store import graph
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier


class Site:
    def __init__(
        self, db: Database, frontier: Frontier, pool: Pool, *, resumed: bool, has_list: bool
    ) -> None:
        self._db, self._frontier, self._pool = db, frontier, pool
        self.former_home: str | None = db.get("home")
        # Until the start has answered nothing is committed, so a failed start leaves the store as it was.
        self.start_answered = resumed
        self.has_list = has_list  # of several starts, so that the crawl depends on none of them
        self.home_answered = not has_list
        self._reconfigure(apart=frontier.apart)
        self.move_home(db.get("home") if resumed else self.config.scope.start)
        if resumed and has_list:
            self.add_starts(graph.starts(db))
        self.set_page_encoding(db.get("page_encoding") or self.config.page_encoding)

    @property
    def config(self) -> Config:
        return self._pool.context.config

    @property
    def home(self) -> str:
        """Where the start's redirects have led."""
        return self.config.scope.home

    def is_home(self, url: str) -> bool:
        return urls.site_of(url) == self.config.scope.site

    def move_home(self, home: str) -> None:
        """The scope follows the start's redirects."""
        self._rescope(replace(self.config.scope, home=home))
        self._db.set(home=home)

    def add_starts(self, starts: list[str]) -> None:
        """The scope grows by where the starts of a list redirect."""
        if (scope := self.config.scope.with_starts(starts)) is not self.config.scope:
            self._rescope(scope)

    def tell_apart(self, fetched: str) -> None:
        """This URL and its other spelling, with or without `index.html`, are two pages."""
        self._frontier.tell_apart(fetched)
        self._reconfigure(apart=self._frontier.apart)

    def set_page_encoding(self, encoding: str) -> None:
        self._reconfigure(page_encoding=encoding)
        self._db.set(page_encoding=encoding)

    def _rescope(self, scope: Scope) -> None:
        self._frontier.admission = replace(self._frontier.admission, scope=scope)
        self._reconfigure(scope=scope)

    def _reconfigure(self, **changes: Any) -> None:
        self._pool.context = replace(self._pool.context, config=replace(self.config, **changes))
