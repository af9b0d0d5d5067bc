"""The level file and the graph in SQLite, against a plain breadth-first search."""

import gzip
import signal
import threading

import pytest

from tests import reference
from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links, redirect


def stored_graph(user):
    pages = user.query("SELECT url, depth, in_degree FROM pages")
    depths = {reference.plain(url): depth for url, depth, _ in pages}
    in_degrees = {reference.plain(url): in_degree for url, _, in_degree in pages}
    found = {tuple(map(reference.plain, link)) for link in user.query("SELECT source, target FROM links")}
    return reference.Graph(depths, found), in_degrees


def test_the_file(user, serve):
    away = serve({"/": links("/far")}, host="127.0.0.2")
    site = serve(
        {
            "/": links("/b", "/a", away.url, "/gone", "mailto:x@y") + "<img src=/i.png>",
            "/a": links("/", "/b", "/c"),
            "/b": "",
            "/c": links("/d"),
        }
    )
    result = user.crawl("levels", site.url, DEPTH_LIMIT=2)
    assert (user.folder / "results.txt").read_text() == (
        f"Root Page:\n{site.url}\n\nFirst Level:\n{site.url}a\n{site.url}b\n{site.url}gone\n{away.url}\n"
        f"\nSecond Level:\n{site.url}c\n{away.url}far\n"
    )
    assert sorted(site.paths) == ["/", "/a", "/b", "/gone"]
    assert len(result.failures) == 1
    assert "://" not in result.out + result.err


def test_the_command_works_as_written_in_a_fresh_folder_and_after_a_mirror(user, serve):
    command = ("crawl", "levels", "-s", "DEPTH_LIMIT=3", "-a", "results=results.txt")
    user.run(*command)
    assert list(map(len, user.levels())) == [1, 5, 1, 1]
    site = serve({"/": links("/a"), "/a": "a"})
    user.crawl("mirror", site.url)
    assert "://" not in user.run(*command).out
    assert user.levels() == [[site.url], [site.url + "a"]]


def test_any_depth_has_a_name(user, serve):
    site = serve({"*": lambda hit: links(f"/{int(hit.path[1:]) + 1}")})
    user.crawl("levels", site.url + "0", DEPTH_LIMIT=23)
    assert (user.folder / "results.txt").read_text().endswith(f"\nTwenty-third Level:\n{site.url}23\n")


@pytest.mark.parametrize("seed", range(6))
def test_generated_sites(user, other_user, serve, seed):
    site = serve(reference.random_routes(seed))
    limit = [0, 3, 4][seed % 3]
    expected = reference.search(site.url, limit or None)
    user.crawl("levels", site.url, DEPTH_LIMIT=limit, scope="host")
    assert user.levels() == expected.levels
    spider, order = ["graph", "mirror"][seed % 2], ["best", "best", "bfs"][seed // 2]
    other_user.crawl(spider, site.url, DEPTH_LIMIT=limit, scope="host", order=order, results="results.txt")
    assert other_user.levels() == expected.levels
    assert stored_graph(other_user) == (expected, expected.in_degrees)


def test_slow_shortcut(user, serve):
    routes = {
        "/": links("/slow", "/a"),
        "/a": links("/b"),
        "/b": links("/x"),
        "/x": links("/y"),
        "/y": links("/z"),
    }

    def slow(_hit):
        wait_for(lambda: "/x" in site.paths)
        return Reply(links("/x"), delay=0.3)

    site = serve(routes | {"/slow": slow})
    user.crawl("graph", site.url, DEPTH_LIMIT=3)
    depths = {
        url.removeprefix(site.origin): depth for url, depth in user.query("SELECT url, depth FROM pages")
    }
    assert depths == {"/": 0, "/slow": 1, "/a": 1, "/b": 2, "/x": 2, "/y": 3}
    assert site.counts == dict.fromkeys(depths, 1)


def test_a_redirect_adds_no_depth_and_in_degree_counts_links_as_written(user, serve):
    site = serve(
        {
            "/": links("/old", "/a", "/a#x", "/"),
            "/old": redirect("/new"),
            "/new": links("/b"),
            "/a": links("/old"),
            "/b": "",
        }
    )
    result = user.crawl("graph", site.url, results="results.txt")
    rows = {
        url.removeprefix(site.origin): rest
        for url, *rest in user.query("SELECT url, depth, in_degree FROM pages")
    }
    assert rows == {"/": [0, 0], "/old": [1, 2], "/new": [1, 0], "/a": [1, 1], "/b": [2, 1]}
    assert user.query("SELECT * FROM redirects") == [(site.url + "old", site.url + "new", 302)]
    assert user.levels()[1:] == [[site.url + "a", site.url + "old"], [site.url + "b"]]
    lines = result.out.splitlines()
    assert lines[lines.index("In-degree  Depth  URL") + 1].split() == ["2", "1", site.url + "old"]


def test_one_spelling_is_shown_whichever_comes_first(user, other_user, serve):
    site = serve({"/": links("/d/index.html", "/d/", "/%7Ee", "/~e"), "*": "page"})
    user.crawl("levels", site.url)
    site.routes["/"] = links("/~e", "/%7Ee", "/d/", "/d/index.html")
    other_user.crawl("levels", site.url)
    assert user.levels() == other_user.levels() == [[site.url], [site.url + "d/", site.url + "~e"]]


def test_a_download_that_holds_no_links_is_not_read(user, serve):
    sent = []

    def endless():
        while len(sent) < 5000:
            sent.append(1)
            yield bytes(100_000)

    site = serve(
        {"/": links("/big", "/a.png"), "/big": Reply(endless(), type="application/zip"), "/a.png": PNG}
    )
    assert user.crawl("levels", site.url).failures == []
    assert len(sent) < 500


def test_an_interrupted_crawl_leaves_its_finished_levels(user, serve):
    release = threading.Event()
    site = serve(
        {"/": links("/a", "/b"), "/a": links("/c"), "/b": lambda _: release.wait(60) and links("/d"), "*": ""}
    )
    process = user.launch(*crawl_words("levels", site.url))
    wait_for(lambda: "/c" in site.paths)
    process.send_signal(signal.SIGINT)
    assert "resumes" in user.finish(process, 130).err
    assert user.levels() == [[site.url], [site.url + "a", site.url + "b"]]
    release.set()
    user.crawl("levels", site.url)
    assert user.levels()[2] == [site.url + "c", site.url + "d"]


def test_a_failed_start_leaves_the_old_file(user, serve):
    (user.folder / "results.txt").write_text("old")
    assert "://" not in user.crawl("levels", serve({}).url, status=1).err
    assert (user.folder / "results.txt").read_text() == "old"


def test_sitemaps(user, serve):
    def sitemap(kind, *paths):
        entries = "".join(f"<{kind}><loc> {site.origin}{path} </loc></{kind}>" for path in paths)
        return f'<set xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</set>'

    site = serve({"/": links("/a"), "/a": "a", "/alone": links("/behind"), "/behind": "b", "/text": "t"})
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}maps.xml",
        "/maps.xml": sitemap("sitemap", "/one.xml.gz", "/two.txt"),
        "/one.xml.gz": Reply(gzip.compress(sitemap("url", "/a", "/alone").encode()), type="application/gzip"),
        "/two.txt": f"{site.url}text\r\n",
    }
    for _ in ("crawl", "update"):
        assert "no link leads to 3 orphans" in user.mirror(site.url, sitemap="yes").out
        rows = {
            url.removeprefix(site.origin): rest
            for url, *rest in user.query("SELECT url, depth, orphan FROM pages")
        }
        assert rows == {
            "/": [0, 0],
            "/a": [1, 0],
            "/alone": [None, 1],
            "/behind": [None, 1],
            "/text": [None, 1],
        }
        assert set(user.files()) == {"index.html", "a.html", "alone.html", "behind.html", "text.html"}
