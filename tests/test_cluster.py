"""A crawl on a healthy cluster gives what a local one does, under the same rules."""

import base64
import threading
from itertools import pairwise

import psutil
import pytest

from crawlproject.fetch.cluster.task import LARGEST_FILE
from tests.cluster import Dask, all_results, crawl_all, stat, varied_routes
from tests.running import crawl_words, wait_for
from tests.server import Reply, links


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster.add_workers("ann", "bob")


@pytest.fixture
def on(dask):
    return {"DASK_SCHEDULER": dask.address, "LOG_FILE": "log"}


def fan(count, **reply):
    return {"/": links(*(f"/{n}.html" for n in range(count)))} | {
        f"/{n}.html": Reply(f"<title>{n}</title>page {n}", **reply) for n in range(count)
    }


def test_mirror_levels_and_graph_are_those_of_a_local_crawl(serve, user, other_user, on):
    site = serve(varied_routes())
    crawl_all(other_user, site.url)
    local_hits = site.counts
    site.hits.clear()
    crawl_all(user, site.url, **on)
    assert all_results(user) == all_results(other_user)
    assert site.counts == local_hits
    assert stat(user, "fetched_by_workers") == len(site.hits) > 50
    assert stat(user, "fetched_by_coordinator") == 0


def test_an_update_fetches_what_changed_and_keeps_the_names(serve, user, other_user, on):
    site = serve({"/": links("/A.html", "/a.html"), "/A.html": "upper", "/a.html": "lower"})
    user.mirror(site.url)
    site.routes["/a.html"] = links("/a.html", "/A.html")
    other_user.mirror(site.url)
    site.hits.clear()
    user.mirror(site.url, **on)
    assert [hit.path for hit in site.hits if hit.status == 200] == ["/a.html"]
    assert user.files() == other_user.files()


@pytest.mark.parametrize("spider", ["levels", "graph"])
def test_only_links_travel_back(serve, user, on, spider):
    site = serve(fan(5) | {"/robots.txt": "# all are welcome"})
    user.crawl(spider, site.url, **on)
    assert stat(user, "fetched_by_workers") == 7
    assert stat(user, "body_bytes_returned") == len("# all are welcome")


def test_requests_go_in_batches(serve, user, on):
    user.crawl("graph", serve(fan(400)).url, **on)
    assert stat(user, "tasks") < 400 / 2


def test_a_users_rules_and_requests_get_their_bodies(serve, user, on):
    site = serve({"/": links("/a.html"), "/a.html": "<h1>Ants</h1>", "/more": "hills", "/form": "thanks"})
    (user.folder / "mine.py").write_text("""
from scrapy import Request
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import Rule
from crawlproject.spiders.base import SiteSpider

class Mine(SiteSpider):
    name = "mine"
    rules = (Rule(LinkExtractor(), callback="heading"),)

    def heading(self, response):
        print("got", response.css("h1::text").get())
        yield Request(response.urljoin("/more"), self.more)
        yield Request(response.urljoin("/form"), self.more, method="POST")

    def more(self, response):
        print("got", response.text)
""")
    out = user.crawl("mine", site.url, SPIDER_MODULES="mine", **on).out
    assert {"got Ants", "got hills", "got thanks"} <= set(out.splitlines())
    assert stat(user, "fetched_by_coordinator") == 1  # Dask might send the POST twice


def test_a_page_that_a_middleware_changes_is_read_as_changed(serve, user, on):
    site = serve({"/": links("/old.html"), "/new.html": "new"})
    (user.folder / "mine.py").write_text("""
class Rename:
    def process_response(self, request, response):
        return response.replace(body=response.body.replace(b"old", b"new"))
""")
    user.crawl("levels", site.url, DOWNLOADER_MIDDLEWARES='{"mine.Rename": 400}', **on)
    assert site.paths == ["/", "/new.html"]


def test_the_coordinator_streams_large_files_itself(serve, user, on):
    large = bytes(range(256)) * (LARGEST_FILE // 256 + 1)
    site = serve({"/": links("/a.zip", "/b.zip"), "/a.zip": large, "/b.zip": lambda _: Reply([large])})
    user.mirror(site.url, **on)
    assert user.files()["a.zip"] == user.files()["b.zip"] == large
    assert stat(user, "fetched_by_coordinator") == 2
    assert stat(user, "body_bytes_returned") < 1000


def test_robots_and_size_limits_hold(serve, user, on):
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "/": links("/secret.html", "/big.zip"),
            "/big.zip": bytes(5000),
        }
    )
    assert "Skipped 1 URL (too large)" in user.mirror(site.url, DOWNLOAD_MAXSIZE=1000, **on).out
    assert site.paths == ["/", "/big.zip"]


def test_the_address_guard_holds_on_workers(serve, user, on):
    inside = serve({"*": "private"})
    by_name = inside.url.replace("127.0.0.1", "localhost")
    # The sample site counts as public, and is answered without a network.
    (user.folder / "mine.py").write_text(f"""
from scrapy import Request
from crawlproject.spiders.base import SiteSpider

class Mine(SiteSpider):
    name = "mine"

    def parse_start_url(self, response):
        for url in {[inside.url, by_name]}:
            yield Request(url, print, errback=self.refused, meta={{"dont_obey_robotstxt": True}})

    def refused(self, failure):
        print("refused:", failure.value)
""")
    out = user.crawl("mine", SPIDER_MODULES="mine", max_pages=1, ROBOTSTXT_OBEY=False, **on).out
    assert "refused: 127.0.0.1 is a private address" in out
    assert "refused: localhost has a private address" in out
    assert stat(user, "tasks") > 0
    assert inside.hits == []


def test_credentials_reach_the_start_and_nothing_else(serve, user, dask, on):
    other = serve({"/": "elsewhere"}, host="127.0.0.2")
    site = serve({"/": Reply(links(other.url), headers={"Set-Cookie": "id=crumb"})})
    user.crawl("graph", site.url.replace("//", "//me:sesame@"), **on)
    token = base64.b64encode(b"me:sesame").decode()
    assert {hit.headers["Authorization"] for hit in site.hits} == {f"Basic {token}"}
    assert {(hit.headers["Authorization"], hit.headers["Cookie"]) for hit in other.hits} == {(None, None)}
    logs = "".join(map(dask.log, dask.processes)) + (user.folder / "log").read_text()
    assert token not in logs
    assert "sesame" not in logs


def test_a_hosts_limit_holds_across_workers(serve, user, on):
    site = serve(fan(40, delay=0.03))
    user.mirror(site.url, CONCURRENT_REQUESTS_PER_DOMAIN=3, **on)
    assert site.most_busy == 3


def test_a_delay_holds_across_workers_and_ports(serve, user, on):
    other = serve(fan(3))
    site = serve(fan(3) | {"/0.html": links(other.url)})
    user.crawl("graph", site.url, DOWNLOAD_DELAY=0.1, **on)
    times = sorted(hit.time for hit in site.hits + other.hits)
    assert len(times) == 10
    assert min(later - earlier for earlier, later in pairwise(times)) >= 0.099


def test_a_slow_url_does_not_hold_back_its_batch_and_no_port_is_opened(serve, user, on):
    release = threading.Event()
    site = serve(
        {
            "/": links("/slow.html", "/quick.html"),
            "/slow.html": lambda _: release.wait(60) and "slow",
            "/quick.html": links("/next.html"),
            "/next.html": "next",
        }
    )
    crawl = user.launch(*crawl_words("graph", site.url, DOWNLOAD_TIMEOUT=120, **on))
    wait_for(lambda: "/next.html" in site.paths, 30)
    states = {connection.status for connection in psutil.Process(crawl.pid).net_connections()}
    release.set()
    assert not user.finish(crawl).failures
    assert site.counts["/slow.html"] == 1
    assert states == {psutil.CONN_ESTABLISHED}


def test_the_latency_is_the_hosts_however_long_the_batch_takes(serve, user, on):
    site = serve(fan(2) | {"/0.html": Reply("slow", delay=0.5)})
    (user.folder / "mine.py").write_text("""
import time

class Timer:
    def process_request(self, request):
        request.meta["sent"] = time.monotonic()

    def process_response(self, request, response):
        print("timed", request.url, request.meta["download_latency"], time.monotonic() - request.meta["sent"])
        return response
""")
    out = user.crawl("graph", site.url, DOWNLOADER_MIDDLEWARES='{"mine.Timer": 400}', **on).out
    timed = {line.split()[1]: [*map(float, line.split()[2:])] for line in out.splitlines() if "timed" in line}
    assert timed[site.url + "0.html"][0] >= 0.5
    assert all(latency < round_trip for latency, round_trip in timed.values())
