"""`linkcheck`, and the verdicts that it shares with `verify`, `export` and the report."""

import csv
import json

import pytest

from crawlproject.policy.soft404 import Sign, sign_of
from tests.server import PNG, Reply, links, redirect

ARTICLE = "Many words of a real article. " * 10


def rows_of(result, *sites):
    """As `target: (verdict, kind, status)`, without the sites' origins."""
    text = result.out
    for site in sites:
        text = text.replace(site.origin, "")
    return {it["target"]: (it["verdict"], it["kind"], it["status"]) for it in json.loads(text)}


def test_one_command_checks_pages_assets_anchors_and_other_sites(serve, user):
    sent = []

    def film():
        for _ in range(2_000):
            sent.append(1)
            yield bytes(100_000)

    other = serve({"/alive": links("/never"), "/cdn.png": PNG})
    head = '<link rel=stylesheet href="/style?v=1"><link rel=alternate href=/feed><link rel=preconnect href=/none>'
    site = serve(
        {
            "/": head + links("/a#here", "/a#nowhere", "/old#here", "/old#moved", "#self", "/gone", "/gone#x", "/film.mp4")
            + links(other.url + "alive#any", other.url + "dead", "htp://typo.example/", "http://", "mailto:a@example.org", "slack://x")
            + f'<img src=/ok.png><img src=/no.png><img src={other.url}cdn.png><script src={other.url}no.js></script>',
            "/a": "<p id=here>",
            "/old": redirect("/a", 301),
            "/style?v=1": Reply("a { background: url(/no-bg.png) }", type="text/css"),
            "/ok.png": PNG,
            "/film.mp4": lambda _: Reply(film()),
        }
    )  # fmt: skip
    result = user.run("linkcheck", site.url, "--json", status=1)
    assert rows_of(result, site, other) == {
        **dict.fromkeys(["/gone", "/dead", "/feed"], ("broken", "link", 404)),
        **dict.fromkeys(["/no.png", "/no.js", "/no-bg.png"], ("broken", "asset", 404)),
        **dict.fromkeys(["/a#nowhere", "/a#moved", "/#self"], ("broken", "anchor", 200)),
        **dict.fromkeys(["htp://typo.example/", "http://"], ("broken", "link", None)),
    }
    assert "not checked" not in result.err and "/never" not in other.paths
    assert len(sent) < 1_000
    assert [it.name for it in user.folder.iterdir()] == [".crawl"]
    gone = {"source": site.url, "target": site.url + "gone", "kind": "link", "status": 404, "text": "/gone"}
    assert gone | {
        "verdict": "broken",
        "reason": "HTTP 404 Not Found",
        "via": None,
        "times": 2,
    } in json.loads(result.out)

    assert user.run("verify", "--json", status=1).out == result.out
    user.run("export", "broken.json")
    assert (user.folder / "broken.json").read_text() == result.out
    assert user.run("linkcheck", site.url, "--json", status=1).out == result.out

    site.routes["/"] = links("/a#here")
    assert user.run("linkcheck", site.url).out == "Checked 2 URLs: no broken links.\n"


def test_a_mirror_gives_the_same_rows_as_csv(serve, user):
    site = serve({"/": links("/a#no", "http://") + "<img src=/i.png><a href=/gone>=Offer</a>", "/a": ""})
    user.mirror(site.url)
    user.run("export", "broken.csv")
    rows = list(csv.reader((user.folder / "broken.csv").read_text().replace(site.origin, "").splitlines()))
    assert [row[:5] for row in rows] == [
        ["source", "target", "kind", "status", "text"],
        ["/", "http://", "link", "", "http://"],
        ["/", "/a#no", "anchor", "200", "/a#no"],
        ["/", "/gone", "link", "404", "'=Offer"],
        ["/", "/i.png", "asset", "404", ""],
    ]


def test_a_refusal_of_robots_is_listed_apart_and_does_not_fail(serve, user):
    other = serve({f"/{status}": Reply(status=status) for status in (403, 429, 999)})
    closed = serve({"/robots.txt": Reply(status=500)})
    site = serve(
        {
            "/": links(
                "/cdn-cgi/l/email-protection#a1", closed.url, *(other.origin + it for it in other.routes)
            )
        }
    )
    out = user.run("linkcheck", site.url, "-s", "RETRY_ENABLED=False").out
    assert out.count("not checkable: ") == 5 and out.endswith("no broken links; 5 not checkable.\n")
    site.routes |= {"/": links("/private"), "/private": Reply(status=403)}
    assert "broken: " in user.run("linkcheck", site.url, status=1).out


def test_what_was_not_requested_is_counted(serve, user):
    site = serve({"/": links("/a") + "<img src=/dead.png>", "/a": links("/dead", "http://other.invalid/")})
    user.crawl("graph", site.url, scope="host", DEPTH_LIMIT=1)
    lines = user.run("verify", "--broken-links").out.splitlines()
    assert "Not checked: 1 URL (too deep); try a higher -s DEPTH_LIMIT=" in lines
    assert lines[-1] == "Checked 2 URLs: no broken links among them; 3 more not checked."
    assert "3 URLs not checked" in user.run("export", "broken.csv").out


def test_a_file_over_the_size_limit_is_skipped_and_not_broken(serve, user):
    site = serve(
        {
            "/": links("/big.zip", "/stream.zip"),
            "/big.zip": bytes(5_000),
            "/stream.zip": lambda _: Reply([bytes(5_000)]),
        }
    )
    assert user.mirror(site.url, DOWNLOAD_MAXSIZE=1_000).failures == []
    assert "2 URLs (too large)" in user.run("verify", "--broken-links").out


NOT_FOUND = {
    "words": lambda hit: f"<title>Page not found | Shop</title><p>We have no {hit.path}. {ARTICLE * 9}",
    "bare": "Page not found",
    "unknown language": lambda hit: f"<title>Hupsis</title><h1>Sivua {hit.path} ei ole</h1>",
    "the start page": f"<title>Home</title>{ARTICLE}"
    + links("/a", "/index.php", "/moved", "/old", "/docs/old.html"),
    "redirect": redirect("/"),
}


@pytest.mark.parametrize("kind", NOT_FOUND)
def test_a_page_that_any_unknown_url_gives_is_probably_missing(serve, user, kind):
    routes = {"/": NOT_FOUND["the start page"], "/a": "<title>Why we got 404 errors</title>" + ARTICLE}
    site = serve(routes | {"/index.php": redirect("/"), "/moved": redirect("/a"), "*": NOT_FOUND[kind]})
    found = rows_of(user.run("linkcheck", site.url, "--json", status=1), site)
    assert {url: it[0] for url, it in found.items()} == dict.fromkeys(
        ["/old", "/docs/old.html"], "probably missing"
    )


def test_a_mirror_probes_only_where_a_page_speaks_of_being_missing(serve, user, other_user):
    site = serve({"/": links("/a", "/old"), "/a": ARTICLE, "/old": ARTICLE, "*": NOT_FOUND["words"]})
    other_user.mirror(site.url)
    assert sorted(site.paths) == ["/", "/a", "/old"]
    del site.routes["/old"]
    user.mirror(site.url)
    assert f"probably missing: {site.url}old" in user.run("verify", "--broken-links", status=1).out
    assert sorted(user.files()) == ["a.html", "index.html", "old.html"]
    assert "probably missing" in user.run("why", "/old").out


def test_real_pages_are_not_taken_for_missing_ones(serve, user):
    pages = {
        "/status/404": "<title>404 Not Found</title>This status means that...",
        "/same": ARTICLE,
        "/twin": ARTICLE,
    }
    user.run("linkcheck", serve({"/": links(*pages)} | pages).url)


def test_the_routes_of_an_app_that_scripts_build_are_not_checkable(serve, user):
    site = serve({"*": "<div id=app></div>" + links("/inbox")})
    found = rows_of(user.run("linkcheck", site.url, "--json"), site)
    assert found == {"/inbox": ("not checkable", "link", 200)}


def test_a_rendered_page_has_the_anchors_that_its_scripts_make(serve, user, browser):
    script = "<p>Text<script>document.body.insertAdjacentHTML('beforeend', '<h2 id=made>Made</h2>')</script>"
    site = serve({"/": links("/a#made", "/a#not"), "/a": ARTICLE + script})
    assert list(rows_of(user.run("linkcheck", site.url, "--json", "-a", "render=all", status=1), site)) == [
        "/a#not"
    ]


def test_a_list_of_pages_is_checked_without_crawling_on(serve, user):
    site = serve({"/": links("/a", "/gone", "#no") + "<img src=/no.png>", "/a": links("/beyond")})
    (user.folder / "pages.txt").write_text(site.url)
    found = rows_of(
        user.run("linkcheck", "-a", "urls=pages.txt", "-a", "scope=page", "--json", status=1), site
    )
    assert sorted(found) == ["/#no", "/gone", "/no.png"]


def test_the_probe_obeys_robots_txt(serve, user):
    site = serve({"/": "text", "/robots.txt": "User-agent: *\nAllow: /$\nDisallow: /"})
    user.run("linkcheck", site.url)
    assert site.paths == ["/"]


@pytest.mark.parametrize(
    ("title", "sign"),
    [
        *((it, Sign.STRONG) for it in ("404", "Error 404: Not Found", "Oops! That page can’t be found.", "Shop - Page Not Found")),
        *((it, Sign.WEAK) for it in ("Room 404", "Lost and not found", "Fixing 'command not found'", "Seite nicht gefunden")),
        *((it, Sign.NONE) for it in ("FileNotFoundError", "Issue 14040", "Found objects")),
    ],
)  # fmt: skip
def test_only_a_title_that_says_nothing_else_is_enough(title, sign):
    assert sign_of("https://example.org/a", title, "", "text") == sign


def test_a_feed_holds_no_session_id_and_no_control_character(serve, user):
    site = serve(
        {
            "/": "<title>a\x1b[2Jb&#x9d;</title>" + links("/in"),
            "/in": redirect("/a;jsessionid=0123456789ABCDEF0123456789ABCDEF"),
            "*": "",
        }
    )
    for feed in ("csv", "xml", "jsonl"):
        out = user.run(
            "crawl", "graph", "-a", f"start={site.url}", "-a", f"db={feed}.sqlite", "-o", f"-:{feed}"
        ).out
        assert "[2Jb" in out and not {"\x1b", "\x9d"} & set(out) and "jsessionid" not in out


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "name one URL"), (["URL", "URL"], "name one URL"), (["URL", "--jsn"], "unknown option --jsn"), (["URL", "--ignore-file", "none"], "none: No such file")],
)  # fmt: skip
def test_bad_input_is_refused_before_the_first_request(serve, user, words, cause):
    site = serve({})
    assert cause in user.run("linkcheck", *(it.replace("URL", site.url) for it in words), status=2).err
    assert site.hits == []
