"""All that a process must know to read a crawl's documents."""

from dataclasses import dataclass

from crawlproject.policy.kinds import Kind
from crawlproject.policy.media import PAGES, PARSED, expected_type
from crawlproject.policy.names import file_name
from crawlproject.policy.priority import Priorities
from crawlproject.policy.scope import Scope
from crawlproject.policy.urls import QueryPolicy, extension_of

ONLINE = ""  # the target of a reference to something that was not saved


@dataclass(frozen=True)
class Config:
    scope: Scope
    query: QueryPolicy = QueryPolicy()
    priorities: Priorities = Priorities()
    mirror: bool = False
    detect_traps: bool = True
    year: int = 9999
    page_encoding: str = "utf-8"  # the start page's, which a script takes from disk unless it names its own

    def reads(self, media_type: str) -> bool:
        return media_type in (PARSED if self.mirror else PAGES)

    def predicted_file(self, key: str, kind: int) -> str:
        """The file that a URL will most likely have, so that a page can be written before its targets."""
        if kind == Kind.FORM and extension_of(key) != "html":
            return ONLINE
        if not self.scope.would_save(key, embedded=kind == Kind.ASSET):
            return ONLINE
        return file_name(key, expected_type(key), self.scope.site)
