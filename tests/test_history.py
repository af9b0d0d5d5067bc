"""History, `diff`, `restore` and `prune`."""

import json
import random
import secrets
import sys

import pytest

from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links, redirect


def routes():
    return {
        "/": "<title>Home</title><img src=/i.png>"
        + links("/edited", "/moved", "/deleted", "/unlinked", "/mended"),
        "/edited": "<title>News</title><p>First line<p>Old line<p>Last line" + links("/", "/deleted"),
        "/moved": "<title>Moved</title>",
        "/deleted": "<title>Deleted</title>",
        "/unlinked": "<title>Unlinked</title>",
        "/i.png": PNG,
    }


def changed_routes():
    return routes() | {
        "/": "<title>Home</title><img src=/i.png>"
        + links("/edited", "/moved", "/deleted", "/new", "/mended"),
        "/edited": "<title>News</title><p>First line<p>New \x1b[2J line<p>Last line" + links("/", "/new"),
        "/moved": redirect("/here", 301),
        "/here": "<title>Moved</title>",
        "/deleted": None,
        "/new": "<title>New</title>",
        "/mended": "<title>Mended</title>",
    }


def state(user):
    tables = ("pages", "links", "redirects", "files", "versions", "runs")
    return user.files(), [sorted(user.query(f"SELECT * FROM {it}"), key=str) for it in tables]


def kept(user):
    return sorted(
        str(it) for it in (user.copy / ".crawl").rglob("*") if "history" in str(it.relative_to(user.copy))
    )


@pytest.mark.parametrize("spider", ["mirror", "levels", "graph"])
def test_diff(user, serve, spider):
    site = serve(routes())
    user.crawl(spider, site.url, scope="host")
    assert "nothing to compare" in user.run("diff").out
    site.routes = changed_routes()
    counts = "1 new, 2 changed, 2 gone, 1 moved, 1 newly broken, 1 mended, 2 links won, 2 links lost"
    assert f"Changes: {counts};" in user.crawl(spider, site.url, scope="host").out
    found = json.loads(user.run("diff", "--json").out.replace(site.origin, ""))
    assert {
        kind: [next(iter(it.values())) for it in rows] for kind, rows in found.items() if kind != "compared"
    } == {
        "new": ["/new"],
        "changed": ["/", "/edited"],
        "gone": ["/deleted", "/unlinked"],
        "moved": ["/moved"],
        "broken": ["/deleted"],
        "mended": ["/mended"],
        "links_won": ["/", "/edited"],
        "links_lost": ["/", "/edited"],
        "held_back": [],
    }
    assert f"  {site.url}moved -> {site.url}here\n" in user.run("diff").out
    page = user.run("diff", "/edited").out
    assert f"link won: {site.url}new" in page
    assert (
        "-Old line\n-Last line/ /deleted\n+New \\x1b[2J line\n" if spider == "mirror" else "-a output=DIR"
    ) in page


def test_a_token_is_no_change(user, serve):
    def page(hit):
        token = "1" + secrets.token_hex(5)
        return (
            f"<p>Text of {hit.path} {'and more ' * 100}<input type=hidden value={token}><script>nonce='{token}'</script>"
            f"<!-- made in {random.random()} s --><a href='https://other.example/share?t={token}'>Share</a>"
            + links("/a")
        )

    site = serve({"*": page}, etags=False)
    user.mirror(site.url)
    assert "Changes: none." in user.mirror(site.url).out
    assert "changed nothing" in user.run("diff", "copy").out
    assert kept(user) == []


def test_restore_goes_back_one_changing_update_at_a_time(user, serve):
    site = serve(routes())
    states = []
    for edition in range(4):
        site.routes = (changed_routes() if edition % 2 else routes()) | {"/i.png": PNG + bytes(edition)}
        user.mirror(site.url, results="results.txt", prune="yes", history=2)
        states.append((state(user), user.levels()))
    before = kept(user)
    user.mirror(site.url, results="results.txt", history=2)
    assert kept(user) == before
    for edition in (2, 1):
        user.run("restore")
        assert (state(user), user.levels()) == states[edition]
    assert "nothing to restore" in user.run("restore", status=2).err
    assert kept(user) == []
    assert "whole" in user.run("verify").out
    assert "Changes: 1 changed" in user.mirror(site.url).out


@pytest.mark.parametrize("step", range(1, 8))
def test_restore_survives_a_kill(user, serve, step):
    site = serve(routes())
    user.mirror(site.url)
    site.routes["/i.png"] = PNG + b"2"
    user.mirror(site.url)
    wanted = state(user)
    site.routes = changed_routes()
    user.mirror(site.url, prune="yes")
    (user.folder / "dying.py").write_text(
        "import os, sys\n"
        "from crawlproject.__main__ import main\n"
        f"left = {step}\n"
        "def die(event, arguments):\n"
        "    global left\n"
        "    if event in ('os.rename', 'os.remove') and 'copy' in str(arguments[0]) and os.path.exists(arguments[0]):\n"
        "        left -= 1\n"
        "        left or os._exit(9)\n"
        "sys.addaudithook(die)\n"
        "main()\n"
    )
    user.finish(user.launch("restore", program=[sys.executable, "dying.py"]), status=9)
    user.run("restore")
    assert state(user) == wanted


def test_an_update_that_is_begun_again_with_other_options_is_one_update(user, serve):
    site = serve(routes())
    user.mirror(site.url)
    before = state(user)
    site.routes["/unlinked"] = "<title>Edited</title>"
    user.mirror(site.url, CLOSESPIDER_PAGECOUNT=3, CONCURRENT_REQUESTS=1)
    assert "Changes: 1 changed;" in user.mirror(site.url, deny="nothing").out
    user.run("restore")
    assert state(user) == before


def test_prune(user, other_user, serve):
    site = serve(routes())
    user.mirror(site.url)
    before = user.files()
    user.mirror(site.url, deny="edited|png")
    assert user.files().keys() == before.keys()
    assert "Pruned 2 files" in user.mirror(site.url, deny="edited|png", prune="yes").out
    other_user.mirror(site.url, deny="edited|png")
    assert user.files() == other_user.files()
    user.mirror(site.url)
    assert user.files() == before
    assert "add -a output=DIR" in user.crawl("graph", site.url, prune="yes", status=2).err


@pytest.mark.parametrize("seed", range(3))
def test_no_history_loses_the_last_good_version(user, serve, seed):
    chance = random.Random(seed)
    paths = [f"/{n}" for n in range(12)]
    editions = dict.fromkeys(paths, 0)
    faults = [
        Reply("", 500),
        Reply("", 403),
        Reply(""),
        Reply("x", 202),
        None,
        redirect("/login"),
        "<p>Sign in<input type=password>",
    ]

    def good(path):
        return f"<p>Page {path[1:]}, edition {editions[path]}." + links(*chance.sample(paths, 2))

    healthy = {"/": links(*paths), "/login": "<p>Log in"} | {path: good(path) for path in paths}
    site = serve(healthy)
    user.mirror(site.url)
    saved = {path: {0} for path in paths}  # the editions that the copy may hold
    for _ in range(5):
        for path in chance.sample(paths, 3):
            editions[path] += 1
            healthy[path] = good(path)
        failing = chance.sample(paths, chance.choice([0, 4, 12]))
        site.routes = healthy | dict.fromkeys(failing, chance.choice(faults))
        site.hits.clear()
        if chance.random() < 0.6:
            process, enough = (
                user.launch(
                    *crawl_words("mirror", site.url, output="copy", RETRY_TIMES=0, DOWNLOAD_DELAY=0.03)
                ),
                chance.randint(2, 11),
            )
            wait_for(lambda: len(site.paths) >= enough or process.poll() is not None)  # noqa: B023
            process.kill()
            process.communicate()
        user.mirror(site.url, status=None, RETRY_TIMES=0)
        assert "the copy is whole" in user.run("verify").out
        files = user.files()
        for path in paths:
            saved[path] = saved[path] if path in failing else {editions[path]}
            assert any(
                f"Page {path[1:]}, edition {it}.".encode() in files[f"{path[1:]}.html"] for it in saved[path]
            )
