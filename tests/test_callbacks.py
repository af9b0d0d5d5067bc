"""The spiders' contracts, and their callback on replayed responses."""

import asyncio
import re

import pytest
import vcr
from scrapy import Request
from scrapy.crawler import Crawler

from crawlproject.items import Page
from crawlproject.spiders.presets import GraphSpider, LevelsSpider, MirrorSpider
from tests.running import PROJECT


@pytest.mark.parametrize("spider", ["mirror", "levels", "graph"])
def test_contracts_run_offline_and_hold(user, spider):
    result = user.run("check", spider)
    assert int(re.search(r"Ran (\d+) contracts", result.err)[1]) >= 7
    assert list(user.folder.iterdir()) == []


@pytest.fixture
def vcr_settings():
    """For scrapy-mock's `response`: replay only, and one cassette for all spiders."""
    cassette = str(PROJECT / "tests/cassettes/college.yaml")
    return vcr.VCR(record_mode="none", path_transformer=lambda _: cassette)


@pytest.mark.parametrize("spider_class", [MirrorSpider, LevelsSpider, GraphSpider])
@pytest.mark.parametrize(
    ("url", "title", "targets"),
    [
        ("https://college.example/", "College", ["apply/", "map.pdf", "news?page=2", "video"]),
        ("https://college.example/apply/", "Apply", ["forms/2.html"]),
    ],
)
def test_parse_page(spider_class, response, url, title, targets):
    spider = spider_class.from_crawler(Crawler(spider_class), start=url)

    async def outputs():
        return [output async for output in spider.parse_page(response)]

    *requests, page = asyncio.run(outputs())
    expected = [f"https://college.example/{target}" for target in targets]
    assert all(isinstance(request, Request) for request in requests)
    assert sorted(request.url for request in requests) == expected
    assert isinstance(page, Page)
    assert (page.url, page.title, sorted(page.links)) == (url, title, expected)
