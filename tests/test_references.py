"""Each place where HTML, CSS and SVG refer to a URL."""

import gzip

import pytest

from tests.looking import images_show
from tests.server import PNG, Reply, redirect

SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="9" height="9">'
)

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


def test_a_page_that_is_only_read_leaves_no_mark_on_saved_ones(serve, user):
    # Both link /contact from the root folder, and the sitemap is read before the second page.
    contact = '<a href="/contact">contact</a>'
    home = Reply('<a href="/about">about</a>')
    site = serve({"/": home, "/sitemap.xml": Reply(contact, type="text/html"), "/contact": "contact"})
    site.routes["/about"] = Reply(contact, delay=0.3)
    user.mirror(site.url, sitemap="yes")
    assert user.files()["about.html"] == b'<a href="contact.html">contact</a>'
