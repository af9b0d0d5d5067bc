"""The same command after a finished crawl."""

import secrets

import pytest

from tests.server import PNG, Reply, links, redirect


def routes():
    return {
        "/": "<title>Home</title><img src=/i.png>" + links("/a", "/b"),
        "/a": "<title>A</title>" + links("/c"),
        "/b": "<title>B</title>" + links("/", "/new"),
        "/c": "<title>C</title>" + links("/d"),
        "/d": "<title>D</title>",
        "/i.png": PNG,
    }


@pytest.fixture
def site(user, serve):
    """A site that has been mirrored once."""
    site = serve(routes())
    user.mirror(site.url, results="results.txt")
    site.hits.clear()
    return site


def bodies_sent(site):
    return sorted(hit.path for hit in site.hits if hit.status == 200)


def test_an_unchanged_site_sends_no_bodies(user, site):
    before = user.files(), user.levels(), user.query("SELECT * FROM pages")
    times = [path.stat().st_mtime_ns for path in user.copy.glob("*.*") if path.is_file()]
    assert "6 unchanged" in user.mirror(site.url, results="results.txt").out
    assert bodies_sent(site) == []
    assert (user.files(), user.levels(), user.query("SELECT * FROM pages")) == before
    assert [path.stat().st_mtime_ns for path in user.copy.glob("*.*") if path.is_file()] == times


def test_last_modified(user, serve):
    date = "Wed, 01 Jan 2025 00:00:00 GMT"
    page = Reply("home", headers={"Last-Modified": date})
    site = serve(
        {"/": lambda hit: Reply(status=304) if hit.headers["If-Modified-Since"] == date else page},
        etags=False,
    )
    user.mirror(site.url)
    assert "1 unchanged" in user.mirror(site.url).out


def test_depths_and_links_follow_what_changed(user, other_user, site):
    site.routes |= {"/": links("/b"), "/new": links("/d")}
    result = user.mirror(site.url, results="results.txt")
    assert bodies_sent(site) == ["/", "/new"]
    assert "No longer reachable: 3 URLs" in result.out
    other_user.mirror(site.url, results="results.txt")
    assert user.levels() == other_user.levels()
    for table in ("pages", "links"):
        assert sorted(user.query(f"SELECT * FROM {table}")) == sorted(
            other_user.query(f"SELECT * FROM {table}")
        )
    # /b was not sent again, yet its link now leads to the new file.
    assert other_user.files().items() <= user.files().items()
    assert set(user.files()) - set(other_user.files()) == {"a.html", "c.html", "i.png"}


@pytest.mark.parametrize(
    ("path", "answer", "links_count"),
    [
        ("/a", Reply("", 500), True),
        ("/a", Reply("<title>Cut off</title>", cut=True), True),
        ("/a", None, False),
        ("/i.png", Reply("<h1>Sorry</h1>", type="text/html"), True),
    ],
)
def test_a_good_copy_stays(user, site, path, answer, links_count):
    before = user.files()
    site.routes[path] = answer
    result = user.mirror(site.url, RETRY_TIMES=0)
    assert user.files() == before
    assert any(site.origin + path in line and "saved copy was kept" in line for line in result.failures)
    assert bool(user.query("SELECT 1 FROM pages WHERE url = ?", site.url + "d")) == links_count


def test_a_detour_to_a_login_page_leaves_the_copy_linked(user, site):
    before = user.files()
    site.routes |= {"/a": redirect("/login"), "/login": "log in"}
    user.mirror(site.url)
    assert before.items() <= user.files().items()


def test_a_failed_start_changes_nothing(user, site):
    before = user.files(), user.query("SELECT * FROM urls"), user.query("SELECT * FROM meta")
    site.routes["/"] = Reply("", 500)
    user.mirror(site.url, status=1, RETRY_TIMES=0)
    assert (user.files(), user.query("SELECT * FROM urls"), user.query("SELECT * FROM meta")) == before


def test_damage_is_repaired(user, site):
    before = user.files()
    (user.copy / "a.html").unlink()
    (user.copy / "i.png").write_bytes(bytes(len(PNG)))
    user.mirror(site.url)
    assert bodies_sent(site) == ["/a", "/i.png"]
    assert user.files() == before


def test_a_name_is_kept(user, serve):
    site = serve(
        {"/": links("/page", "/x.dat"), "/page": "first", "/x.dat": Reply("x", type="x/y"), "*": "later"}
    )
    user.mirror(site.url)
    site.routes["/"] = links("/page.html", "/x.dat/y", "/page", "/x.dat")
    user.mirror(site.url)
    files = user.files()
    assert (files["page.html"], files["x.dat"]) == (b"first", b"x")
    assert list(files.values()).count(b"later") == 2


def test_changed_options_take_effect(user, other_user, serve):
    site = serve(routes())
    user.mirror(site.url, DEPTH_LIMIT=1, deny="/b")
    assert set(user.files()) == {"index.html", "a.html", "i.png"}
    user.mirror(site.url)
    other_user.mirror(site.url)
    assert user.files() == other_user.files()


def test_another_sites_mirror_is_refused(user, serve, site):
    before = user.files()
    assert f"another site, {site.url}" in user.mirror(serve({"/": "x"}, host="127.0.0.2").url, status=1).err
    assert user.files() == before


def test_a_users_files_are_never_touched(user, serve, tab):
    outside = user.folder / "outside"
    outside.mkdir()
    user.copy.mkdir()
    (user.copy / "linked").symlink_to(outside)
    mine = {"index.html": b"mine", "a.html": b"mine", "d": b"mine"}
    for name, content in mine.items():
        (user.copy / name).write_bytes(content)
    site = serve({"/": links("/a", "/d/x", "/linked/y"), "*": lambda hit: f"<h1>{hit.path}</h1>"})
    for _ in ("crawl", "update"):
        result = user.mirror(site.url)
        assert mine.items() <= user.files().items()
    assert list(outside.iterdir()) == []
    (opening,) = [line.removeprefix("Open ") for line in result.out.splitlines() if line.startswith("Open ")]
    for path in ("/a", "/d/x", "/linked/y"):
        tab.goto((user.folder / opening).as_uri())
        tab.click(f"text='{path}'")
        assert tab.inner_text("h1") == path


WALLS = {
    "worded": lambda _: Reply(
        f"<title>Wait</title>Checking your browser. Ray ID: 1{secrets.token_hex(8)}", type="text/html"
    ),
    "unknown words": lambda _: Reply(
        "<title>Moment</title>Ihr Browser wird geprüft.<script>go()</script>", type="text/html"
    ),
}


@pytest.mark.parametrize("wall", WALLS)
@pytest.mark.parametrize(("updating", "good_answers"), [(False, 10), (True, 10), (True, 0)])
def test_bot_check(user, other_user, serve, wall, updating, good_answers):
    pages = {"/": links(*(f"/{n}" for n in range(40)))} | {f"/{n}": f"<title>{n}</title>" for n in range(40)}
    site = serve(pages)
    other_user.mirror(site.url)
    if updating:
        user.mirror(site.url)
    site.hits.clear()
    site.routes = {
        "*": lambda hit: pages.get(hit.path) if len(site.paths) <= good_answers else WALLS[wall](hit)
    }
    assert "bot check" in user.mirror(site.url, status=1).err
    # A stopped crawl's index links to the site for the rest.
    differing = {name for name, _ in user.files().items() - other_user.files().items()}
    assert differing == (set() if updating else {"index.html"})
    assert len(user.files()) == 41 if updating else len(user.files()) <= 10
    site.routes = pages
    user.mirror(site.url)
    assert user.files() == other_user.files()


def test_pages_that_only_resemble_a_bot_check_are_saved(user, serve):
    same = "<title>Soon</title>This page has not been written yet, so come back later."
    site = serve(
        {"/": links("/about", *(f"/{n}" for n in range(20))), "/about": "Just a moment, please", "*": same}
    )
    user.mirror(site.url)
    assert len(user.files()) == 22
