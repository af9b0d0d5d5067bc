"""The order in which requests reach the server, and the budgets."""

import json
import threading

import pytest

from crawlproject.policy.priority import parse_rules
from crawlproject.spiders.defaults import DEFAULTS
from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links, redirect

RULES = json.dumps([{"priority": 1, "keywords": ["graduate"]}, {"priority": 10, "keywords": ["help"]}])
DEFAULT_RULES = parse_rules(DEFAULTS["PRIORITY_RULES"])


@pytest.mark.parametrize(
    ("url", "text", "priority"),
    [
        ("https://www.state.edu/graduate/", "", 1),
        ("https://www.state.edu/x", "Graduate Programs", 1),
        ("https://graduate.state.edu/", "", 1),
        ("https://www.state.edu/our%20graduate_school", "", 1),
        ("https://www.bu.edu/graduate/admissions/help", "", 1),
        ("https://www.state.edu/undergraduate/", "Undergraduate", 5),
        ("https://example.org/graduate", "", 5),
        ("https://state.edu.example.org/graduate", "", 5),
        ("https://www.bu.edu/undergraduate/admissions", "", 2),
        ("https://admissions.tufts.edu/", "", 2),
        ("https://notbu.edu/admissions", "", 5),
        ("https://example.org/privacy-policy", "", 10),
        ("https://example.org/x", "Terms of Use", 10),
        ("https://example.org/helpful", "", 5),
    ],
)
def test_default_rules(url, text, priority):
    assert DEFAULT_RULES.of_link(url, text) == priority


def test_default_rules_across_hosts_through_a_proxy(user, serve):
    pages = [
        "http://shop.test/help",
        "http://shop.test/graduate",
        "http://bu.edu/admissions",
        "http://u.edu/graduate",
    ]
    proxy = serve({"http://start.test/": links(*pages), "*": ""})
    user.env["http_proxy"] = proxy.url
    user.crawl("graph", "http://start.test/", CONCURRENT_REQUESTS=1, ALLOW_PRIVATE_ADDRESSES=True)
    assert [path for path in proxy.paths if "robots" not in path][1:] == pages[::-1]


@pytest.mark.parametrize(
    ("order", "expected"),
    [
        ("best", ["/", "/graduate", "/late", "/graduate/2", "/plain", "/under", "/help"]),
        ("bfs", ["/", "/graduate", "/late", "/plain", "/help", "/graduate/2", "/under"]),
    ],
)
def test_order_at_the_server(user, serve, order, expected):
    site = serve(
        {
            "/": links("/help", "/plain", "/late", "/graduate"),
            "/graduate": links("/under", "/graduate/2") + '<a href="/late">For the graduate</a>',
            "*": "",
        }
    )
    user.crawl("graph", site.url, order=order, CONCURRENT_REQUESTS=1, PRIORITY_RULES=RULES)
    assert site.paths == expected


def test_content_scores_a_page_and_breaks_ties_but_menus_do_not(user, serve):
    site = serve(
        {
            "/": links("/a", "/b"),
            "/a": "<nav>graduate</nav><script>graduate</script>" + links("/a1") + "<footer>graduate</footer>",
            "/b": "<p>Our</p><p>graduate</p><p>school</p>" + links("/b1"),
            "*": "",
        }
    )
    (user.folder / "rules.json").write_text(RULES, encoding="utf-16")
    user.crawl("graph", site.url, CONCURRENT_REQUESTS=1, PRIORITY_RULES="rules.json")
    assert site.paths == ["/", "/a", "/b", "/b1", "/a1"]
    assert user.query("SELECT url FROM pages WHERE priority = 1") == [(site.url + "b",)]


def test_a_slow_host_does_not_hold_up_the_others(user, serve):
    release = threading.Event()
    slow = serve({"*": lambda _: release.wait(60) and "late"}, host="127.0.0.2")
    site = serve(
        {"/": links(*(f"{slow.url}graduate/{n}" for n in range(40)), *(f"/{n}" for n in range(40))), "*": ""}
    )
    process = user.launch(*crawl_words("graph", site.url, CONCURRENT_REQUESTS=8, PRIORITY_RULES=RULES))
    wait_for(lambda: len(site.paths) == 41)
    release.set()
    user.finish(process)
    assert len(slow.paths) == 40


def test_the_budget_is_exact_and_lasts_across_runs(user, serve):
    free = {"/gone": None, "/old": redirect("/p0"), "/a.pdf": b"%PDF"}
    pages = {f"/p{n}": Reply(f"<img src=/{n}.png>", delay=0.02) for n in range(40)}
    site = serve({"/": links(*free, *pages)} | free | pages | {"*": PNG})
    assert "(budget)" in user.mirror(site.url, max_pages=10).out
    assert sum(name.endswith(".html") for name in user.files()) == 10
    assert sum(name.endswith(".png") for name in user.files()) == 9
    user.mirror(site.url, max_pages=25)
    assert sum(path in pages for path in site.paths) == 24
    assert user.query("SELECT count(*) FROM pages") == [(44,)]


def test_a_full_queue_drops_the_worst(user, serve):
    site = serve({"/": links("/help", "/a", "/b", "/graduate"), "*": ""})
    assert "2 URLs (queue full)" in user.crawl("graph", site.url, max_queue=2, PRIORITY_RULES=RULES).out
    assert sorted(site.paths) == ["/", "/a", "/graduate"]
