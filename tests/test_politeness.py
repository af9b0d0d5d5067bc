"""How the crawl treats a server."""

import itertools
import time

import pytest

from tests.server import PNG, Reply, links


def many(count, reply):
    return {"/": links(*(f"/{n}" for n in range(count))), "*": reply}


def gaps(hits):
    return [later.time - earlier.time for earlier, later in itertools.pairwise(hits)]


def test_robots_rules_for_our_agent(user, serve):
    rules = "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: CrawlProject\nDisallow: /no\nAllow: /no/yes\nDisallow: /*.zip$"
    site = serve({"/robots.txt": Reply(status=301, headers={"Location": "/rules"}), "/rules": rules})
    site.routes |= {"/": links("/no/x", "/no/yes", "/a.zip"), "*": "page"}
    assert "Skipped 2 URLs (robots.txt)" in user.mirror(site.url).out
    assert site.paths == ["/rules", "/", "/no/yes"]
    assert {hit.headers["User-Agent"].partition("/")[0] for hit in site.hits} == {"crawlproject"}
    assert {hit.headers["Accept-Language"] for hit in site.hits} == {None}


def test_a_failing_robots_txt_forbids_its_host_alone(user, serve):
    failing = serve({"/robots.txt": Reply("", 500), "*": "page"}, host="127.0.0.2")
    closed = serve({"/robots.txt": Reply("", 403), "*": "page"}, host="127.0.0.3")
    user.crawl("graph", serve({"/": links(failing.url, closed.url)}).url, RETRY_TIMES=1)
    assert (failing.paths, closed.paths) == ([], ["/"])


def test_crawl_delay(user, serve):
    site = serve(many(3, "page") | {"/robots.txt": "User-agent: *\nCrawl-delay: 0.3"})
    user.mirror(site.url)
    assert min(gaps(site.hits)) >= 0.29


def test_a_users_limits_are_never_exceeded(user, other_user, serve):
    site = serve(many(40, Reply("page", delay=0.02)))
    user.mirror(site.url, CONCURRENT_REQUESTS_PER_DOMAIN=2)
    assert site.most_busy == 2
    site = serve(many(4, "page"))
    other_user.mirror(site.url, DOWNLOAD_DELAY=0.2)
    assert min(gaps(site.hits)) >= 0.19


def test_connections_rise_to_sixteen(user, serve):
    site = serve(many(100, Reply("page", delay=0.3)) | {"/": Reply(many(100, "")["/"], delay=0.3)})
    user.mirror(site.url)
    assert site.most_busy == 16


def test_retry_after_holds_the_whole_host(user, serve):
    answers = iter([Reply("", 429, headers={"Retry-After": "2"})])
    site = serve({"/": links("/a", "/b"), "/a": lambda _: next(answers, "a"), "/b": "b"})
    assert user.mirror(site.url, CONCURRENT_REQUESTS=1).failures == []
    assert user.files()["a.html"] == b"a"
    assert gaps(site.hits)[2] >= 1.99


def test_a_very_long_retry_after_ends_the_crawl_for_now(user, serve):
    site = serve({"/": links("/a"), "/a": Reply("", 503, headers={"Retry-After": "7200"})})
    assert "left alone for 120 minutes" in user.mirror(site.url, status=1).err


def test_retries_back_off(user, serve):
    answers = iter([Reply("", 500), Reply("", 502)])
    site = serve({"/": links("/a"), "/a": lambda _: next(answers, "a")})
    assert user.mirror(site.url).failures == []
    first, second = gaps(site.hits[2:])
    assert first >= 0.49
    assert second >= 1.49


def test_a_server_that_allows_few_connections_gets_few(user, serve):
    def page(_hit):
        if site.busy > 3:
            return Reply("", 429)
        time.sleep(0.02)
        return "page"

    site = serve(many(100, page))
    assert user.mirror(site.url).failures == []
    assert sum(hit.status == 429 for hit in site.hits) < 30


def test_silent_hosts_are_given_up_before_each_url_has_had_its_retries(user, serve):
    silent = [serve({"*": Reply("late", delay=30)}, host=f"127.0.0.{n}") for n in range(2, 8)]
    site = serve({"/": links(*(f"{host.url}{n}" for host in silent for n in range(30)))})
    result = user.crawl("graph", site.url, DOWNLOAD_TIMEOUT=1)
    assert len(result.failures) == 180
    assert max(len(host.paths) for host in silent) < 12


@pytest.mark.parametrize(
    ("broken", "good", "reply"),
    [
        (4, 50, Reply(PNG, cut=True)),
        (12, 50, Reply(PNG, cut=True)),
        (6, 50, Reply(PNG, delay=30)),
        (12, 3, Reply(PNG, delay=30)),
    ],
    ids=["4 cut", "12 cut", "6 hanging", "12 hanging"],
)
def test_broken_images_on_another_host_do_not_cost_its_good_ones(user, serve, broken, good, reply):
    images = serve(
        {"*": lambda hit: reply if "broken" in hit.path else PNG + hit.path.encode()}, host="127.0.0.2"
    )

    def page(name, count):
        return "".join(f"<img src={images.url}{name}{n}.png>" for n in range(count))

    def once_the_host_is_in_doubt(_hit):
        if len(images.paths) < 7:
            return Reply("", 429, headers={"Retry-After": "3"})
        return page("good", good)

    site = serve({"/": page("broken", broken) + links("/later"), "/later": once_the_host_is_in_doubt})
    result = user.mirror(site.url, assets="any", DOWNLOAD_TIMEOUT=1, RETRY_TIMES=2)
    assert sum("good" in name for name in user.files()) == good
    assert len(result.failures) == broken
    for failure in result.failures:
        assert "not tried" in failure or any(path in failure for path in images.paths)
