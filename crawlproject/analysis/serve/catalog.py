"""Which stored URL an address on the local server stands for, and the other way round."""

from typing import NamedTuple

from crawlproject.analysis.documents import SavedFile
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.policy import urls
from crawlproject.policy.names import OTHER_HOSTS
from crawlproject.policy.statuses import leads_elsewhere
from crawlproject.store import graph, runtime
from crawlproject.store.queries import served

_OTHER_HOSTS = f"/{OTHER_HOSTS}/"


class Copy(NamedTuple):
    url: str
    has_links: bool
    scripted: bool
    sha256: str
    undo: bytes | None
    file: SavedFile


class Redirect(NamedTuple):
    status: int
    url: str


class Catalog:
    """The crawled site is at the server's root, and each other host under `/_hosts/<host>/`."""

    def __init__(self, crawl: StoredCrawl) -> None:
        self._db, self.home = crawl.db, crawl.home
        self.site = urls.site_of(crawl.home)
        self._query = crawl.query
        self.is_whole = not runtime.loads_from_web(crawl.db)

    def address_of(self, url: str) -> str:
        url = urls.split_login(url)[0]
        rest = url[len(urls.origin_of(url)) :]
        if urls.site_of(url) != self.site:
            return _OTHER_HOSTS + urls.authority_of(url) + rest
        # Left as it is, a path that begins with two slashes would name a host.
        return "/." + rest if rest.startswith("//") else rest

    def link_to(self, url: str) -> str:
        """The local address if there is an answer at it, and else the live site's."""
        address = self.address_of(url)
        return address if self.find(address) else url

    def find(self, address: str) -> Copy | Redirect | None:
        spellings = self._urls_at(address)
        # A script may add a query to a file's name, as in search.html?q=, which the crawl never saw.
        for candidates in (spellings, [it.partition("?")[0] for it in spellings]):
            keys = [key for it in candidates for key in urls.identities(it)]
            ids = [it for key in keys if (it := served.id_of(self._db, key))]
            if ids:
                return next(filter(None, (self._answer(it, keys) for it in ids)), None)
        return None

    def _urls_at(self, address: str) -> list[str]:
        """With either scheme, and for the site itself with and without `www.`."""
        places = [(it, address) for it in (urls.authority_of(self.home), self.site, "www." + self.site)]
        if address.startswith(_OTHER_HOSTS):
            authority, _, rest = address.removeprefix(_OTHER_HOSTS).partition("/")
            places.insert(0, (authority, "/" + rest))
        schemes = (self.home.partition(":")[0], "https", "http")
        spelt = dict.fromkeys(f"{scheme}://{host}{rest}" for host, rest in places for scheme in schemes)
        return [self._query.clean(url) for it in spelt if (url := urls.resolve(it, self.home))]

    def _answer(self, url_id: int, keys_here: list[str]) -> Copy | Redirect | None:
        state, status, url, has_links, scripted, sha256, undo, *file = served.answer(self._db, url_id)
        if leads_elsewhere(state, status, has_copy=sha256 is not None):
            for target, fragment in graph.redirect_chain(self._db, url_id)[:1]:
                key, onward = served.key_and_url(self._db, target)
                # From http to https, say, the local address stays the same.
                if key not in keys_here:
                    return Redirect(status, f"{onward}#{fragment}" if fragment else onward)
        return Copy(url, has_links, scripted, sha256, undo, SavedFile(*file)) if sha256 else None
