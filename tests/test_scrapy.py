"""What a Scrapy user writes works, or is refused by name before the first request."""

import json

import pytest

from crawlproject.engine.scrapy_settings import REFUSED
from tests.running import crawl_words
from tests.server import PNG, Reply, links, redirect

HEAD = """
import dataclasses
from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.robotstxt import ProtegoRobotParser
from scrapy.spiders import Rule
from crawlproject.extractor import PageLinks
from crawlproject.spiders.presets import GraphSpider, MirrorSpider
"""


def crawl_own(user, code, start=None, status=0, **options):
    """Runs the spider `own`, and returns the items of its own callbacks."""
    (user.folder / "own.py").write_text(HEAD + code)
    result = user.run(
        *crawl_words("own", start, SPIDER_MODULES="own", **options), "-O", "items.jsonl", status=status
    )
    if status:
        return result
    items = map(json.loads, (user.folder / "items.jsonl").read_text().splitlines())
    return [item for item in items if "state" not in item]


def test_start_urls_and_allowed_domains(user, serve):
    other, stranger = serve({"*": "other"}, host="127.0.0.2"), serve({"*": "stranger"}, host="127.0.0.3")
    site = serve({"/": links("/a", other.url, stranger.url), "/a": "a"})
    crawl_own(
        user,
        f"""
class Own(GraphSpider):
    name, start_urls, allowed_domains = "own", ["{site.url}"], ["127.0.0.1", "127.0.0.2"]
    def parse_start_url(self, response):
        yield Request("{stranger.url}own", self.parse_start_url)
""",
    )
    assert (site.paths, other.paths, stranger.hits) == (["/", "/a"], ["/"], [])


def test_a_url_in_allowed_domains_is_refused(user):
    code = "class Own(GraphSpider):\n    name, allowed_domains = 'own', ['https://example.org/']"
    assert "allowed_domains takes names" in crawl_own(user, code, status=2).err


def test_priority_and_link_text(user, serve):
    anchors = "<a href=/low>Low</a><a href=/plain>Plain</a><a href=/old>High</a>"
    site = serve({"/": anchors, "/old": redirect("/high"), "/plain": anchors, "*": "page"})
    items = crawl_own(
        user,
        """
class Own(GraphSpider):
    name = "own"
    rules = [Rule(PageLinks(), callback="parse_link", follow=True, process_request="rank")]
    def rank(self, request, response):
        return request.replace(priority={"Low": -1, "High": 3}.get(request.meta["link_text"], 0))
    def parse_link(self, response):
        yield {"text": response.meta["link_text"]}
        if response.url.endswith("/low"):
            yield from (Request(response.urljoin(f"/own{n}"), self.ignore, priority=n) for n in (1, 3, 2))
    def ignore(self, response):
        pass
""",
        site.url,
        CONCURRENT_REQUESTS=1,
    )
    assert site.paths[:5] == ["/", "/old", "/high", "/plain", "/low"]
    assert site.paths.index("/own3") < site.paths.index("/own2")
    assert [item["text"] for item in items] == ["High", "Plain", "Low"]


def test_a_rule_calls_back_for_what_a_sitemap_lists_too(user, serve):
    site = serve(
        {
            "/": links("/1"),
            "/1": links("/2"),
            "/2": links("/item/a"),
            "/orphan": Reply(links("/item/b"), delay=0.3),
            "*": "item",
        }
    )
    site.routes["/sitemap.xml"] = "\n".join(site.url + it for it in ("item/a", "item/b", "orphan"))
    code = """
class Own(MirrorSpider):
    name = "own"
    rules = [Rule(LinkExtractor(allow="/item/"), callback="parse_item"), Rule(LinkExtractor())]
    def parse_item(self, response):
        yield {"item": response.url[-1]}
"""
    assert crawl_own(user, code, site.url, sitemap="yes") == [{"item": "a"}, {"item": "b"}]
    assert site.counts["/item/a"] == 1


def test_a_request_without_a_callback_goes_to_the_rules(user, serve):
    site = serve({"/": "home", "/hidden": links("/behind"), "/behind": "behind"})
    code = """
class Own(MirrorSpider):
    name = "own"
    def parse_start_url(self, response):
        yield Request(response.urljoin("/hidden"))
"""
    crawl_own(user, code, site.url, output="copy")
    assert set(user.files()) == {"index.html", "hidden.html", "behind.html"}


@pytest.mark.parametrize(
    "returned", ["dataclasses.replace(item, title='x')", "dataclasses.asdict(item)", "None"]
)
def test_a_pipeline_may_return_a_copy_and_nothing_else(user, serve, returned):
    site = serve({"/": links("/a"), "/a": "a"})
    (user.folder / "own.py").write_text(
        f"{HEAD}class Pipeline:\n    def process_item(self, item):\n        return {returned}"
    )
    is_page = "replace" in returned
    result = user.mirror(
        site.url, int(not is_page), results="results.txt", ITEM_PIPELINES='{"own.Pipeline": 300}'
    )
    if is_page:
        assert (set(user.files()), user.levels()) == (
            {"index.html", "a.html"},
            [[site.url], [site.url + "a"]],
        )
    else:
        assert "a pipeline in ITEM_PIPELINES" in result.err


def test_the_http_cache_replays_only_whole_responses(user, serve):
    site = serve(
        {"/": links("/big.zip", "/a"), "/big.zip": b"z" * 2_000_000, "/a": "<img src=/i.png>", "/i.png": PNG}
    )
    cache = {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": user.folder / "cache"}
    user.mirror(site.url)
    files = user.files()
    for output in ("copy", "second", "third"):  # an update's 304s, then two fresh crawls
        site.hits.clear()
        user.copy = user.folder / output
        user.crawl("mirror", site.url, output=output, **cache)
        assert user.files() == files
    assert site.paths == ["/big.zip"]


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ({}, "/from"),
        ({"REFERER_ENABLED": False}, None),
        ({"REFERRER_POLICY": "no-referrer"}, None),
        ({"REFERRER_POLICY": "origin"}, "/"),
    ],
)
def test_referer(user, serve, settings, sent):
    site = serve({"/from": links("/to"), "/to": "page"})
    user.crawl("graph", site.url + "from", **settings)
    assert site.hits[-1].headers["Referer"] == (sent and site.origin + sent)


def test_redirect_and_url_length_limits(user, serve):
    site = serve(
        {"/": links("/1", "/" + "long" * 30), "/1": redirect("/2"), "/2": redirect("/3"), "*": "page"}
    )
    result = user.crawl("graph", site.url, REDIRECT_MAX_TIMES=1, URLLENGTH_LIMIT=100)
    assert site.paths == ["/", "/1", "/2"]
    assert "more than 1 redirects" in result.err
    assert "longer than 100 characters" in result.err


def test_robotstxt_parser(user, serve):
    site = serve({"/robots.txt": "", "/": links("/a", "/b"), "*": "page"})
    code = "class Parser(ProtegoRobotParser):\n    def allowed(self, url, user_agent):\n        return not url.endswith('/b')"
    (user.folder / "own.py").write_text(HEAD + code)
    user.crawl("graph", site.url, ROBOTSTXT_PARSER="own.Parser")
    assert site.paths == ["/", "/a"]


def test_robots_txt_may_name_any_product_in_the_user_agent(user, serve):
    rules = "User-agent: MyBot\nDisallow: /b\n\nUser-agent: examplebot\nDisallow: /"
    site = serve({"/robots.txt": rules, "/": links("/a", "/b"), "*": "page"})
    user.crawl(
        "graph", site.url, USER_AGENT="Mozilla/5.0 (compatible; MyBot/1.0; +https://a.example/examplebot)"
    )
    assert site.paths == ["/", "/a"]


def test_autothrottle_speeds_up_on_304s(user, serve):
    site = serve({"/": links("/1", "/2", "/3"), "*": "page"})
    user.mirror(site.url)
    words = crawl_words(
        "mirror",
        site.url,
        output="copy",
        AUTOTHROTTLE_ENABLED=True,
        AUTOTHROTTLE_DEBUG=True,
        AUTOTHROTTLE_START_DELAY=2,
    )
    changes = [
        line.split("(")[1] for line in user.run(*words, "-L", "INFO").err.splitlines() if "| delay:" in line
    ]
    assert any(change.startswith("-") for change in changes)


OTHER_VALUES = {"REDIRECT_ENABLED": False, "METAREFRESH_ENABLED": False, "REDIRECT_HTTP_CODES": "301"}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, OTHER_VALUES.get(name, 7)) for name in REFUSED),
        ("DOWNLOAD_MAXSIZE", "10M"),
        ("CLOSESPIDER_PAGECOUNT", "many"),
        ("COOKIES_ENABLED", "nein"),
        ("REFERRER_POLICY", "sometimes"),
        ("ROBOTSTXT_PARSER", "no.such.Parser"),
        ("REDIRECT_MAX_TIMES", 21),
        ("URLLENGTH_LIMIT", 9000),
    ],
)
def test_refused_by_name(user, serve, name, value):
    site = serve({})
    assert user.mirror(site.url, status=2, **{name: value}).err.startswith(f"error: {name} ")
    assert site.hits == []


def test_shell_parse_and_fetch(user, serve):
    site = serve(
        {"/": "<title>Home</title>" + links("/a", "https://elsewhere.example/"), "/a": "<title>Inner</title>"}
    )
    assert (
        user.run("shell", "--spider=mirror", site.url, "-c", "response.css('title::text').get()").out
        == "Home\n"
    )
    parsed = user.run("parse", "--spider=mirror", "--depth=2", "--verbose", site.url).out
    assert "'Inner'" in parsed
    assert f"<GET {site.url}a>" in parsed
    assert "<GET https://elsewhere" not in parsed
    assert "Inner" in user.run("fetch", "--spider=mirror", site.url + "a").out
    assert list(user.folder.iterdir()) == []
