"""Records each page and its links in the crawl's database."""

from typing import Any

from crawlproject.component import Component, attempt_of


class StorePipeline(Component):
    def process_item(self, item: Any) -> Any:
        if self.spider.crawl and (attempt := attempt_of(item, self.spider)):
            self.spider.crawl.record(attempt)
        return item
