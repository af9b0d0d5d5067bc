"""The link extractor of the presets."""

import re
from collections.abc import Iterable

from scrapy.http import Response
from scrapy.link import Link
from scrapy.linkextractors import LinkExtractor

Patterns = str | re.Pattern[str] | Iterable[str | re.Pattern[str]]


class PageLinks(LinkExtractor):
    """Gives the links of the page's one parse: `a`, `area`, frames and meta refreshes, of any file type."""

    def __init__(
        self,
        allow: Patterns = (),
        deny: Patterns = (),
        allow_domains: str | Iterable[str] = (),
        deny_domains: str | Iterable[str] = (),
    ) -> None:
        super().__init__(allow, deny, allow_domains, deny_domains)
        self._filters = bool(allow or deny or allow_domains or deny_domains)

    def extract_links(self, response: Response) -> list[Link]:
        links = [Link(url, text) for url, (_, text) in response.meta["attempt"].parsed.links.items()]
        return [link for link in links if self.matches(link.url)] if self._filters else links
