"""Choosing what to fetch: lists of starts, types of file, budgets and linked documents."""

import subprocess

import pytest

from crawlproject.engine.arguments import ARGUMENTS
from tests.running import PROJECT, crawl_words
from tests.server import PNG, Reply, links, redirect

PDF = b"%PDF-1.7 "


def listed(user, *urls):
    (user.folder / "urls.txt").write_text("\n".join(urls))
    return "urls.txt"


def test_each_start_brings_its_folder_and_is_on_level_0(user, serve):
    moved = serve({"/new/": links("x", "/out"), "/new/x": "x"}, host="127.0.0.3")
    other = serve({"/old": redirect(moved.url + "new/")}, host="127.0.0.2")
    site = serve({"/a/": links("1", "/b/", "/c/"), "/b/": links("2"), "/a/1": "1", "/b/2": "2"})
    starts = [site.url + "a/", site.url + "b/", other.url + "old"]
    options = {
        "urls": listed(user, *starts, site.url + "a/#again"),
        "scope": "path",
        "results": "results.txt",
    }
    assert user.mirror(None, **options).out.startswith("Taking pages in the folders of 3 starts")
    assert user.levels() == [starts, [site.url + "a/1", site.url + "b/2", moved.url + "new/x"]]
    assert sorted(site.paths + moved.paths) == ["/a/", "/a/1", "/b/", "/b/2", "/new/", "/new/x"]
    assert "6 unchanged" in user.mirror(None, **options).out
    user.run("verify", "copy")


def test_just_the_pages_from_standard_input(user, serve):
    site = serve({"/a": "<img src=/i.png>" + links("/b", "/c"), "/b": "b", "/c": "c", "/i.png": PNG})
    process = user.launch(
        *crawl_words("mirror", urls="-", scope="page", output="copy"), stdin=subprocess.PIPE
    )
    process.communicate(f"{site.url}a\r\n{site.url}b\r\n")
    assert process.returncode == 0
    assert sorted(site.paths) == ["/a", "/b", "/i.png"]
    assert b'href="b.html"' in user.files()["a.html"]
    assert f'href="{site.url}c"'.encode() in user.files()["a.html"]


def test_a_dead_start_costs_a_list_only_itself(user, other_user, serve):
    dead, site = serve({}, host="127.0.0.2"), serve({"/a": "a"})
    dead.stop()
    result = user.mirror(None, urls=listed(user, dead.url, site.url + "gone", site.url + "a"), RETRY_TIMES=1)
    assert len(result.failures) == 2
    assert b"a" in user.files().values()
    result = other_user.mirror(None, 1, urls=listed(other_user, dead.url, site.url + "gone"), RETRY_TIMES=0)
    assert "none of the 2 starts" in result.err
    assert not other_user.copy.exists()


def test_start_urls_work_as_a_list(user, serve):
    site = serve({"/a": links("/c"), "/b": "b", "/c": "c"})
    (user.folder / "mine.py").write_text(
        "from crawlproject.spiders.presets import LevelsSpider\n"
        f"class Mine(LevelsSpider):\n    name = 'mine'\n    start_urls = ['{site.url}a', '{site.url}b']\n"
    )
    user.crawl("mine", SPIDER_MODULES="mine")
    assert user.levels() == [[site.url + "a", site.url + "b"], [site.url + "c"]]


def test_starts_that_were_meant_as_a_list(user):
    twice = user.run(
        "crawl", "mirror", "-a", "start=http://127.0.0.1/", "-a", "start=http://127.0.0.2/", status=2
    )
    assert "-a urls=FILE" in twice.err
    assert "-a urls=urls.txt" in user.mirror(listed(user, "http://127.0.0.1/"), 2).err


LIBRARY = {
    "/": "<link rel=stylesheet href=s.css><img src=i.png>" + links("a.pdf", "b.zip", "wiki/Node.js"),
    "/s.css": "p { background: url(bg.png) }",
    "/wiki/Node.js": Reply(links("/get?id=1", "/get?id=2", "/C.PDF"), type="text/html"),
    "/get?id=1": Reply(PDF, type="application/pdf"),
    "/get?id=2": Reply(
        b"PK", type="application/octet-stream", headers={"Content-Disposition": "attachment; filename=p.zip"}
    ),
    "/a.pdf": PDF + b"a",
    "/C.PDF": Reply(PDF + b"c", type="application/octet-stream"),
    "/b.zip": b"PK b",
    "/i.png": PNG,
    "/bg.png": PNG,
}


@pytest.mark.parametrize(
    ("options", "saved", "unasked"),
    [
        ({"accept": "pdf"}, "a.pdf C.PDF get@id=1.pdf", "/s.css /i.png /bg.png /b.zip"),
        ({"accept": "image/*,.ZIP"}, "i.png bg.png b.zip get@id=2.zip", "/a.pdf /C.PDF"),
        (
            {"reject": "application/pdf,zip,png"},
            "index.html s.css wiki/Node.js.html",
            "/a.pdf /C.PDF /b.zip /i.png /bg.png",
        ),
    ],
)
def test_types_of_file(user, serve, options, saved, unasked):
    site = serve(LIBRARY)
    for _ in ("first", "update"):
        user.mirror(site.url, **options)
        assert set(user.files()) == set(saved.split())
    assert set(LIBRARY) - set(site.paths) == set(unasked.split())
    user.run("verify", "copy")


def test_a_budget_of_bytes_goes_on_when_raised(user, serve):
    site = serve(
        {"/": links(*(f"{n}.zip" for n in range(30)))} | {f"/{n}.zip": bytes([n]) * 10_000 for n in range(30)}
    )
    assert "a higher -a max_bytes= includes them" in user.mirror(site.url, max_bytes="50kB").out
    assert len(user.files()) == 1 + 5
    assert "Updated" in user.mirror(site.url, max_bytes="50kB").out
    site.hits.clear()
    user.mirror(site.url, max_bytes="1MB")
    assert len(user.files()) == 1 + 30
    assert len(site.paths) == 25


def test_a_rate_holds_the_crawl_back(user, serve):
    """A busy machine only makes it slower."""
    site = serve({"/": links("a.zip", "b.zip"), "/a.zip": b"a" * 300_000, "/b.zip": b"b" * 300_000})
    out = user.mirror(site.url, max_rate="200kB").out
    assert float(out.partition(" failures, ")[2].split()[0]) > 1.5


def test_linked_documents_of_the_site_and_its_cdn(user, serve):
    cdn = serve(
        {"/i.png": PNG, "/c.pdf": PDF + b"c", "/blob/d.pdf": Reply("a page", type="text/html")},
        host="127.0.0.2",
    )
    stranger = serve({"*": PDF}, host="127.0.0.3")
    documents = ["/downloads/a.pdf", cdn.url + "c.pdf", cdn.url + "blob/d.pdf", stranger.url + "e.pdf"]
    site = serve(
        {
            "/docs/v2.1": links(*documents, "/blog/", "late"),
            "/docs/late": f"<img src={cdn.url}i.png>",
            "*": PDF,
        }
    )
    out = user.mirror(site.url + "docs/v2.1", scope="path").out
    assert out.startswith(f"Taking the pages under /docs/ on {site.host}, with assets from any host")
    assert "Left online: 2 linked documents" in out
    assert [name.rpartition("/")[2] for name in sorted(user.files()) if name.endswith(".pdf")] == [
        "c.pdf",
        "a.pdf",
    ]
    assert stranger.hits == []
    assert b'href="../_hosts/' in user.files()["docs/v2.1.html"]


def test_files_get_the_servers_time(user, serve):
    dated = {"Last-Modified": "Sun, 09 Sep 2001 01:46:40 GMT"}
    routes = {
        "/": Reply(links("/moved", "/a.pdf", "/odd"), headers=dated),
        "/a.pdf": Reply(PDF, headers=dated),
    }
    user.mirror(
        serve(
            routes | {"/moved": redirect("/a.pdf"), "/odd": Reply("x", headers={"Last-Modified": "soon"})}
        ).url
    )
    times = {name: (user.copy / name).stat().st_mtime for name in user.files()}
    assert times["index.html"] == times["a.pdf"] == 1e9 < times["odd.html"]


def test_help_lists_the_arguments_that_the_manual_does(user):
    out = user.run("crawl", "mirror", "-h").out
    manual = (PROJECT / "docs/options.md").read_text()
    for argument in ARGUMENTS:
        assert f"-a {argument.name}=" in out
        assert f"| `{argument.name}` |" in manual
    assert "which pages to take (default: host)" in out


def test_a_list_resumes_with_the_scope_that_its_redirects_gave(user, serve):
    moved = serve({"/": links("/1"), "/1": links("/2"), "/2": "2"}, host="127.0.0.2")
    site = serve({"/": "home", "/old": redirect(moved.url)})
    urls = listed(user, site.url, site.url + "old")
    user.mirror(None, urls=urls, max_pages=2)
    user.mirror(None, urls=urls)
    assert (moved.paths, sorted(site.paths)) == (["/", "/1", "/2"], ["/", "/old"])
