"""Files that only scripts and their data name."""

import gzip
import json

import pytest

from crawlproject.parse.parser import Document, Parser
from crawlproject.policy import media
from crawlproject.policy.config import Config
from crawlproject.policy.kinds import Kind
from crawlproject.policy.scope import Scope
from tests.server import PNG, redirect

SITE = "http://site.test:8000"


def guessed(path, body):
    url, body = SITE + path, body.encode() if isinstance(body, str) else body
    document = Document(url, body, "", media.expected_type(url), "file")
    parsed = Parser(Config(Scope(SITE + "/", SITE + "/"), mirror=True)).parse(document, {})
    return {url.removeprefix(SITE) for kind, url in parsed.others if kind == Kind.GUESS}


SCRIPTS = {
    "joined-markup": (
        """a = '<img src="'+top+'on.png" alt="">'; b = '<img src="' + top + name + '.png">'""",
        {"/app/assets/js/on.png"},
    ),
    "imports": (
        'import a from"./a.js";export*from"../b";import(`./c.js`);import"https://cdn.test/d@1";import e from"e/e.js"',
        {"/app/assets/js/a.js", "/app/assets/b", "/app/assets/js/c.js", "https://cdn.test/d@1"},
    ),
    "dependency-list": (
        'm.f||(m.f=["assets/js/a-1.js","assets/a-2.css"])',
        {"/app/assets/js/a-1.js", "/app/assets/a-2.css"},
    ),
    "chunk-tables": (
        'r.u=e=>"assets/js/"+({7:"home"}[e]||e)+"."+{7:"aa",1e3:"bb"}[e]+".js"',
        {"/app/assets/js/home.aa.js", "/app/assets/js/1000.bb.js"},
    ),
    "public-path": (
        'r.p="/cdn/";s.src=r.p+"css/"+e+"."+({"x~y":"aa"})[e]+".css"',
        {"/cdn/css/x~y.aa.css"},
    ),
    "chunk-template": ('r.u=e=>`async/${e}.${{3:"aa"}[e]}.js`', {"/app/assets/js/async/3.aa.js"}),
    "chunks-without-hashes": (
        'r.u=function(id){return ""+({"7":"home"}[id]||id)+".js"};r.e(8).then(go)',
        {"/app/assets/js/home.js", "/app/assets/js/8.js"},
    ),
    "templates": (
        "f(`${base}/a.json`,`/b/${id}.json`,`${id}.png`,'/index{dir}.json')",
        {"/a.json", "/index.json"},
    ),
    "choice": ('x?"/a.js":"/b.js"', {"/a.js", "/b.js"}),
    "queries": (
        'f("/a.js?ver=1.2","/b.json?t="+now,"/c.png?w=9&h=9",`/d.js?x=${y}`)',
        {"/a.js", "/b.json", "/c.png", "/c.png?w=9&h=9", "/d.js"},
    ),
    "escapes": (r'f("http:\/\/site.test:8000\/a.png","{\"b\":\"\u002Fb.png\"}")', {"/a.png", "/b.png"}),
    "search-bundle": ('ui({bundlePath:base+"/pagefind/"})', {"/pagefind/pagefind.js"}),
    "bundled-modules": ('({"./src/a.js":function(){require("./b.js")},"./c.js":4})', set()),
    "prose": ('h("code",{children:"package.json"});n==="a.js";p.replace(x,".lean.js");"see a.js"', set()),
    "titles": ('config={"pageTitle":"Oak.png"}', set()),
    "other-tables": ('t={1:"one",2:"two"}[n]+" of "+m;u=list[i]+".js"', set()),
}


@pytest.mark.parametrize("case", SCRIPTS)
def test_names_in_a_script(case):
    script, files = SCRIPTS[case]
    assert guessed("/app/assets/js/main.js", script) == files


PAGES = {
    "import-map": (
        '<script type=importmap>{"imports":{"a":"https://cdn.test/a@1","kit/":"/kit/"},"scopes":{"/x/":{"a":"/a2"}}}</script>'
        '<script type=module>import "a"; import b from "kit/b.js"</script>',
        {"https://cdn.test/a@1", "/a2", "/kit/b.js"},
    ),
    "broken-import-map": (
        '<script type=importmap>{"imports":[1]}</script><script type=importmap>{</script>',
        set(),
    ),
    "beside-the-bundles": (
        r'<script src="/_app/static/main.js"></script><script>push("[\"static/(docs)/[id]/p.js\"]")</script>',
        {"/_app/static/(docs)/[id]/p.js"},
    ),
    "json-in-attributes": (
        """<p data-set='{"slides":[{"url":"\\/a.jpg"}]}'><p data-more="[&quot;b c&quot;,&quot;b.png&quot;]">""",
        {"/a.jpg", "/docs/b.png"},
    ),
    "names-in-attributes": (
        '<x-island component-url="/c.js"><img data-zoom=big.jpg>',
        {"/c.js", "/docs/big.jpg"},
    ),
    "other-attributes": (
        '<p data-file="src/main.js" data-x="{a}" data-t="{{id}}.png"> data-y="/y.png"',
        set(),
    ),
    "structured-data": ('<script type="application/ld+json">{"logo":"/logo.png"}</script>', set()),
}


@pytest.mark.parametrize("case", PAGES)
def test_names_in_a_page(case):
    page, files = PAGES[case]
    assert guessed("/docs/page.html", page) == files


def test_names_in_json():
    data = {"items": [{"image": "/a.png", "source": "src/a.js", "name": "b.png", "text": 'load("/c.js")'}]}
    assert guessed("/api/items.json", json.dumps(data)) == {"/a.png"}
    assert guessed("/api/items.json", "[" * 100_000) == set()


def test_a_pagefind_index():
    entry = {"languages": {"en": {"hash": "en_1", "wasm": "en"}, "xx": {"hash": "xx_2", "wasm": None}}}
    assert guessed("/p/pagefind-entry.json", json.dumps(entry)) == {
        *("/p/pagefind.en_1.pf_meta", "/p/wasm.en.pagefind"),
        *("/p/pagefind.xx_2.pf_meta", "/p/wasm.unknown.pagefind"),
    }
    # In CBOR: ["1", [["en_a", 300]], [["a", "z", "en_b"]], [["tag", "en_c"]], []]
    lists = b"\x85\x611\x81\x82\x64en_a\x19\x01\x2c\x81\x83\x61a\x61z\x64en_b\x81\x82\x63tag\x64en_c\x80"
    assert guessed("/p/pagefind.en_1.pf_meta", gzip.compress(b"pagefind_dcd" + lists)) == {
        *("/p/fragment/en_a.pf_fragment", "/p/index/en_b.pf_index", "/p/filter/en_c.pf_filter")
    }
    assert guessed("/p/pagefind.en_1.pf_meta", gzip.compress(b"pagefind_dcd" + lists[:9])) == set()


def test_a_server_that_wants_the_query_and_data_that_names_an_image(user, serve):
    site = serve(
        {
            "/": "<script>load('/js/a.js?ver=1')</script><a href=/set.json>data</a>",
            "/js/a.js?ver=1": "import './b.js'",
            "/js/b.js": "fetch('api/items.json')",
            "/api/items.json": '[{"image": "/i.png"}]',
            "/i.png": PNG,
            "/set.json": '["/unused.png"]',
        }
    )
    assert not user.mirror(site.url).failures
    assert set(site.routes) <= set(site.paths)
    assert "/unused.png" not in site.paths


def test_wrong_guesses_stop_and_right_ones_do_not(user, serve):
    names = [f"{folder}/{n}.png" for folder in ("/emoji", "/tiles") for n in range(300)]
    site = serve(
        {"/": "<script src=/a.js></script>", "/a.js": json.dumps(names)} | dict.fromkeys(names[300:], PNG)
    )
    assert "guessed from scripts" in user.mirror(site.url, CONCURRENT_REQUESTS=8).out
    assert sum(path.startswith("/emoji") for path in site.paths) < 150
    assert sum(name.startswith("tiles/") for name in user.files()) == 300


def test_the_limit_on_names_is_reported(user, serve):
    (user.folder / "few.py").write_text(
        "from crawlproject.policy import limits\nfrom crawlproject.spiders.presets import MirrorSpider\n"
        "limits.GUESSES = 3\nclass Few(MirrorSpider):\n    name = 'few'\n"
    )
    site = serve({"/": "<script>f('a.png', 'b.png', 'c.png', 'd.png')</script>"})
    assert f"{site.url} names 3 files or more" in user.crawl("few", site.url, SPIDER_MODULES="few").out
    assert len(guessed("/a.js", json.dumps([f"{n}.png" for n in range(5_001)]))) == 5_001


def test_images_that_only_scripts_know_show_from_disk(serve, copy_of, tab):
    site = serve({"/i/a.png": PNG, "/i/b.png": PNG, "/a.js?ver=1": "show('/i/b.png')"})
    site.routes["/"] = f"""<p data-slides='[{{"src": "\\/i\\/a.png"}}]'></p><script>
        show = src => document.body.append(Object.assign(new Image(), {{src}}))
        show(JSON.parse(document.querySelector("p").dataset.slides)[0].src)
        document.head.append(Object.assign(document.createElement("script"), {{src: "{site.url}a.js?ver=1"}}))
        </script>"""
    copy_of(site, render="off")
    tab.wait_for_function("[...document.images].filter(it => it.naturalWidth).length == 2")
    assert tab.missed == []


def test_a_wrong_guess_that_redirects_to_a_page_saves_nothing(user, serve):
    routes = {"/": '<script src="a.js"></script>', "/a.js": 'load("b.json")', "/sorry.html": "Not here"}
    user.mirror(serve(routes | {"*": redirect("/sorry.html")}).url, render="off")
    assert set(user.files()) == {"index.html", "a.js", "_crawlproject/runtime.js"}
