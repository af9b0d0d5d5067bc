"""`why URL`."""

import shlex
import threading

import pytest

from tests.running import User, crawl_words, wait_for
from tests.server import PNG, Reply, Site, links, redirect

MANY = [f"/many/{number:02}.html" for number in range(12)]


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    site = Site(
        {
            "/": '<a href="/docs/">The docs</a><img src="/logo.png">'
            + links("/old", "/away", "/gone", "/secret", "/caf%C3%A9?p=1", *MANY),
            "/docs/": '<a href="guide.html">Guide\x1b[2J</a>',
            "/docs/guide.html": "<title>Graduate \x1b]0;x\x07guide</title>",
            "/old": redirect("/docs/", 301),
            "/away": redirect("http://elsewhere.invalid/"),
            "/gone": Reply(status=404),
            "/logo.png": PNG,
            "/robots.txt": "User-agent: *\nDisallow: /secret",
            "*": links("/docs/"),
        }
    )
    user = User(tmp_path_factory.mktemp("why"))
    user.mirror(site.url)
    site.stop()
    return user, site


def facts(result):
    head = result.out.split("\n\n")[0].splitlines()[1:]
    return {name.strip(): value.strip() for name, _, value in (line.partition(":") for line in head)}


def test_a_saved_page_in_full(mirrored):
    user, site = mirrored
    assert user.run("why", site.origin + "/docs/guide.html").out.replace(site.origin, "") == (
        "/docs/guide.html\n"
        "  State:        saved (200)\n"
        "  Title:        Graduate \\x1b]0;x\\x07guide\n"
        "  Type:         text/html, 35 bytes\n"
        f"  File:         {user.copy / 'docs/guide.html'}\n"
        "  Depth:        2\n"
        "  Priority:     5\n"
        "  In-degree:    1\n"
        "\n"
        "Shortest route:\n"
        "  /\n"
        '  -> /docs/  (link: "The docs")\n'
        '  -> /docs/guide.html  (link: "Guide\\x1b[2J")\n'
        "\n"
        "1 reference to it:\n"
        '  /docs/  (link: "Guide\\x1b[2J")\n'
    )


@pytest.mark.parametrize(
    ("pasted", "path"),
    [
        (" <{origin}/docs/index.html#top> ", "/docs/"),
        ("{host}/docs", "/docs/"),
        ("HTTPS://me:secret@{host}/docs/?utm_source=mail", "/docs/"),
        ("{origin}/docs/guide.html).", "/docs/guide.html"),
        ("[the guide]({origin}/docs/guide.html)", "/docs/guide.html"),
        ("{origin}/café?p=1", "/caf%C3%A9?p=1"),
        ("/docs/guide.html", "/docs/guide.html"),
        ("docs/guide.html", "/docs/guide.html"),
        ("logo.png", "/logo.png"),
        ("copy/docs/index.html", "/docs/"),
        ("{copy}/docs/guide.html#part", "/docs/guide.html"),
    ],
)
def test_a_url_is_taken_as_pasted(mirrored, pasted, path):
    user, site = mirrored
    text = pasted.format(origin=site.origin, host=site.host, copy=user.copy.as_uri())
    assert user.run("why", text).out.splitlines()[0] == site.origin + path


def test_failures_redirects_and_assets(mirrored):
    user, site = mirrored
    assert facts(user.run("why", "/gone"))["State"] == "failed: HTTP 404 Not Found"
    old = facts(user.run("why", "/old"))
    assert (old["State"], old["Redirects to"]) == ("redirects (301)", f"{site.origin}/docs/ - saved (200)")
    assert facts(user.run("why", "/away"))["Include with"].startswith("-a scope=any and a limit")
    assert f"1 reference to it:\n  {site.url}  (asset)\n" in user.run("why", "/logo.png").out


def test_a_long_list_of_referrers_is_cut_unless_all_are_asked_for(mirrored):
    user, _ = mirrored
    assert "... and 5 more; --all lists them" in user.run("why", "/docs/").out
    everything = user.run("why", "--all", "/docs/", "copy").out
    assert all(path in everything for path in MANY)


def test_an_unseen_url_gets_hints_and_status_1(mirrored):
    user, site = mirrored
    near = user.run("why", "/docs/guied.html", status=1).out
    assert "Not seen" in near
    assert "behind 1 skipped URL (robots.txt)" in near
    assert near.endswith(f"Similar URLs that were seen:\n  {site.origin}/docs/guide.html\n")
    assert "only with -a scope=any" in user.run("why", "other.invalid/page", status=1).out


@pytest.mark.parametrize("text", ["mailto:me@example.org", "", "http://", "file:///no/such%00%ff.html"])
def test_what_is_no_url_is_refused(mirrored, text):
    user, _ = mirrored
    (line,) = user.run("why", text, status=2).err.splitlines()
    assert " is not a" in line


@pytest.mark.parametrize(
    ("spider", "options", "reason", "advice"),
    [
        ("graph", {"DEPTH_LIMIT": 1}, "too deep", "-s DEPTH_LIMIT=2"),
        ("levels", {"DEPTH_LIMIT": 2}, "last level", "-s DEPTH_LIMIT=3"),
        ("graph", {"scope": "path", "DEPTH_LIMIT": 1}, "out of scope", "-a scope=host and -s DEPTH_LIMIT=2"),
        ("graph", {"ROBOTSTXT_OBEY": True}, "robots.txt", "-s ROBOTSTXT_OBEY=False"),
    ],
)
def test_the_named_option_includes_a_skipped_url(serve, user, spider, options, reason, advice):
    site = serve(
        {"/in/": links("a"), "/in/a": links("/b"), "/b": "", "/robots.txt": "User-agent: *\nDisallow: /b"}
    )
    words = crawl_words(spider, site.origin + "/in/", **{"scope": "host", "ROBOTSTXT_OBEY": False} | options)
    user.run(*words)
    told = facts(user.run("why", "/b"))
    assert (told["State"], told["Include with"]) == (f"skipped: {reason}", advice)
    user.run(*words, *shlex.split(advice.replace(" and ", " ")))
    assert facts(user.run("why", "/b"))["State"] == "fetched (200)"


def test_a_page_that_only_an_earlier_crawl_reached(serve, user):
    site = serve({"/": links("/a.html"), "/a.html": "a"})
    user.mirror(site.url)
    site.routes["/"] = links("/b.html")
    user.mirror(site.url)
    result = user.run("why", "/a.html")
    assert facts(result)["State"].startswith("no longer reachable")
    assert facts(result)["File"].endswith("a.html (kept from an earlier crawl)")
    assert "Nothing refers to it." in result.out


def test_a_feed_is_known_by_the_pages_that_name_it(serve, user):
    head = '<link rel=alternate type="application/rss+xml" href="/feed/">'
    site = serve({"/": head + links("/a"), "/a": head})
    user.mirror(site.url)
    assert f"2 references to it:\n  {site.url}  (<link> element)\n" in user.run("why", "/feed/").out
    assert sorted(site.paths) == ["/", "/a"] and f"{site.url}feed/".encode() in user.files()["a.html"]


def test_a_running_crawl_answers_too(serve, user):
    release = threading.Event()
    site = serve({"/": links("/slow"), "/slow": lambda _: release.wait(60) and ""})
    user.launch(*crawl_words("graph", site.url, scope="host"))
    wait_for((user.folder / ".crawl/last.json").exists)
    result = user.run("why", "/slow")
    release.set()
    assert "unfinished" in result.err
    assert facts(result)["State"] in ("queued", "being fetched")
    assert facts(result)["In-degree"] == "1"
