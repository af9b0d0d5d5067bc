"""`verify`, on mirrors that are whole, damaged, unfinished, moved, or of a site with faults of its own."""

import hashlib
import sqlite3
import threading
from contextlib import closing

import pytest

from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links, redirect

WHOLE = {
    "/": links("/a", "/list?p=2", "/old", "/caf%C3%A9 x/") + '<link rel=stylesheet href="/s.css">',
    "/a": '<img src="/i.png"><a href="mailto:x@example.org">mail</a><a href="?">me</a>',
    "/list?p=2": links("/"),
    "/old": redirect("/a", 301),
    "/caf%C3%A9%20x/": links("../a"),
    "/s.css": "a { background: url(/i.png) }",
    "/i.png": PNG,
}


def test_damage_is_named_and_the_next_crawl_repairs_it(serve, user):
    site = serve(WHOLE)
    user.mirror(site.url)
    site.hits.clear()
    whole = user.run("verify").out
    assert "Checked 6 files" in whole and "the copy is whole" in whole and "nothing from the web" in whole

    page = user.copy / "a.html"
    page.write_bytes(page.read_bytes().swapcase())
    (user.copy / "i.png").unlink()
    (user.copy / "notes.txt").write_text("the user's own")
    lines = user.run("verify", status=1).out.splitlines()
    assert lines[:2] == ["changed: a.html", "missing: i.png"]
    assert "2 damaged" in lines[-1] and len(lines) == 4
    assert site.hits == []

    user.mirror(site.url)
    assert user.run("verify").out == whole


def test_a_damaged_file_that_the_site_no_longer_has_can_be_given_up(serve, user):
    site = serve({"/": links("/a"), "/a": "text"})
    user.mirror(site.url)
    site.routes["/"] = "no links"
    (user.copy / "a.html").write_text("changed")
    user.mirror(site.url)
    assert "delete it" in user.run("verify", status=1).out
    (user.copy / "a.html").unlink()
    user.mirror(site.url)
    assert "the copy is whole" in user.run("verify").out


def test_local_links_are_followed_in_the_files_themselves(serve, user):
    user.mirror(serve(WHOLE).url)
    faulty = {"a.html": links("none.html", "/a.html", "../out.html"), "s.css": "a{cursor:url(none.png)}"}
    with closing(sqlite3.connect(user.copy / ".crawl/crawl.sqlite")) as db, db:
        for path, text in faulty.items():
            (user.copy / path).write_text(text)
            sha256 = hashlib.sha256(text.encode()).hexdigest()
            db.execute("UPDATE files SET sha256 = ? WHERE path = ?", (sha256, path))
    assert user.run("verify", status=1).out.splitlines()[:4] == [
        "no such file: ../out.html (linked from a.html)",
        "no such file: /a.html (linked from a.html)",
        "no such file: none.html (linked from a.html)",
        "no such file: none.png (linked from s.css)",
    ]


def test_loads_from_the_web_are_counted_and_links_are_not(serve, user):
    other = serve({})
    page = f'<img src="{other.url}i.png"><iframe src="{other.url}f"></iframe><link rel=stylesheet href=s.css>'
    site = serve({"/": page + links(other.url), "/s.css": f"a{{background:url({other.url}i.png)}}"})
    user.mirror(site.url, assets="host")
    assert user.run("verify").out.splitlines()[:4] == [
        "The copy still loads 2 URLs from the web, in 2 files:",
        f"  2 from {other.host}",
        f"    {other.url}i.png (in index.html and 1 other file)",
        f"    {other.url}f (in index.html)",
    ]
    assert other.hits == []


def test_broken_links_fail_unless_they_are_ignored(serve, user):
    other = serve({"/alive": "fine"})
    page = '<a href="/gone?x=1">Our \x1b[2J offer</a><img src="/i.png">'
    site = serve(
        {"/": page + links("/moved", other.url + "alive", other.url + "dead"), "/moved": redirect("/gone")}
    )
    user.mirror(site.url, external="check")
    user.run("verify")
    out = user.run("verify", "--broken-links", status=1).out
    assert f'broken: {site.url}gone?x=1 - HTTP 404 Not Found\n  from {site.url} "Our \\x1b[2J offer"' in out
    assert f'from {site.url} "/moved" by way of {site.url}moved' in out
    assert f"broken: {other.url}dead" in out and "alive" not in out and "4 broken URLs" in out

    (user.folder / "known.txt").write_text(f"# accepted\n\n{site.url}gone\n\\.png$\n")
    known = ["verify", "--broken-links", "--ignore-file", "known.txt", "--ignore", "/dead"]
    assert "1 broken URL (3 ignored)" in user.run(*known, status=1).out
    assert "no broken links (4 ignored)" in user.run(*known, "--ignore", site.url + "gone?x=1").out


def test_anchors_are_found_as_a_browser_finds_them(serve, user):
    good = ["#", "#top", "#here", "/a#id", "/a#name", "/a#caf%C3%A9", "/a#id:~:text=x", "/a#/route", "/to-id"]
    site = serve(
        {
            "/": links(*good, "/d.pdf#page=2", "#nowhere", "/a#ID", "/old#input") + "<p id=here>",
            "/a": Reply(
                "<p id=id><a name=name></a><p id=café><input name=input>".encode("latin-1"),
                type="text/html; charset=latin1",
            ),
            "/old": redirect("/a", 301),
            "/to-id": redirect("/a#id"),
            "/d.pdf": b"%PDF",
        }
    )
    user.mirror(site.url)
    out = user.run("verify", "--broken-links", status=1).out
    assert [line for line in out.splitlines() if line.startswith("broken")] == [
        f"broken: {site.url}{it} - no such anchor" for it in ("a#ID", "a#input", "#nowhere")
    ]
    user.run("verify", "--broken-links", "--ignore", "#(ID|input|nowhere)$")


def test_a_large_mirror_is_read_by_several_processes_with_the_same_result(serve, user):
    filler = f"<!-- {'x' * 100_000} -->"
    pages = {f"/{n}": links(f"/{(n + 210) % 420}#p{(n + 210) % 420}") + f"<p id=p{n}>" for n in range(420)}
    pages["/5"] = links("/215#p5")
    user.mirror(serve({"/": links(*pages)} | {k: v + filler for k, v in pages.items()}).url, traps="off")
    out = user.run("verify", "--broken-links", status=1).out
    assert "the copy is whole" in out and "2 broken URLs" in out
    assert "/215#p5 - no such anchor" in out and "/5#p5 - no such anchor" in out


def test_without_a_mirror_only_the_stored_links_are_judged(serve, user):
    user.crawl("graph", serve({"/": links("/gone", "#nowhere")}).url, scope="host")
    assert "saved no files" in user.run("verify", status=2).err
    out = user.run("verify", "--broken-links", status=1).out
    assert "Anchors were not checked" in out and "1 broken URL." in out


def test_a_running_crawl_is_unfinished_and_not_damaged(serve, user):
    release = threading.Event()
    site = serve({"/": links("/slow"), "/slow": lambda hit: release.wait(60) and "at last"})
    crawl = user.launch(*crawl_words("mirror", site.url, output="copy"))
    wait_for((user.copy / "index.html").exists)
    result = user.run("verify", "copy")
    release.set()
    assert "unfinished" in result.err and "1 file that the crawl has not saved yet" in result.out
    user.finish(crawl)
    assert user.run("verify").err == ""


def test_a_mirror_is_found_after_it_has_moved(serve, user):
    user.mirror(serve(WHOLE).url)
    user.copy.rename(user.folder / "moved")
    assert "no crawl at" in user.run("verify", status=2).err
    for name in ("moved", "moved/.crawl/crawl.sqlite"):
        assert "the copy is whole" in user.run("verify", name).out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--brokn"], "unknown option --brokn"),
        (["copy", "more"], "unexpected argument more"),
        (["copy/index.html"], "crawl database"),
        (["--ignore", "x"], "needs --broken-links"),
        (["--broken-links", "--ignore", "("], "not a regular expression"),
        (["--broken-links", "--ignore-file", "none.txt"], "none.txt: No such file"),
    ],
)
def test_bad_input_gets_one_line(serve, user, words, cause):
    user.mirror(serve({"/": "text"}).url)
    (line,) = user.run("verify", *words, status=2).err.splitlines()
    assert line.startswith("error: ") and cause in line
