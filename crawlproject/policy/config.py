"""All that a process must know to read a crawl's documents."""

from dataclasses import dataclass
from functools import cached_property

from crawlproject.policy.admission import Admission
from crawlproject.policy.kinds import Kind, Role, State
from crawlproject.policy.media import LINKING, PAGES, PARSED, expected_type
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
    page_encoding: str = "utf-8"  # the start page's, which a script takes from disk unless it names its own
    runs_scripts: bool = False  # the mirror's scripts are edited to run from disk
    apart: frozenset[str] = frozenset()  # see `urls.identity`
    check_links: bool = False

    def reads(self, media_type: str) -> bool:
        return media_type in (PARSED if self.mirror else LINKING if self.check_links else PAGES)

    def predicted_file(self, key: str, kind: int) -> str:
        """The file that a URL will most likely have, so that a page can be written before its targets."""
        if kind == Kind.FORM and extension_of(key) != "html":
            return ONLINE
        roles = Role.ASSET if kind == Kind.ASSET else Role.PAGE | Role.LINKED
        if self._admission.judge(key, roles, 1, 0).state != State.QUEUED:
            return ONLINE
        expected = expected_type(key)
        name = file_name(key, expected, self.scope.site)
        return name if self.scope.types.keeps(name, expected) else ONLINE

    @cached_property
    def _admission(self) -> Admission:
        """As far as a URL alone can tell, without its depth."""
        return Admission(self.scope, mirror=True)
