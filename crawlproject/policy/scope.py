"""Which URLs belong to a crawl."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

from publicsuffixlist import PublicSuffixList

from crawlproject.policy.media import is_image_url
from crawlproject.policy.urls import authority_of, folder_of, host_of, identity, origin_of, path_of, site_of

_ADDRESS = re.compile(r"[\d.]+|.*:.*")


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
    assets: str = "domain"
    allow: str = ""
    deny: str = ""

    @cached_property
    def site(self) -> str:
        return site_of(self.home)

    @cached_property
    def prefix(self) -> str:
        """The folder of `scope=path`. A start that redirects further down does not narrow it."""
        asked = _path_prefix(self.start)
        return asked if path_of(identity(self.home)).startswith(asked) else _path_prefix(self.home)

    @cached_property
    def summary(self) -> str:
        """Equal for two scopes that take the same URLs."""
        prefix = self.prefix if self.pages == "path" else ""
        return "\n".join([self.site, self.pages, prefix, self.assets, self.allow, self.deny])

    def covers_page(self, url: str) -> bool:
        if not self._covers(self.pages, url):
            return False
        return self.pages != "path" or (path_of(identity(url)) + "/").startswith(self.prefix)

    def covers_asset(self, url: str) -> bool:
        return self._covers(self.assets, url)

    def allows(self, url: str) -> bool:
        return not self.allow or re.search(self.allow, url) is not None

    def denies(self, url: str) -> bool:
        return bool(self.deny) and re.search(self.deny, url) is not None

    def would_save(self, url: str, *, embedded: bool) -> bool:
        """Whether a mirror takes this URL, as far as the URL alone can tell."""
        if self.denies(url):
            return False
        if (embedded or is_image_url(url)) and self.covers_asset(url):
            return True
        return not embedded and self.covers_page(url) and self.allows(url)

    def _covers(self, width: str, url: str) -> bool:
        if width == "any" or site_of(url) == self.site:
            return True
        if width != "domain":
            return False
        # The comparison of last labels spares most crawls from loading the suffix list.
        if host_of(url).rpartition(".")[2] != host_of(self.home).rpartition(".")[2]:
            return False
        return _domain(origin_of(url)) == _domain(origin_of(self.home))
