"""The mirror as a user meets it: what is saved, what is said, and how the options change it."""

import csv
import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from tests.running import crawl_words
from tests.server import PNG, Reply, links, redirect

PROGRESS = re.compile(r"> \d+\.\d% \([\d,]+/[\d,]+ urls are downloaded\) - http://\S+")


def small_site():
    return {
        "/": '<link rel=stylesheet href="/s.css"><img src="/i/a.png">' + links("/a/", "/b.html#x", "/m.pdf"),
        "/a/": links("/", "../b.html", "deep.html"),
        "/a/deep.html": "<p>deep",
        "/b.html": links("/a/index.html"),
        "/m.pdf": b"%PDF",
        "/s.css": "@font-face { src: url(/f.woff2) }",
        "/f.woff2": b"font",
        "/i/a.png": PNG,
    }


def test_saves_everything_once_and_shows_progress(user, serve):
    site = serve(small_site())
    result = user.mirror(site.url)
    saved = {"index.html", "a/index.html", "a/deep.html", "b.html", "m.pdf", "s.css", "f.woff2", "i/a.png"}
    assert set(user.files()) == saved
    assert set(site.counts.values()) == {1}
    plan, *lines = result.out.splitlines()
    assert plan == f"Taking all pages of {site.host}, with assets from any host, into copy"
    assert all(PROGRESS.fullmatch(line) for line in lines[:8])
    assert lines[7].startswith("> 100.0% (8/8 urls")
    assert re.fullmatch(r"Done: 8 files, \d+ bytes, 0 failures, [\d.]+ s\.", lines[8])
    assert "Open copy/index.html" in lines
    assert result.err == ""
    assert {path.name for path in user.folder.iterdir()} == {"copy", ".crawl"}


def test_copy_works_after_a_move_with_the_server_off(user, serve, tab):
    site = serve(small_site())
    user.mirror(site.url)
    site.stop()
    moved = user.copy.rename(user.folder / "moved # here")
    tab.goto((moved / "index.html").as_uri())
    assert tab.evaluate("document.images[0].naturalWidth") == 1
    tab.click("text=/a/")
    tab.click("text=deep.html")
    assert tab.inner_text("p") == "deep"


def test_a_page_keeps_its_bytes_outside_its_links(user, serve):
    page = b"<!DOCTYPE html>\r\n<P  CLASS=x>caf\xe9 &nbsp;<b><A Title='t' HREF = '%s' >x<p>y</a>\r\n\x00<br/>"
    site = serve({"/": page % b"/a.html#top", "/a.html": '<a href="./index.html">back</a>'})
    user.mirror(site.url)
    assert user.files() == {"index.html": page % b"a.html#top", "a.html": b'<a href="./index.html">back</a>'}


def test_progress_is_one_redrawn_line_on_a_terminal(user, serve):
    site = serve(small_site())
    screen, terminal = pty.openpty()
    user.finish(user.launch(*crawl_words("mirror", site.url), stdout=terminal))
    shown = os.read(screen, 65536).decode()
    _plan, progress, rest = shown.split("\n", 2)
    assert "\r\x1b[K> 100.0% (8/8" in progress
    assert rest.startswith("Done")


def test_failures_are_named_with_a_page_that_links_to_them(user, serve):
    site = serve(
        {
            "/": links("/gone", "/error", "/slow", "/cut", "/ok"),
            "/error": Reply("", 500),
            "/slow": Reply("late", delay=5),
            "/cut": Reply("half of this", cut=True),
            "/ok": "ok",
        }
    )
    result = user.mirror(site.url, DOWNLOAD_TIMEOUT=1, RETRY_TIMES=0)
    causes = {
        "cut": "the connection was cut off",
        "error": "HTTP 500 Internal Server Error",
        "gone": "HTTP 404 Not Found",
        "slow": "timed out: nothing came for 1 s",
    }
    assert sorted(result.failures) == [
        f"! {site.url}{name} - {cause} (linked from {site.url})" for name, cause in causes.items()
    ]
    assert set(user.files()) == {"index.html", "ok.html"}
    assert f'href="{site.url}gone"'.encode() in user.files()["index.html"]


def test_deleting_the_folder_gives_a_fresh_crawl(user, serve):
    site = serve(small_site())
    user.mirror(site.url)
    first = user.files()
    shutil.rmtree(user.copy)
    assert "Done:" in user.mirror(site.url).out
    assert user.files() == first


def test_default_folder_and_default_start(user, serve):
    assert "sample site" in user.crawl("mirror").out
    assert (user.folder / "mirror/sample.example/guide/archive.html").is_file()
    site = serve(small_site())
    user.crawl("mirror", site.url)
    assert (user.folder / "mirror" / site.host.replace(":", "_") / "b.html").is_file()
    first_line = user.crawl("graph").out.splitlines()[0]
    assert site.url in first_line
    assert "-a start=URL" in first_line


def test_start_from_the_environment(user, serve):
    site = serve({"/": "home"})
    user.env["START_URL"] = site.url
    user.mirror(None)
    assert user.files() == {"index.html": b"home"}


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        ({}, {"docs/index", "docs/a", "docs/b", "docs/c", "docsx", "other"}),
        ({"scope": "path"}, {"docs/index", "docs/a", "docs/b", "docs/c"}),
        ({"allow": r"/a\.html"}, {"docs/index", "docs/a"}),
        ({"deny": "other|docsx|/b.html"}, {"docs/index", "docs/a"}),
        ({"DEPTH_LIMIT": 2, "scope": "path"}, {"docs/index", "docs/a", "docs/b"}),
    ],
)
def test_options_choose_pages_and_keep_assets(user, serve, options, pages):
    routes = {"/docs/": "<img src=/i.png>" + links("a.html", "/other.html", "/docsx.html", "/big.png")}
    routes |= {
        "/docs/a.html": links("b.html"),
        "/docs/b.html": links("c.html"),
        "/i.png": PNG,
        "/big.png": PNG,
    }
    site = serve(routes | {"*": "leaf"})
    result = user.mirror(site.url + "docs/", **options)
    assert set(user.files()) == {f"{page}.html" for page in pages} | {"index.html", "i.png", "big.png"}
    assert ("scope=path" in result.out) == ("scope" not in options)


def test_landing_page_opens_the_start_and_gives_way_to_the_real_root(user, serve, tab):
    site = serve({"/docs/": "<h1>docs</h1>", "/": "<h1>root</h1>"})
    user.mirror(site.url + "docs/")
    tab.goto((user.copy / "index.html").as_uri())
    assert tab.inner_text("h1") == "docs"
    site.routes["/docs/"] += links("/")
    user.mirror(site.url + "docs/")
    assert user.files()["index.html"] == b"<h1>root</h1>"


@pytest.mark.parametrize(
    ("query", "asked"), [("keep", ["/", "/p?a=1", "/p?a=2", "/q"]), ("strip", ["/", "/p", "/q"])]
)
def test_query(user, serve, query, asked):
    site = serve(
        {"/": links("/p?a=1", "/p?a=2&amp;utm_source=x", "/q;jsessionid=9?PHPSESSID=1"), "*": "page"}
    )
    user.mirror(site.url, query=query)
    assert sorted(site.paths) == asked


def test_assets_on_other_hosts_are_saved_unless_told_otherwise(user, other_user, serve, tab):
    cdn = serve({"/s.css": "p { background: url(/b.png) }", "/b.png": PNG, "/i.png": PNG}, host="127.0.0.2")
    page = f'<link rel=stylesheet href="{cdn.url}s.css"><img src="//{cdn.host}/i.png">' + links(cdn.url)
    site = serve({"/": page})
    assert "Left online: 2 assets on other hosts; -a assets=any" in user.mirror(site.url, assets="domain").out
    assert cdn.hits == []
    assert f'src="{cdn.url}i.png"'.encode() in user.files()["index.html"]
    other_user.mirror(site.url)
    assert sorted(cdn.paths) == ["/b.png", "/i.png", "/s.css"]
    cdn.stop()
    tab.goto((other_user.copy / "index.html").as_uri())
    assert tab.evaluate("document.images[0].naturalWidth") == 1


def test_the_other_spelling_is_tried(user, serve):
    site = serve({"/": links("/a/", "/b/index.html"), "/a/index.html": "a", "/b/": "b"})
    assert user.mirror(site.url).failures == []
    assert set(user.files()) == {"index.html", "a/index.html", "b/index.html"}


def test_the_database_can_live_elsewhere(user, serve):
    site = serve(small_site())
    user.mirror(site.url, db="data/site.sqlite")
    assert "8 unchanged" in user.mirror(site.url).out
    assert user.query("SELECT count(*) FROM pages") == [(5,)]
    assert "data/site.sqlite" in user.mirror(site.url, db="another.sqlite", status=1).err


def test_feed_export(user, serve):
    site = serve({"/": "<title>Home</title>" + links("/old", "/gone"), "/old": redirect("/")})
    user.run(*crawl_words("mirror", site.url), "-o", "items.jsonl")
    lines = (user.folder / "items.jsonl").read_text().splitlines()
    items = {item["url"].removeprefix(site.origin): item for item in map(json.loads, lines)}
    assert {path: item["state"] for path, item in items.items()} == {
        "/": "done",
        "/old": "redirect",
        "/gone": "failed",
    }
    assert (items["/"]["title"], items["/"]["file"], items["/"]["depth"]) == ("Home", "index.html", 0)


def test_a_csv_feed_holds_no_formula(user, serve):
    site = serve({"/": "<title>=1+1</title>"})
    user.run(*crawl_words("mirror", site.url), "-o", "items.csv")
    (item,) = csv.DictReader((user.folder / "items.csv").read_text().splitlines())
    assert item["title"] == "'=1+1"


def test_progress_reaches_its_end_though_the_last_url_fails(user, serve):
    result = user.mirror(serve({"/": links("/gone")}).url)
    assert [line for line in result.out.splitlines() if line[0] == ">"][-1].startswith("> 100.0% (1/1 urls")


def test_a_closed_pipe_does_not_stop_the_crawl(user, serve):
    site = serve(small_site())
    process = user.launch(*crawl_words("mirror", site.url, output="copy"), stderr=subprocess.DEVNULL)
    process.stdout.close()
    assert process.wait(120) == 0
    assert len(user.files()) == 8


def test_external_links_are_checked_once_and_not_followed(user, serve):
    away = serve({"/ok": links("/further"), "/moved": redirect("/lost")}, host="127.0.0.2")
    page = links(away.url + "ok", away.url + "gone", away.url + "moved", "/a")
    site = serve({"/": page, "/a": page})
    result = user.mirror(site.url, external="check")
    assert away.counts == {"/ok": 1, "/gone": 1, "/moved": 1, "/lost": 1}
    assert sorted(line.split()[1] for line in result.failures) == [away.url + "gone", away.url + "lost"]
    assert set(user.files()) == {"index.html", "a.html"}
