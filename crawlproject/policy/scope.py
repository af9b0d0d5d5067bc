"""Which URLs belong to a crawl."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from publicsuffixlist import PublicSuffixList

from crawlproject.policy.filetypes import FileTypes
from crawlproject.policy.urls import authority_of, folder_of, host_of, identity, origin_of, path_of, site_of

_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_ALL_TYPES = FileTypes()


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def is_public_suffix(name: str) -> bool:
    return bool(_suffixes().is_public(name))


@lru_cache(maxsize=4096)
def _domain(origin: str) -> str:
    """The registrable domain. An address or a bare name has none, and stands for itself, with its port."""
    host = host_of(origin + "/")
    domain = None if _ADDRESS.fullmatch(host) else _suffixes().privatesuffix(host)
    return domain or authority_of(origin + "/")


def _path_prefix(url: str) -> str:
    path = path_of(identity(url))
    if path.endswith("/") or "." in path.rpartition("/")[2]:
        return path_of(folder_of(identity(url)))
    return path + "/"


@dataclass(frozen=True)
class Scope:
    start: str
    home: str  # where the start's redirects led
    pages: str = "host"
    assets: str = "any"
    allow: str = ""
    deny: str = ""
    allowed_domains: tuple[str, ...] = ()  # with their subdomains; none means no limit
    types: FileTypes = _ALL_TYPES
    other_roots: frozenset[str] = frozenset()  # what further starts add; see `with_starts`

    def with_starts(self, starts: Iterable[str]) -> Scope:
        """Each start brings its own host or folder. Only those are kept, as every worker gets a copy."""
        if self.pages in ("page", "any") and self.assets == "any":
            return self
        roots = {origin_of(it) + (_path_prefix(it) if self.pages == "path" else "/") for it in starts}
        roots.discard(origin_of(self.home) + (self.prefix if self.pages == "path" else "/"))
        return self if roots <= self.other_roots else replace(self, other_roots=self.other_roots | roots)

    @cached_property
    def site(self) -> str:
        return site_of(self.home)

    @cached_property
    def prefix(self) -> str:
        """The folder of `scope=path`. A start that redirects further down does not narrow it."""
        asked = _path_prefix(self.start)
        return asked if path_of(identity(self.home)).startswith(asked) else _path_prefix(self.home)

    @cached_property
    def domain(self) -> str:
        return _domain(origin_of(self.home))

    @cached_property
    def summary(self) -> str:
        """Equal for two scopes that take the same URLs."""
        prefix = self.prefix if self.pages == "path" else ""
        parts = [self.site, self.pages, prefix, self.assets, self.allow, self.deny, *self.allowed_domains]
        if self.types or self.other_roots:
            parts.append(hashlib.sha256(repr((self.types, sorted(self.other_roots))).encode()).hexdigest())
        return "\n".join(parts)

    def covers_page(self, url: str) -> bool:
        """With `scope=page` no link is followed: the starts are taken for being starts."""
        if self.pages != "path":
            return self.pages != "page" and self._covers(self.pages, url)
        folders = self._folders.get(site_of(url), ())
        path = path_of(identity(url)) + "/"
        return any(path[: slash.end()] in folders for slash in re.finditer("/", path))

    def covers_asset(self, url: str) -> bool:
        return self._covers(self.assets, url)

    def covers_document(self, url: str) -> bool:
        """Whether a linked file is the site's own. Even `assets=any` does not take the whole web's."""
        return self._covers("host" if self.assets == "host" else "domain", url)

    def allows_domain(self, url: str) -> bool:
        return not self.allowed_domains or any(
            f".{host_of(url)}".endswith(f".{it}") for it in self.allowed_domains
        )

    def allows(self, url: str) -> bool:
        return not self.allow or re.search(self.allow, url) is not None

    def denies(self, url: str) -> bool:
        return bool(self.deny) and re.search(self.deny, url) is not None

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        folders = {self.site: {self.prefix}}
        for root in self.other_roots:
            folders.setdefault(site_of(root), set()).add(path_of(root))
        return folders

    @cached_property
    def _last_labels(self) -> set[str]:
        return {host_of(it).rpartition(".")[2] for it in (self.home, *self.other_roots)}

    @cached_property
    def _domains(self) -> set[str]:
        return {self.domain, *(_domain(origin_of(it)) for it in self.other_roots)}

    def _covers(self, width: str, url: str) -> bool:
        if site_of(url) in self._folders:
            return True
        if not self.allows_domain(url):
            return False
        if width == "any":
            return True
        # The comparison of last labels spares most crawls from loading the suffix list.
        if width != "domain" or host_of(url).rpartition(".")[2] not in self._last_labels:
            return False
        return _domain(origin_of(url)) in self._domains
