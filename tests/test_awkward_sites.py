"""Sites that break other tools' copies, judged from disk with the server stopped."""

import gzip
import re
from base64 import b64encode
from hashlib import sha384
from urllib.parse import quote

import pytest

from tests.server import PNG, Reply, links, redirect

RED = "rgb(255, 0, 0)"
SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="9" height="9">'
)


@pytest.fixture
def copy_of(user, serve, tab):
    """Mirrors a site, stops it and opens the copy. `tab.loaded` and `tab.missed` tell what it asked for."""
    tab.loaded, tab.missed = [], []
    tab.on("requestfinished", lambda request: tab.loaded.append(request.url))
    tab.on("requestfailed", lambda request: tab.missed.append(request.url))

    def mirror(routes, **options):
        site = routes if hasattr(routes, "url") else serve(routes)
        site.result = user.mirror(site.url, **options)
        site.stop()
        tab.goto((user.copy / "index.html").as_uri())
        return site

    return mirror


def headings_behind_links(tab):
    home, found = tab.url, []
    for index in range(tab.locator("a").count()):
        tab.locator("a").nth(index).click()
        found.append(tab.inner_text("h1"))
        tab.goto(home)
    return found


def images_show(tab):
    return tab.evaluate("document.images.length > 0 && [...document.images].every(it => it.naturalWidth > 0)")


def colour(tab):
    return tab.evaluate("getComputedStyle(document.querySelector('p')).color")


LONG = "/" + quote("한" * 99)
RIVALS = {
    "page-and-folder": ["/guide", "/guide/x.html", "/v1.2/y.html", "/v1.2", "/a.html", "/a.html/b"],
    "query-pages": ["/list?p=1", "/list?p=2", "/list", "/list@p=1.html", "/list?p=/", "/list?p=:"],
    "long-name": [
        LONG + quote("가"),
        LONG + quote("나"),
        "/" + "deep/" * 4 + "/".join(c * 190 for c in "abcde"),
    ],
    "windows-names": [
        "/wiki/Help:Top",
        "/wiki/Help_Top",
        "/aux",
        "/nul/com1.txt",
        "/dot./x",
        "/a%22b%2A",
        "/sp%20/x",
    ],
    "letter-case": ["/Java.html", "/JAVA.html", "/Dir/x", "/dir/x", "/%C3%A9", "/e%CC%81"],
    "extensions": [
        "/p",
        "/p.html",
        "/p.php",
        "/p/",
        "/photo.png",
        "/x//y",
        "/x/y",
        "/%FF",
        "/a%23b",
        "/100%25",
    ],
    "stays-inside": [
        "/a/..%2f..%2f..%2fescaped.html",
        "/a/..%5c..%5cb",
        "/.crawl/crawl.sqlite",
        "/.git/config",
    ],
}


@pytest.mark.parametrize("case", RIVALS)
def test_rival_names(user, other_user, serve, copy_of, tab, case):
    paths = RIVALS[case]
    pages = {
        path: Reply(f"<h1>{index}</h1>" + links("/"), type="text/html") for index, path in enumerate(paths)
    }
    site = serve({"/": links(*paths)} | pages)
    site.routes["/"] = links(*reversed(paths))
    other_user.mirror(site.url, CONCURRENT_REQUESTS=1)
    site.routes["/"] = links(*paths)
    copy_of(site, CONCURRENT_REQUESTS=1)
    assert headings_behind_links(tab) == [str(index) for index in range(len(paths))]
    files = user.files()
    assert len({name.casefold() for name in files}) == len(paths) + 1
    for name in files:
        assert not re.search(r'[<>:"\\|?*]|[. ](/|$)|(^|/)(aux|nul|com1|\.git)([./]|$)', name)
        assert max(len(part.encode()) for part in name.split("/")) <= 255
    assert {path.name for path in user.folder.iterdir()} == {"copy", ".crawl"}
    # The order of arrival decides nothing.
    assert other_user.files() | {"index.html": b""} == files | {"index.html": b""}


IMAGES = {
    "query-asset": {
        "/": '<img src="/face/?s=40&amp;d=a%2Fb.png">',
        "/face/?s=40&d=a%2Fb.png": Reply(PNG, type="image/png"),
    },
    "non-ascii": {
        "/": '<meta charset=utf-8><img src="été.png"><img src="%C3%A9t%c3%a9.png">',
        "/%C3%A9t%C3%A9.png": PNG,
    },
    "legacy-query": {"/": b'<meta charset=windows-1251><img src="/\xff.png?\xff">', "/%D1%8F.png?%FF": PNG},
    "srcset-commas": {
        "/": '<img srcset="/i/w_1,h_1/a.png 1x,\n/i/w_2,h_2/a.png 2x">',
        "/i/w_1,h_1/a.png": PNG,
        "/i/w_2,h_2/a.png": PNG,
    },
    "lazy-image": {
        "/": '<img src="/dot.png" data-src="/big.png"><script>let i = document.images[0]; i.src = i.dataset.src</script>',
        "/dot.png": PNG,
        "/big.png": PNG,
    },
    "picture": {
        "/": "<picture><source srcset=/a.png><img src=/b.png></picture>",
        "/a.png": PNG,
        "/b.png": PNG,
    },
    "spaces": {"/": '<img src=" /a b\n.png " crossorigin>', "/a%20b.png": PNG},
    "policy": {
        "/": """<meta http-equiv=Content-Security-Policy content="img-src https:"><img src=/a.png>""",
        "/a.png": PNG,
    },
    "redirected": {"/": "<img src=/old>", "/old": redirect("/new.png"), "/new.png": PNG},
    "svg-by-type": {"/": "<img src=/chart>", "/chart": Reply(SVG + "</svg>", type="image/svg+xml")},
    "svgz": {
        "/": "<img src=/a.svgz>",
        "/a.svgz": Reply(
            gzip.compress(SVG.encode() + b"</svg>"),
            type="image/svg+xml",
            headers={"Content-Encoding": "gzip"},
        ),
    },
    "no-type": {"/": Reply("<!DOCTYPE html><img src=/a.png>", type=""), "/a.png": Reply(PNG, type="")},
}


@pytest.mark.parametrize("case", IMAGES)
def test_images(copy_of, tab, case):
    site = copy_of(IMAGES[case])
    assert images_show(tab)
    assert site.counts == dict.fromkeys(IMAGES[case], 1)


PLACES = {
    "css-import": {
        "/": "<style>@import '{origin}/c/s.css';</style><p>x",
        "/c/s.css": "p { background: url({origin}/1.png) }",
    },
    "css-escapes": {
        "/": "<link rel=stylesheet href=/s.css><p>x<b>y</b><i>z</i>",
        "/s.css": r"p { background: url() } b { background: url(/p%20%282%29.png) } i { background: URL( '\2f 1.png' ) }"
        ' /* url(/no.png) */ p::after { content: "url(/no.png)" } @namespace x url(/no);',
        "/p%20%282%29.png": PNG,
    },
    "image-set": {"/": """<p style='background: image-set("/1.png" 1x type("image/png"))'>x"""},
    "style-attribute": {"/": '<p style="background: url(&quot;/1.png&quot;)">x'},
    "background": {"/": "<table background=/1.png><td>x</table>"},
    "poster": {"/": "<video poster=/1.png></video>"},
    "input": {"/": "<input type=image src=/1.png>"},
    "object": {"/": "<object data=/1.png></object>"},
    "embed": {"/": "<embed src=/1.png>"},
    "preload": {"/": "<link rel=preload as=image imagesrcset='/1.png 1x'>"},
    "inline-svg": {"/": "<svg><image href=/1.png width=5 height=5 /></svg>"},
    "svg-file": {
        "/": "<object data=/d/a.svg></object>",
        "/d/a.svg": '<?xml-stylesheet href="/s.css"?>'
        + SVG
        + '<title/><image xlink:href="/1.png" width="5" height="5"/></svg>',
        "/s.css": "svg { fill: red }",
    },
    "iframe": {"/": "<iframe src=/f/></iframe>", "/f/": "<img src=/1.png>"},
    "frameset": {"/": "<frameset><frame src=/f/></frameset>", "/f/": "<img src=/1.png>"},
    "srcdoc": {"/": '<iframe srcdoc="<img src=&quot;/1.png&quot;>"></iframe>'},
    "template": {"/": "<div><template shadowrootmode=open><img src=/1.png></template></div>"},
    "xhtml": {
        "/": "<iframe src=/x></iframe>",
        "/x": Reply(
            '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/><script src="/s.js"/></head>'
            '<body><img src="/1.png"/></body></html>',
            type="application/xhtml+xml",
        ),
        "/s.js": "",
    },
    "base-href": {
        "/": "<iframe src=/a/b/p.html></iframe>",
        "/a/b/p.html": '<base href="/"><img src="1.png">',
    },
}


@pytest.mark.parametrize("case", PLACES)
def test_places_that_refer_to_a_url(serve, copy_of, tab, case):
    site = serve({"/1.png": PNG})
    site.routes |= {
        path: body.replace("{origin}", site.origin) if isinstance(body, str) else body
        for path, body in PLACES[case].items()
    }
    copy_of(site)
    tab.wait_for_load_state("networkidle")
    assert site.counts == dict.fromkeys(site.routes, 1)
    assert any(url.endswith("/copy/1.png") for url in tab.loaded)
    assert tab.missed == []


TEXT = "Привет"
ENCODINGS = {
    "header-charset": (
        f"<!doctype html><html lang=ru><head></head><h1>{TEXT}</h1>",
        "cp1251",
        "windows-1251",
    ),
    "header-beats-meta": (f"<meta charset=utf-8><h1>{TEXT}</h1>", "koi8-r", '"KOI8-R"'),
    "header-utf8": (
        f"<!--{'x' * 2000}--><!doctype html><meta charset=latin1><h1>{TEXT}</h1>",
        "utf-8",
        "utf-8",
    ),
    "bom-beats-header": (f"<h1>{TEXT}</h1>", "utf-8-sig", "latin1"),
    "utf16": (f"<h1>{TEXT}</h1>", "utf-16", None),
    "utf16-header": (f"<h1>{TEXT}</h1>", "utf-16-be", "utf-16be"),
    "http-equiv": (
        f'<meta http-equiv=content-type content="text/html;charset=sjis"><h1>{TEXT}</h1>',
        "sjis",
        None,
    ),
    "late-meta": (f"<head><!--{'x' * 2000}--><meta charset=gbk></head><h1>{TEXT}</h1>", "gbk", None),
    "xml-declaration": (f'<?xml version="1.0" encoding="koi8-r"?><h1>{TEXT}</h1>', "koi8-r", None),
    "iso-2022-jp": (f"<h1>{TEXT}</h1>", "iso2022_jp", "iso-2022-jp"),
    "unknown-label": (f"<meta charset=cp1251><h1>{TEXT}</h1>", "cp1251", "none"),
}


@pytest.mark.parametrize("case", ENCODINGS)
def test_encodings(copy_of, tab, case):
    markup, codec, label = ENCODINGS[case]
    body = f'{markup}<img src="/{TEXT}.png">'.encode(codec)
    copy_of(
        {"/": Reply(body, type=f"text/html; charset={label}" if label else None), f"/{quote(TEXT)}.png": PNG}
    )
    assert tab.inner_text("h1") == TEXT
    assert images_show(tab)


@pytest.mark.parametrize(
    ("page_label", "codec"), [("utf-8", "cp1251"), ("latin1", "utf-8"), ("utf-8", "utf-8")]
)
def test_encodings_of_styles_and_scripts(copy_of, tab, page_label, codec):
    page = "<link rel=stylesheet href=s.css><script src=s.js></script><p>x"
    copy_of(
        {
            "/": Reply(page, type=f"text/html; charset={page_label}"),
            "/s.css": Reply(
                f"p::after {{ content: '{TEXT}' }}".encode(codec), type=f"text/css; charset={codec}"
            ),
            "/s.js": Reply(f"var word = '{TEXT}'".encode(codec), type=f"text/javascript; charset={codec}"),
        }
    )
    assert tab.evaluate("getComputedStyle(document.querySelector('p'), '::after').content") == f'"{TEXT}"'
    assert tab.evaluate("word") == TEXT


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
    assert set(user.files()) == {"index.html"}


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
