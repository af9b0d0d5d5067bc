"""A user's own rules, callbacks, middlewares and pipelines work as in any Scrapy project."""

import json

import pytest

from tests.running import crawl_words
from tests.server import Reply, links, redirect

OWN_CODE = """
from scrapy import Request
from scrapy.exceptions import DropItem, IgnoreRequest
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from crawlproject.spiders.presets import MirrorSpider

class Shop(MirrorSpider):
    name = "shop"
    currency = "EUR"
    rules = [
        Rule(LinkExtractor(restrict_css=".items"), callback="parse_item", cb_kwargs={"kind": "item"}, process_request="mark"),
        Rule(LinkExtractor(restrict_css=".pages")),
    ]

    def mark(self, request, response):
        return None if "secret" in request.url else request.replace(headers={"X-Rule": "items"})

    def parse_item(self, response, kind):
        yield {"name": response.css("h1::text").get(), "kind": kind, "currency": self.currency}
        yield Request(response.urljoin("/price"), self.parse_price)
        yield Request(response.urljoin("/closed"), self.parse_price)

    def parse_price(self, response):
        yield {"price": response.text}

class Downloader:
    def process_request(self, request):
        if "ignored" in request.url:
            raise IgnoreRequest
        request.headers["X-Own"] = "yes"

    def process_response(self, request, response):
        return request.replace(dont_filter=True) if response.status == 418 else response

class Filter:
    async def process_spider_output(self, response, result):
        async for output in result:
            if not ("filtered" in output.url if isinstance(output, Request) else "swallowed" in output.url):
                yield output

class Pipeline:
    def process_item(self, item):
        if "dropped" in item.url:
            raise DropItem("unwanted")
        return item
"""


@pytest.fixture(autouse=True)
def own_code(user):
    (user.folder / "own.py").write_text(OWN_CODE)


def test_rules_decide_what_is_followed_and_call_back(user, serve):
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /closed",
            "/": f"<p class=items>{links('/a', '/secret')}<p class=pages>{links('/2')}<p>{links('/ad')}",
            "/2": f"<p class=items>{links('/old')}",
            "/old": redirect("/b"),
            "/a": f"<h1>A</h1><p class=pages>{links('/3')}",
            "/b": "<h1>B</h1>",
            "/price": redirect("/price2"),
            "/price2": "9",
        }
    )
    for _ in ("crawl", "update"):
        site.hits.clear()
        user.run(
            *crawl_words("shop", site.url, output="copy", currency="SEK", SPIDER_MODULES="own"),
            "-O",
            "items.jsonl",
        )
        items = [json.loads(line) for line in (user.folder / "items.jsonl").read_text().splitlines()]
        own = sorted((item for item in items if "url" not in item), key=str)
        assert own == [*({"name": name, "kind": "item", "currency": "SEK"} for name in "AB"), {"price": "9"}]
        assert sorted(site.paths) == ["/", "/2", "/a", "/b", "/old", "/price", "/price2"]
        assert [hit.headers["X-Rule"] for hit in site.hits if hit.path == "/a"] == ["items"]
        assert f'href="{site.url}ad"'.encode() in user.files()["index.html"]


def test_middlewares_and_pipelines(user, serve):
    teapot = iter([Reply("", 418)])
    site = serve({"/": links("/ignored", "/filtered", "/dropped", "/swallowed", "/retried")})
    site.routes |= {
        "/retried": lambda _: next(teapot, "second try"),
        "/dropped": links("/behind"),
        "*": "page",
    }
    user.mirror(
        site.url,
        DOWNLOADER_MIDDLEWARES='{"own.Downloader": 543}',
        SPIDER_MIDDLEWARES='{"own.Filter": 543}',
        ITEM_PIPELINES='{"own.Pipeline": 300}',
    )
    assert site.counts == {"/": 1, "/dropped": 1, "/behind": 1, "/swallowed": 1, "/retried": 2}
    assert {hit.headers["X-Own"] for hit in site.hits} == {"yes"}
    assert set(user.files()) == {"index.html", "behind.html", "retried.html"}
