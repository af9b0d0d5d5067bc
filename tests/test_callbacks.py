"""The spiders' contracts, and their callbacks on replayed responses."""

import asyncio
import re

import pytest
import vcr
from scrapy import Request
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from crawlproject.fetch.errors import FetchError
from crawlproject.items import Page
from crawlproject.spiders.dry_run import dry_run
from crawlproject.spiders.presets import GraphSpider, LevelsSpider, MirrorSpider
from tests.running import PROJECT

HOME = "https://college.example/"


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


def outputs_of(spider_class, response, callback="parse_page", **arguments):
    """The response takes a crawl's own path: classifier, parser, rules, admission and frontier."""
    spider = spider_class.from_crawler(Crawler(spider_class), start=response.url, **arguments)

    async def collect():
        return [output async for output in getattr(spider, callback)(response)]

    return asyncio.run(collect())


def paths(requests):
    assert all(isinstance(request, Request) for request in requests)
    return sorted(request.url.removeprefix(HOME) for request in requests)


OWN = ["apply/", "map.pdf", "news?page=2", "video"]
spiders = pytest.mark.parametrize("spider_class", [MirrorSpider, LevelsSpider, GraphSpider])


@spiders
@pytest.mark.parametrize("callback", ["parse_page", "parse"])
@pytest.mark.parametrize("url", [HOME + "apply/"])
def test_a_page_gives_its_links_and_its_item(spider_class, callback, response, url):
    *requests, page = outputs_of(spider_class, response, callback)
    assert paths(requests) == ["forms/2.html"]
    assert isinstance(page, Page)
    assert (page.url, page.state, page.depth, page.title, page.links) == (
        url,
        "done",
        0,
        "Apply",
        [HOME + "forms/2.html"],
    )


@pytest.mark.parametrize("url", [HOME])
@pytest.mark.parametrize(
    ("spider_class", "arguments", "followed"),
    [
        (MirrorSpider, {}, OWN),
        (MirrorSpider, {"deny": "news|video"}, OWN[:2]),
        (LevelsSpider, {}, sorted([*OWN, "https://partner.example/"])),
        (GraphSpider, {"scope": "host"}, OWN),
    ],
)
def test_admission_decides_which_links_become_requests(spider_class, arguments, followed, response, url):
    *requests, page = outputs_of(spider_class, response, **arguments)
    assert paths(requests) == followed
    assert len(page.links) == 5


@spiders
@pytest.mark.parametrize("url", [HOME])
@pytest.mark.parametrize("status", [401, 202])
def test_the_classifier_decides_the_state(spider_class, response, url, status):
    (page,) = outputs_of(spider_class, response.replace(status=status))
    assert (page.state, page.status, page.links) == ("failed", status, [])


@spiders
@pytest.mark.parametrize("url", [HOME])
def test_a_failed_download_gives_an_item(spider_class, response, url):
    spider = spider_class.from_crawler(Crawler(spider_class), start=url)

    async def collect():
        async with dry_run(spider.crawler, spider.options, "", response) as (spider.crawl, attempt):
            failure = Failure(FetchError("the TLS certificate is not valid"))
            failure.request = Request(url, meta={"attempt": attempt})
            return [output async for output in spider.parse_failure(failure)]

    (page,) = asyncio.run(collect())
    assert (page.url, page.state, page.reason) == (url, "failed", "the TLS certificate is not valid")
