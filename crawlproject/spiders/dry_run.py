"""Takes one response through a crawl that stores nothing: for contracts, tests and `scrapy parse`."""

import io
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from scrapy.crawler import Crawler
from scrapy.http import Response

from crawlproject.console import Console
from crawlproject.engine.attempt import Attempt
from crawlproject.engine.crawl import Crawl
from crawlproject.engine.options import Options
from crawlproject.policy import urls


@asynccontextmanager
async def dry_run(
    crawler: Crawler, options: Options, rules: str, response: Response
) -> AsyncIterator[tuple[Crawl, Attempt]]:
    """A crawl that starts at the response's URL, and the attempt that the response answers."""
    start = options.query.clean(urls.typed_url(response.url))
    alone = replace(options, starts=(start,), output=None, results=None, sitemap=False, obey_robots=False)
    crawl = Crawl(crawler, alone, Console(io.StringIO(), hide_links=False), rules, dry=True)
    try:
        attempt = crawl.next_attempt()
        assert attempt
        yield crawl, attempt
    finally:
        await crawl.pool.close()
        crawl.release()
