"""`/folder/` and `/folder/index.html` are one page, unless the server says otherwise."""

import itertools

import pytest

from tests.server import links, redirect

SPLASH = {
    "/": "<h1>Splash</h1>" + links("/index.html"),
    "/index.html": "<h1>Site</h1>" + links("/a.html", "/"),
    "/a.html": "<h1>A</h1>" + links("/index.html"),
}


@pytest.mark.parametrize("start", ["", "index.html"])
def test_a_splash_page_leads_to_the_site(user, serve, tab, start):
    site = serve(SPLASH)
    for _ in ("first crawl", "update"):
        user.mirror(site.url + start)
        assert len(user.files()) == 3
        (splash,) = (name for name, body in user.files().items() if b"Splash" in body)
        tab.goto((user.copy / splash).as_uri())
        for link, heading in (
            ("/index.html", "Site"),
            ("/a.html", "A"),
            ("/index.html", "Site"),
            ("/", "Splash"),
        ):
            tab.click(f"a:text-is('{link}')")
            assert tab.inner_text("h1") == heading
        user.run("verify", "copy")
    assert user.run("why", site.url + "index.html", "copy").out.startswith(site.url + "index.html\n")


def test_the_two_have_their_own_levels(user, serve):
    site = serve({"/": links("/a"), "/a": links("/index.html"), "/index.html": links("/b"), "/b": "b"})
    user.crawl("levels", site.url)
    assert user.levels() == [[site.url + it] for it in ("", "a", "index.html", "b")]


def test_a_splash_page_in_a_folder(user, serve):
    site = serve({"/": links("/d/"), "/d/": links("index.html"), "/d/index.html": links("x"), "/d/x": "x"})
    user.mirror(site.url)
    assert len(user.files()) == 4


@pytest.mark.parametrize("kind", ["same", "redirect", "missing", "clock"])
def test_one_page_stays_one(user, serve, kind):
    ticks = itertools.count()

    def page(_hit):
        return f"<h1>Home {next(ticks) if kind == 'clock' else ''}</h1>" + links("index.html")

    other = {"same": page, "clock": page, "redirect": redirect("/"), "missing": None}[kind]
    user.mirror(serve({"/": page, "/index.html": other}).url)
    assert set(user.files()) == {"index.html"}


def test_only_a_few_folders_are_probed(user, serve):
    site = serve({"/": links(*(f"/{it}/" for it in range(20))), "*": links("index.html")})
    user.mirror(site.url)
    assert sum(path.endswith("index.html") for path in site.paths) == 3
