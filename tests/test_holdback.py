"""A site that has gone wrong never costs the mirror a good copy, and a site that has changed goes through."""

import secrets
from urllib.parse import quote

import pytest

from tests.server import PNG, Reply, links, redirect

ARTICLES = [f"/a/{n}" for n in range(40)]
PDFS = [f"/download.php?id={n}" for n in range(10)]
MENU = "<nav>" + links("/", "/a/0", "/a/1") + "</nav>"


def routes(edition="first"):
    pages = {
        it: f"<title>{it}</title>{MENU}<p>Article {n}, {edition} edition." for n, it in enumerate(ARTICLES)
    }
    pages["/a/39"] += links("/deep")
    pages |= {"/old": redirect("/a/3#top", 301), "/missing": None}
    files = {it: Reply(f"%PDF-1.4 {it}", type="application/pdf") for it in PDFS}
    return (
        {"/": "<h1>Home</h1>" + links("/old", "/missing", *ARTICLES, *PDFS), "/deep": "<p>Behind an article"}
        | pages
        | files
    )


def login_form(hit, menu=""):
    token = secrets.token_hex(12) + "1"
    return Reply(
        f"<title>Sign in</title>{menu}<p>Sign in to read {hit.path}<form action='/login?next={quote(hit.path, safe='')}'>"
        f"<input type=hidden name=csrf value={token}><input type=password></form><p>Request {token}"
        + links(f"/forgot?next={quote(hit.path, safe='')}"),
        type="text/html",
    )


def parked(_hit):
    return Reply(
        "<h1>This domain is for sale</h1>" + links(*(f"/ads/{n}" for n in range(10))), type="text/html"
    )


def everywhere(reply, *, but=()):
    return {path: routes()[path] for path in but} | {"*": reply}


GONE_WRONG = {
    "login form": everywhere(login_form, but=["/"]),
    "bot check": everywhere(
        Reply("<p>Checking your browser<script>solve()</script>", type="text/html"), but=["/"]
    ),
    "login form over the PDFs": everywhere(login_form, but=["/", "/deep", *ARTICLES]),
    "login form over a few": routes() | dict.fromkeys(ARTICLES[-4:], login_form) | {"*": "<p>Forgot it?"},
    "login form in the menu": everywhere(lambda hit: login_form(hit, MENU)),
    "parked": everywhere(parked),
    "redirect to login": everywhere(lambda hit: redirect(f"/login?next={hit.path}"), but=["/"])
    | {"/login": "x"},
    "start redirects to login": {
        "*": lambda hit: login_form(hit) if hit.path == "/login" else redirect("/login")
    },
    "a check that varies": routes()
    | {it: f"<title>Hold on</title><p>Checking at 12:00:{n // 30 * n:02}" for n, it in enumerate(ARTICLES)},
    "maintenance": routes() | {"/": "<h1>Back soon</h1>"},
    "empty 200": everywhere(Reply("", type="text/html"), but=["/"]),
    "empty 202": everywhere(Reply("", 202), but=["/"]),
    "206": everywhere(
        lambda hit: Reply(hit.path, 206, headers={"Content-Range": "bytes 0-3/900"}), but=["/"]
    ),
}


def results(user):
    tables = [sorted(user.query(f"SELECT * FROM {it}"), key=str) for it in ("pages", "links", "redirects")]
    return user.files(), user.levels(), tables


@pytest.fixture
def site(user, serve):
    site = serve(routes())
    user.mirror(site.url, results="results.txt")
    return site


@pytest.mark.parametrize("fault", GONE_WRONG)
def test_a_site_that_has_gone_wrong_changes_nothing(user, site, fault):
    before = results(user)
    site.routes = GONE_WRONG[fault]
    (error,) = [
        it for it in user.mirror(site.url, status=1, results="results.txt").err.splitlines() if it[0] != "!"
    ]
    assert "force=yes" in error
    assert results(user) == before
    assert not (user.copy / ".crawl/history").exists()
    site.routes = routes()
    assert "Changes: none" in user.mirror(site.url, results="results.txt").out
    assert results(user) == before


def test_the_rest_of_the_update_goes_through_and_force_takes_all(user, site):
    site.routes = routes("second") | dict.fromkeys(ARTICLES[5:10], "<p>Sold out")
    assert "5 URLs held back" in user.mirror(site.url, status=1).err
    files = user.files()
    assert [b"first" in files[f"a/{n}.html"] for n in range(40)] == [5 <= n < 10 for n in range(40)]
    user.mirror(site.url, force="yes")
    assert user.files()["a/5.html"] == b"<p>Sold out"
    user.mirror(site.url)


def test_a_graph_without_a_mirror_is_guarded_too(user, serve):
    site = serve(routes())
    user.crawl("graph", site.url, scope="host")
    before = sorted(user.query("SELECT * FROM links")), sorted(user.query("SELECT * FROM pages"))
    site.routes = GONE_WRONG["login form"]
    user.crawl("graph", site.url, scope="host", status=1)
    assert (sorted(user.query("SELECT * FROM links")), sorted(user.query("SELECT * FROM pages"))) == before


NEW = {f"/posts/{n}/": f"<h1>Post number {n}</h1>" for n in range(40)}
NEW_HOME = {"/": "<h1>New look</h1>" + links(*NEW)}
REAL_CHANGES = {
    "mass edit": routes("second"),
    "mass edit that names only the URL": {"/": routes()["/"]} | {it: routes()[it] for it in PDFS} | {
        it: f"<p>Revised: {it}" + "!" * n for n, it in enumerate(ARTICLES)
    },
    "new URLs, the old ones gone": NEW_HOME | NEW,
    "new URLs, the old ones redirected": NEW_HOME | NEW | {a: redirect(b, 301) for a, b in zip(ARTICLES, NEW, strict=True)},
    "refresh stubs": routes() | NEW | {
        a: f"<meta http-equiv=refresh content='0; url={b}'>Moved" for a, b in zip(ARTICLES, NEW, strict=True)
    },
    "a home page with one link": routes() | {"/": "<h1>Hello</h1>" + links("/all"), "/all": routes()["/"]},
    "three pages merged": routes() | dict.fromkeys(ARTICLES[5:8], redirect("/a/4", 301)),
    "two pages made alike": routes() | dict.fromkeys(ARTICLES[5:7], "<p>Withdrawn"),
}  # fmt: skip


@pytest.mark.parametrize("change", REAL_CHANGES)
def test_a_real_change_goes_through(user, other_user, site, change):
    site.routes = REAL_CHANGES[change]
    user.mirror(site.url, prune="yes")
    other_user.mirror(site.url)
    assert user.files() == other_user.files()


def test_pages_that_differ_only_in_their_names_are_guarded(user, serve):
    paths = [f"/article-{n}" for n in range(10, 20)]
    site = serve({"/": links(*paths)} | {it: f"<h1>{it[1:]}</h1>" for it in paths})
    user.mirror(site.url)
    site.routes |= {it: f"<h1>{it[1:]}</h1>Revised" for it in paths}
    assert "Changes: 10 changed" in user.mirror(site.url).out
    before = user.files()
    site.routes |= dict.fromkeys(paths, lambda _: f"Checking your browser 1{secrets.token_hex(8)}")
    user.mirror(site.url, status=1)
    assert user.files() == before


def test_one_empty_page_is_its_own_failure(user, site):
    before = user.files()
    site.routes["/a/7"] = ""
    assert "/a/7 - it came empty; the saved copy was kept" in user.mirror(site.url).failures[-1]
    assert user.files() == before


def test_an_image_may_change_its_format(user, serve):
    site = serve({"/": "<img src=/i>", "/i": Reply(PNG, type="image/png")})
    user.mirror(site.url)
    site.routes["/i"] = Reply(b"RIFF\0\0\0\0WEBP", type="image/webp")
    assert user.mirror(site.url).failures == []
    assert "i.webp" in user.files()


@pytest.mark.parametrize("good_answers", [5, 38])
def test_a_login_that_ends_during_a_first_crawl(user, other_user, serve, good_answers):
    pages = {"/": links(*ARTICLES)} | {it: f"<p>Article {n}" for n, it in enumerate(ARTICLES)}

    def answer(hit):
        is_valid = "id=new" in hit.headers["Cookie"] or len(site.paths) <= good_answers
        return pages.get(hit.path) if is_valid else redirect("/login")

    site = serve({"*": answer, "/login": login_form})
    for cookie, status in (("old", 1), ("new", 0)):
        (user.folder / "cookies.txt").write_text(f"127.0.0.1\tFALSE\t/\tFALSE\t0\tid\t{cookie}\n")
        site.hits.clear()
        result = user.mirror(site.url, status, cookies="cookies.txt", CONCURRENT_REQUESTS=1)
        assert status == 0 or "the login has ended" in result.err
    assert "/a/0" not in site.paths
    site.routes = pages
    other_user.mirror(site.url)
    assert user.files() == other_user.files()


def test_a_first_crawl_that_is_resumed_into_a_login_form(user, serve):
    site = serve(routes())
    user.mirror(site.url, CLOSESPIDER_PAGECOUNT=8, CONCURRENT_REQUESTS=1)
    site.routes = GONE_WRONG["login form"]
    user.mirror(site.url, status=1)
    assert not any(b"Sign in" in it for it in user.files().values())


def test_a_start_that_is_a_bot_check(user, serve):
    def check(_hit):
        return Reply(f"<p>One moment. Reference 1{secrets.token_hex(8)}", type="text/html")

    site = serve({"*": check, "/robots.txt": check})
    assert "bot check" in user.mirror(site.url, status=1).err
    user.mirror(site.url, force="yes")
    assert list(user.files()) == ["index.html"]


@pytest.mark.parametrize(
    "start",
    [
        "<meta http-equiv=refresh content='0; url=/home'>Just a moment, taking you on",
        "<h1>A site of one page</h1>",
    ],
)
def test_a_short_start_is_saved(user, serve, start):
    site = serve({"*": start, "/robots.txt": Reply(start, type="text/html"), "/home": "<h1>Home</h1>"})
    user.mirror(site.url)
    assert "index.html" in user.files()


def test_dead_links_stay_gone(user, serve):
    site = serve({"/": links("/a"), "/a": links("/b"), "/b": "b"})
    for answer in (site.routes["/a"], None, Reply("", 403)):
        site.routes["/a"] = answer
        user.mirror(site.url)
    assert user.query("SELECT 1 FROM links WHERE source = ?", site.url + "a") == []


def test_a_kept_page_is_linked_rightly_after_the_options_change(user, serve):
    site = serve({"/": links("/kept", "/list?p=1"), "/kept": links("/list?p=2"), "*": lambda hit: hit.path})
    user.mirror(site.url, query="strip")
    user.mirror(site.url, deny="kept")
    assert "whole" in user.run("verify").out


def test_another_output_folder_keeps_the_users_files(user, serve):
    site = serve({"/": links("/a"), "/a": "a"})
    user.crawl("mirror", site.url, output="first", db="crawl.sqlite")
    user.copy.mkdir()
    (user.copy / "index.html").write_text("mine")
    user.mirror(site.url, db="crawl.sqlite")
    assert user.files()["index.html"] == b"mine"
    assert len(user.files()) == 3


def test_nothing_is_written_through_a_link_that_replaced_a_folder(user, serve):
    site = serve({"/": links("/d/a"), "/d/a": "first"})
    user.mirror(site.url)
    (user.copy / "d").rename(user.folder / "outside")
    (user.copy / "d").symlink_to(user.folder / "outside")
    site.routes["/d/a"] = "second"
    user.mirror(site.url)
    assert [it.read_text() for it in (user.folder / "outside").iterdir()] == ["first"]
    assert b"second" in user.files().values()
