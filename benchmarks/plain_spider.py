"""The baseline: a `CrawlSpider` on Scrapy's defaults that saves each file, and rewrites no links."""

import argparse
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class PlainSpider(CrawlSpider):
    name = "plain"

    def __init__(self, url: str, output: Path) -> None:
        links = LinkExtractor(
            allow="^" + re.escape(url),
            tags=("a", "area", "img", "link", "script"),
            attrs=("href", "src"),
            deny_extensions=(),
        )
        self.rules = (Rule(links, callback="save", follow=True),)
        self.start_urls = [url]
        self.output = output
        super().__init__()

    def parse_start_url(self, response: Response, **kwargs: Any) -> None:
        self.save(response)

    def save(self, response: Response) -> None:
        path = urlsplit(response.url).path
        file = self.output / (path + "index.html" if path.endswith("/") else path).lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(response.body)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("output", type=Path)
    parser.add_argument("--connections", type=int)
    args = parser.parse_args()
    settings: dict[str, Any] = {
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    if args.connections:
        settings["CONCURRENT_REQUESTS_PER_DOMAIN"] = args.connections
    process = AsyncCrawlerProcess(settings)
    process.crawl(PlainSpider, url=args.url, output=args.output)
    process.start()


if __name__ == "__main__":
    main()
