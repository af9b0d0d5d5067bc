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


SIGNALS = """
import json
from collections import Counter
from scrapy import signals

NAMES = "request_reached_downloader response_downloaded request_left_downloader response_received item_scraped"

class Listener:
    @classmethod
    def from_crawler(cls, crawler):
        self = cls()
        self.counts, self.stats = Counter(), crawler.stats
        for name in NAMES.split():
            crawler.signals.connect(lambda name=name: self.counts.update([name]), getattr(signals, name), weak=False)
        crawler.signals.connect(self.closed, signals.spider_closed)
        return self

    def closed(self):
        stats = {name: self.stats.get_value(name) for name in ("item_scraped_count", "response_received_count")}
        open("heard.json", "w").write(json.dumps({**self.counts, **stats}))

class Idle:
    pass
"""


@pytest.mark.parametrize(
    "middlewares", ["{}", '{"listening.Idle": 500}'], ids=["one task", "Scrapy's engine"]
)
def test_signals_and_statistics_are_the_same_with_and_without_a_spider_middleware(user, serve, middlewares):
    (user.folder / "listening.py").write_text(SIGNALS)
    site = serve({"/": links("/a", "/gone", "/old"), "/a": links("/b"), "/b": "b", "/old": redirect("/b")})
    user.mirror(site.url, EXTENSIONS='{"listening.Listener": 0}', SPIDER_MIDDLEWARES=middlewares)
    heard = json.loads((user.folder / "heard.json").read_text())
    assert heard.pop("item_scraped") == heard.pop("item_scraped_count") == 5
    assert list(heard.values()) == [len(site.hits)] * 5
