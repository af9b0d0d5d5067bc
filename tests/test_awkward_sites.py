"""Sites that break other tools' copies, judged from disk with the server stopped."""

import gzip
from base64 import b64encode
from hashlib import sha384

from tests.looking import RED, colour, headings_behind_links, images_show
from tests.server import PNG, Reply, links, redirect


def test_integrity(copy_of, tab):
    sheet = b"p { color: red; background: url(/a.png) }"
    digest = b64encode(sha384(sheet).digest()).decode()
    page = f'<link rel=stylesheet href="/style?v=1" integrity="sha384-{digest}" crossorigin=anonymous><p>x'
    copy_of({"/": page, "/style?v=1": Reply(sheet, type="text/css"), "/a.png": PNG})
    assert colour(tab) == RED


def test_true_extension(user, copy_of, tab):
    copy_of({"/": links("/manual"), "/manual": Reply(b"%PDF", type="application/pdf")})
    assert user.files()["manual.pdf"] == b"%PDF"
    assert tab.get_attribute("a", "href") == "manual.pdf"


def test_index_once_and_backslashes(copy_of, tab):
    site = copy_of(
        {
            "/": links("/d/", "/d/index.html", "a\\..\\b\\y.html"),
            "/d/": "<h1>d</h1>",
            "/b/y.html": "<h1>y</h1>",
        }
    )
    assert headings_behind_links(tab) == ["d", "d", "y"]
    assert site.counts == {"/": 1, "/d/": 1, "/b/y.html": 1}


def test_fragments_follow_the_base_and_redirects(copy_of, tab):
    routes = {
        "/": "<base href=/d/>" + links("#part", "/old", "/old#own"),
        "/old": redirect("/d/#moved"),
        "/d/": "d",
    }
    copy_of(routes)
    hrefs = tab.eval_on_selector_all("a", "all => all.map(it => it.getAttribute('href'))")
    assert hrefs == ["d/index.html#part", "d/index.html#moved", "d/index.html#own"]


def test_meta_refresh(copy_of, tab):
    copy_of({"/": """<META HTTP-EQUIV=Refresh CONTENT="0; URL='/home/'">""", "/home/": "<h1>home</h1>"})
    assert tab.inner_text("h1") == "home"


def test_refresh_header(copy_of, tab):
    copy_of({"/": Reply("<p>wait", headers={"Refresh": "0; url=/home/"}), "/home/": "<h1>home</h1>"})
    assert tab.inner_text("h1") == "home"


def test_a_search_form_leads_to_its_saved_page(copy_of, tab):
    form = "<link rel=search href=/s/search.html><form action=/s/search.html><input name=q></form><form action=/post></form>"
    site = copy_of({"/": form, "/s/search.html": "<h1>search</h1>"})
    assert tab.evaluate("document.forms[1].action") == site.url + "post"
    tab.press("input", "Enter")
    assert tab.inner_text("h1") == "search"


def test_files_that_only_a_script_names(user, copy_of, tab):
    script = (
        "s = document.createElement('script'); s.src = 'js/search-index.js?v=2'; document.head.append(s);"
    )
    site = copy_of(
        {
            "/": "<script src=/js/app.js></script><script type=module src=/js/main.mjs></script>",
            "/js/app.js": script
            + "function later() { fetch('terms.json'); load('near.css', 'nothing.png') }",
            "/js/main.mjs": "import part from './part.js'; import('../lib/more')",
            "/js/search-index.js": "var index = 'loaded'",
            **dict.fromkeys(["/terms.json", "/js/near.css", "/js/part.js"], "{}"),
            "/lib/more": Reply("", type="text/javascript"),
        }
    )
    assert {"terms.json", "js/near.css", "js/part.js", "lib/more.js"} < set(user.files())
    assert tab.evaluate("index") == "loaded"
    assert site.result.err == ""
    assert "0 failures" in site.result.out


def test_a_guess_that_meets_a_catch_all_page_is_not_saved(user, copy_of):
    copy_of({"/": "<script>load('nothing.js')</script>", "*": Reply("not here", type="text/html")})
    assert set(user.files()) == {"index.html", "_crawlproject/runtime.js"}


def needs_cookie(page, otherwise):
    return lambda hit: page if hit.headers["Cookie"] == "seen=1" else otherwise


def test_redirects_that_set_a_cookie(copy_of, tab):
    copy_of({"/": links("/p"), "/p": needs_cookie("<h1>p</h1>", redirect("/p", Set_Cookie="seen=1"))})
    assert headings_behind_links(tab) == ["p"]


def test_a_round_trip_that_sets_a_cookie(copy_of, tab):
    site = copy_of(
        {"/": needs_cookie("<h1>home</h1>", redirect("/set")), "/set": redirect("/", Set_Cookie="seen=1")}
    )
    assert tab.inner_text("h1") == "home"
    assert site.result.err == ""


def test_redirect_relative(copy_of, tab):
    site = copy_of(
        {
            "/": links("/blog", "/old") + "<link rel=next href=/loop>",
            "/blog": redirect("/blog/", 301),
            "/blog/": "<h1>blog</h1><img src=m.png>",
            "/blog/m.png": PNG,
            "/old": redirect("new/here.html", 308),
            "/new/here.html": "<h1>here</h1>",
            "/loop": redirect("/loop2"),
            "/loop2": redirect("/loop"),
        }
    )
    assert headings_behind_links(tab) == ["blog", "here"]
    tab.click("a")
    tab.wait_for_load_state()
    assert images_show(tab)
    assert site.result.failures == [f"! {site.url}loop - redirect loop (linked from {site.url})"]


def test_tarball(user, copy_of):
    archive = gzip.compress(b"tar" * 100)
    packed = {"Content-Encoding": "gzip"}
    copy_of(
        {
            "/": Reply(gzip.compress(links("/a.tar.gz").encode()), headers=packed),
            "/a.tar.gz": Reply(archive, headers=packed),
        }
    )
    assert user.files()["a.tar.gz"] == archive


def test_start_moves(user, serve):
    new = serve({"/en/": links("/en/a", "/b"), "*": "page"}, host="127.0.0.2")
    result = user.mirror(serve({"/": redirect(new.url + "en/", 301)}).url)
    assert set(user.files()) == {"index.html", "en/index.html", "en/a.html", "b.html"}
    assert f"The start redirects to {new.url}en/, so the scope follows it." in result.out


def test_off_site_redirect(serve, copy_of, tab):
    away = serve({"/": "away"}, host="127.0.0.2")
    site = copy_of({"/": links("/out"), "/out": redirect(away.url)})
    assert away.hits == []
    assert tab.get_attribute("a", "href") == site.url + "out"


def test_limit_assets(copy_of, tab):
    site = copy_of(
        {
            "/": links("/last"),
            "/last": "<link rel=stylesheet href=/s.css><p><img src=/a.png>" + links("/", "/beyond"),
            "/s.css": "@import url(/t.css);",
            "/t.css": "p { color: red }",
            "/a.png": PNG,
        },
        DEPTH_LIMIT=1,
    )
    tab.click("a")
    tab.wait_for_load_state()
    assert images_show(tab)
    assert colour(tab) == RED
    assert [it.get_attribute("href") for it in tab.locator("a").all()] == ["index.html", site.url + "beyond"]
