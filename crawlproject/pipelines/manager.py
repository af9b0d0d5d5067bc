"""Makes sure that each page is recorded, also if a pipeline drops its item."""

from typing import Any

from scrapy.pipelines import ItemPipelineManager

from crawlproject.component import attempt_of
from crawlproject.spiders.base import SiteSpider


class RecordingPipelines(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        assert self.crawler
        assert isinstance(self.crawler.spider, SiteSpider)
        result = await self._process_and_record(item, self.crawler.spider)
        self.crawler.stats.inc_value("item_scraped_count")
        return result

    async def _process_and_record(self, item: Any, spider: SiteSpider) -> Any:
        crawl, attempt = spider.crawl, attempt_of(item, spider)
        if crawl is None or attempt is None:
            return await super().process_item_async(item)
        try:
            result = await super().process_item_async(item)
        except Exception:
            crawl.record(attempt)
            raise
        if crawl.tree and crawl.dispatcher.open.get(attempt.lease.id) is attempt:
            crawl.control.stop(
                f"a pipeline in ITEM_PIPELINES turned a Page into {type(result).__name__}, which cannot be"
                " saved; return the Page or a copy with its id, raise DropItem, or give it a number above 820"
            )
        else:
            crawl.record(attempt)
        return result
