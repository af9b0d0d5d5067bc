"""Ends each visit once its item has been through the pipelines, whatever they did with it."""

from typing import Any

from scrapy.pipelines import ItemPipelineManager

from crawlproject.items import visit_of
from crawlproject.spiders.base import SiteSpider


class SettlingPipelines(ItemPipelineManager):
    async def process_item_async(self, item: Any) -> Any:
        try:
            return await super().process_item_async(item)
        finally:
            spider, visit = self.crawler and self.crawler.spider, visit_of(item)
            if visit and isinstance(spider, SiteSpider) and spider.crawl:
                spider.crawl.settle(visit)
