"""Ends each visit once its item has been through the pipelines, whatever they did with it."""

from typing import Any

from scrapy.pipelines import ItemPipelineManager

from crawlproject.items import attempt_of
from crawlproject.spiders.base import SiteSpider


class SettlingPipelines(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        try:
            return await super().process_item_async(item)
        finally:
            spider, attempt = self.crawler and self.crawler.spider, attempt_of(item)
            if attempt and isinstance(spider, SiteSpider) and spider.crawl:
                spider.crawl.settle(attempt)
