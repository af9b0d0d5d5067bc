"""Scripts in a copy behave as on their site: in both browsers, from a moved folder and from a web server.

One site holds all the cases, a page each, so that it is crawled once.
"""

import shutil

import pytest

from tests import firefox
from tests.browsing import Reader, static_server
from tests.running import User
from tests.server import PNG, Reply, Site, links, redirect

# (module (func (export "seven") (result i32) i32.const 7))
WASM = bytes.fromhex("0061736d010000000105016000017f0302010007090105736576656e00000a0601040041070b")
SPRITES = (
    '<svg xmlns="http://www.w3.org/2000/svg"><linearGradient id="g"><stop stop-color="red"/></linearGradient>'
    '<symbol id="box" viewBox="0 0 9 9"><rect width="9" height="9" fill="url(#g)"/></symbol></svg>'
)
SHOWN = "const shown = (it) => new Promise(done => { it.onload = () => done('shown'); it.onerror = () => done('failed') });"


def script(code, head="", body=""):
    """A page whose async function leaves its value in `outcome`."""
    run = (
        f"(async () => {{ {SHOWN} {code} }})().then(it => self.outcome = it, it => self.outcome = `${{it}}`)"
    )
    return f"<!doctype html><meta charset=utf-8>{head}<body>{body}<script>{run}</script>"


def module(code, head=""):
    return f"<!doctype html>{head}<script type=module>{code}</script>"


def worker(arguments):
    return script(
        f"const it = new Worker({arguments}); it.postMessage('a'); it.postMessage('b'); const heard = [];"
        "return new Promise(done => it.onmessage = ({data}) => heard.push(data) == 3 && done(heard.sort()))"
    )


# Each case is a page and its outcome. SITE and CDN stand for the two origins.
CASES = {
    "location": (
        script(
            "const {location: {pathname}} = window, it = {location}; const own = (location => location)('x');"
            "return [location.href, window.location.origin, document['location'].search, pathname, `${it.location}`,"
            " own, self?.document.location.pathname, document.URL, new URL('b', document.baseURI).href, origin]"
        ),
        [
            "SITE/case/location",
            "SITE",
            "",
            "/case/location",
            "SITE/case/location",
            "x",
            "/case/location",
            "SITE/case/location",
            "SITE/case/b",
            "SITE",
        ],
    ),
    "own-query?p=2": (script("return location.search"), "?p=2"),
    "handler": (
        '<img src="/a.png" onload="outcome = location.pathname">',
        "/case/handler",
    ),
    "elements": (
        script(
            "const a = document.querySelector('a[href=\"/one\"]'), b = document.createElement('a'); b.href = '../two/?q#h';"
            "return [a.href, a.getAttribute('href'), a.pathname, `${a}`, b.search, b.getAttribute('href'), seen]",
            head="<script src=/lib/own.js></script>",
            body="<a href=/one>one</a>",
        ),
        ["SITE/one", "/one", "/one", "SITE/one", "?q", "../two/?q#h", "SITE/lib/own.js"],
    ),
    "base": (
        script(
            "return [document.baseURI, (await (await fetch('data.json')).json()).word]", "<base href=/lib/>"
        ),
        ["SITE/lib/", "café"],
    ),
    "added": (
        script(
            "const [a, b, c, d] = [new Image, new Image, new Image, document.createElement('div')];"
            "a.crossOrigin = ''; a.src = '/a.png'; b.setAttribute('src', 'CDN/cdn.png'); c.srcset = '/a.png 1x, /face?s=2 2x';"
            "d.innerHTML = `<p title='>'><img src='/face?s=2&amp;utm_source=x'>`;"
            "const e = Object.assign(document.createElement('script'), {src: '/lib/own.js', integrity: 'sha256-AAAA'});"
            "document.head.append(e); return Promise.all([a, b, c, d.querySelector('img'), e].map(shown))",
            body="<img src='/face?s=2'>",
        ),
        ["shown"] * 5,
    ),
    "written": (
        "<script>document.write('<script src=\"/lib/own.js\"><\\/script>')</script><script>outcome = seen</script>",
        "SITE/lib/own.js",
    ),
    "styles": (
        script(
            "const [a, b, c] = document.querySelectorAll('p'); await new Promise(done => onload = done);"
            "a.style.backgroundImage = 'url(/a.png)'; b.style.setProperty('background', 'url(\"/a.png\")');"
            "document.head.append(Object.assign(document.createElement('style'), {textContent: '#c { background: url(/a.png) }'}));"
            "await new Promise(done => setTimeout(done));"
            "return [a, b, c].map(it => getComputedStyle(it).backgroundImage.endsWith('/moved%20copy/a.png\")'))",
            body="<p>a<p>b<p id=c>c",
        ),
        [True] * 3,
    ),
    "fetch": (
        script(
            "const json = await fetch(new Request('/lib/data.json?t=' + Date.now())), css = await fetch('/lib/s.css');"
            "const xhr = new XMLHttpRequest; xhr.open('GET', '../lib/data.json'); xhr.responseType = 'json'; xhr.send(); await shown(xhr);"
            "return [(await json.json()).word, json.headers.get('content-type'), css.url, xhr.status, xhr.response.word, xhr.responseURL]",
            head="<link rel=preload as=fetch href=/lib/s.css>",
        ),
        ["café", "application/json", "SITE/lib/s.css", 200, "café", "SITE/lib/data.json"],
    ),
    "synchronous": (
        "<script>xhr = new XMLHttpRequest; xhr.open('GET', '/lib/data.json', false); xhr.send();"
        "outcome = JSON.parse(xhr.responseText).word</script>",
        "café",
    ),
    "fetch-page": (
        script(
            "const page = new DOMParser().parseFromString(await (await fetch('/one')).text(), 'text/html');"
            "return page.querySelector('h1').textContent"
        ),
        "One",
    ),
    "unsaved": (
        script(
            "const name = ['un', 'saved'].join(''), failed = (it) => it.then(() => 'reached', () => 'failed');"
            "const xhr = new XMLHttpRequest, image = new Image; xhr.open('GET', 'CDN/' + name); xhr.send(); image.src = 'CDN/' + name;"
            "navigator.sendBeacon('CDN/' + name); location.href = 'CDN/' + name;"
            "return Promise.all([failed(fetch('/' + name)), failed(fetch('/one', {method: 'POST'})), shown(xhr), shown(image),"
            " failed(import('CDN/' + name)), shown(new EventSource('CDN/' + name))])"
        ),
        ["failed"] * 6,
    ),
    "wasm": (
        script(
            "return (await WebAssembly.instantiateStreaming(fetch('/lib/a.wasm'))).instance.exports.seven()"
        ),
        7,
    ),
    "module": (
        module(
            "import twice, {count, add, inner as renamed, all} from '/lib/exports.js'; import * as whole from '../lib/exports.js';"
            "import data from '/lib/data.json' with {type: 'json'}; add(); const late = await import('/lib/late.js');"
            "self.outcome = [twice(2), count, renamed, all.inner, Object.keys(whole).sort().join(), data.word, late.default, this === undefined]"
        ),
        [4, 1, "in", "in", "add,all,count,default,inner,left,rest", "café", "SITE/lib/late.js", True],
    ),
    "minified-module": (
        module(
            "import A,{in as a,as as b,data as c}from'/lib/minified.js';import f from'/lib/named.js';self.outcome=[a,b,c.word,new A().a,f()]"
        ),
        [1, 2, "café", 3, 4],
    ),
    "import-cycle": (
        module("import {order} from '/lib/even.js'; self.outcome = order"),
        ["hoisted", True, "late"],
    ),
    "cycle-from-both-ends": (
        script(
            "const [even, odd] = await Promise.all([import('/lib/ping.js'), import('/lib/pong.js')]); return [even.other(), odd.other()]"
        ),
        ["pong", "ping"],
    ),
    "import-map": (
        module(
            "import {inner} from 'inner'; import far from 'far/far.js'; self.outcome = [inner, far]",
            '<script type=importmap>{"imports": {"inner": "/lib/inner.js", "far/": "CDN/"}, "scopes": {"CDN/": {"inner": "CDN/near.js"}}}</script>',
        ),
        ["in", "near"],
    ),
    "order": (
        "<script>order = []; onload = () => outcome = order</script><script type=module src=/lib/plain.js></script>"
        "<script defer src=/lib/deferred.js></script><script type=module>order.push(document.readyState);"
        "document.addEventListener('DOMContentLoaded', () => order.push('ready'))</script>",
        ["plain", "deferred", "interactive", "ready"],
    ),
    "added-module": (
        script(
            "self.order = []; await new Promise(done => onload = done); const it = document.createElement('script');"
            "it.src = '/lib/plain.js'; it.type = 'module'; document.head.append(it); return [await shown(it), order]"
        ),
        ["shown", ["plain"]],
    ),
    "worker": (worker("'/lib/worker.js'"), ["a café /lib/worker.js", "b café /lib/worker.js", "started"]),
    "module-worker": (
        worker("new URL('/lib/module-worker.js', location), {type: 'module'}"),
        ["a in", "b in", "started"],
    ),
    "blob-worker": (
        worker(
            "URL.createObjectURL(new Blob(['postMessage(\"started\"); onmessage = it => postMessage(it.data)']))"
        ),
        ["a", "b", "started"],
    ),
    "legacy-encoding": (
        Reply("<script src=/lib/sjis.js></script>".encode("ascii"), type="text/html; charset=windows-1252"),
        "表/case/legacy-encoding",
    ),
}
FILES = {
    "/a.png": PNG,
    "/face?s=2": Reply(PNG, type="image/png"),
    "/lib/own.js": "self.seen = document.currentScript.src",
    "/lib/s.css": "p { background: url(/a.png) }",
    "/lib/data.json": '{"word": "café"}',
    "/lib/a.wasm": Reply(WASM, type="application/wasm"),
    "/lib/exports.js": "export let count = 0, {a: [left], ...rest} = {a: [1]}\nexport function add() { count++ }\n"
    "export default function (it) { return 2 * it }\nexport * from './inner.js'; export * as all from './inner.js'",
    "/lib/minified.js": "let é=1,b;export{é as in,b as as};export{default as data}from'./data.json'with{type:'json'};"
    "export default class{a=3}(()=>b=2)()",
    "/lib/named.js": "export default function f(){return n}[n]=[4];var n",
    "/lib/inner.js": "const it = 'in'; export {it as inner}",
    "/lib/late.js": "await 0; export default import.meta.url",
    "/lib/even.js": "import {odd, early, read} from './odd.js'; export function even(n) { return !n || odd(n - 1) }"
    "export function name() { return 'hoisted' } export let value; value = 'late'; export const order = [early, even(4), read()]",
    "/lib/odd.js": "import {even, name, value} from './even.js'; export const early = name(), read = () => value, odd = n => !!n && even(n - 1)",
    "/lib/ping.js": "import './inner.js'; import {own as it} from './pong.js'; export const own = 'ping', other = () => it",
    "/lib/pong.js": "import './inner.js'; import {own as it} from './ping.js'; export const own = 'pong', other = () => it",
    "/lib/plain.js": "const top = 'plain'; order.push(top)",
    "/lib/deferred.js": "order.push('deferred')",
    "/lib/worker.js": "postMessage('started'); importScripts('helper.js'); onmessage = async ({data}) => postMessage(`${data} ${await word()} ${location.pathname}`)",
    "/lib/helper.js": "const word = async () => (await (await fetch('data.json')).json()).word",
    "/lib/module-worker.js": "import {inner} from './inner.js'; postMessage('started'); onmessage = ({data}) => postMessage(`${data} ${inner}`)",
    "/lib/sjis.js": Reply(
        "outcome = '表' + location.pathname".encode("shift_jis"), type="text/javascript; charset=shift_jis"
    ),
    "/icons.svg": SPRITES,
    "/css/uses.css": "p { background: var(--bg) } h1 { background: var(--far) } h2 { background: var(--own) }",
    "/css/deep/sets.css": ":root { --far: linear-gradient(red, red), url('/a.png') }",
}
ROUTER = """<h1></h1><script>
const draw = () => document.querySelector('h1').textContent = 'At ' + location.pathname + location.search + location.hash;
draw(); onpopstate = onhashchange = draw; self.loads = 1;
const add = (href, text, onclick) => document.body.append(Object.assign(document.createElement('a'), {href, text, onclick}), ' ');
const route = (event) => { event.preventDefault(); history.pushState(null, '', event.target.href); draw() };
add('/app/saved', 'saved', route); add('/app/' + 'other?x=1', 'unsaved', route); add('?tab=2', 'tab', route); add('#/deep', 'hash');
add('/old', 'plain'); add('/one', 'menu', (event) => { event.preventDefault(); document.body.append('menu is open') });
add('/two/', 'data', (event) => { event.preventDefault(); fetch('/page-data/two/' + 'data') });
add('#', 'assign', () => { location = '/one'; return false });
</script>"""
PAGES = {
    "/one": "<h1>One</h1><script>document.write(`<p>Theme ${localStorage.theme} ${document.cookie}`)</script>",
    "/two/": "<h1>Two</h1>",
    "/old": redirect("/two/", 301),
    "/app/": ROUTER,
    "/app/saved": ROUTER,
    "/form": "<form action=/find><input name=q><button>Go</button></form><script></script>",
    "/find": "<h1></h1><script>document.querySelector('h1').append('Seeking ', new URLSearchParams(location.search).get('q'))</script>",
    "/theme": "<a href=/one onclick=\"localStorage.theme = 'dark'; document.cookie = 'seen=yes; path=/'\">dark</a>",
    "/a/b/property": "<link rel=stylesheet href=/css/uses.css><link rel=stylesheet href=/css/deep/sets.css>"
    '<style>h2 { --own: url("/a.png") }</style><div style="--bg:url(/a.png)"><p>a</div><h1>b</h1><h2>c</h2>',
    "/sprite": '<p id=box>text</p><svg width=20 height=20><use href="/icons.svg#box"/></svg>',
}


def filled(value, site, cdn):
    if isinstance(value, list):
        return [filled(it, site, cdn) for it in value]
    return value.replace("SITE", site.origin).replace("CDN", cdn.origin) if isinstance(value, str) else value


@pytest.fixture(scope="module")
def mirrored(tmp_path_factory):
    """The two sites stay up, to show that the copy asks them for nothing."""
    user, site = User(tmp_path_factory.mktemp("scripts")), Site({})
    cdn = Site(
        {"/cdn.png": PNG, "/far.js": "export {default} from 'inner'", "/near.js": "export default 'near'"}
    )
    pages = PAGES | {f"/case/{name}": page for name, (page, _) in CASES.items()}
    site.routes |= {path: filled(it, site, cdn) for path, it in (pages | FILES).items()} | {
        "/": links(*pages)
    }
    user.mirror(site.url, assets="any", render="off")
    user.run("verify")
    folder = shutil.copytree(user.copy, user.folder / "moved copy", ignore=shutil.ignore_patterns(".crawl"))
    shutil.rmtree(user.copy)
    yield folder, site, cdn
    site.stop()
    cdn.stop()


@pytest.fixture(scope="module", params=["chromium", "firefox", "web server"])
def opened(request, mirrored, tmp_path_factory):
    folder = mirrored[0]
    if request.param == "firefox":
        with firefox.launch(tmp_path_factory.mktemp("profile")) as tab:
            yield Reader(tab, folder.as_uri() + "/")
        return
    with static_server(folder) as url, request.getfixturevalue("browser").new_page() as tab:
        yield Reader(tab, url if request.param == "web server" else folder.as_uri() + "/")


@pytest.fixture
def reader(opened, mirrored):
    _, site, cdn = mirrored
    site.hits.clear()
    cdn.hits.clear()
    yield opened
    assert site.paths + cdn.paths == []


pytestmark = pytest.mark.xdist_group("scripts")


@pytest.mark.parametrize("name", CASES)
def test_a_script_behaves_as_on_its_site(reader, mirrored, name):
    reader.open(f"case/{name.replace('?', '@')}.html")
    reader.expect("self.outcome !== undefined")
    assert reader.tab.evaluate("self.outcome") == filled(CASES[name][1], *mirrored[1:])


def test_a_router_s_move_to_a_saved_page_opens_its_file(reader):
    reader.open("app/index.html")
    reader.click("saved")
    reader.expect("location.href", reader.root + "app/saved.html")
    reader.sees("At /app/saved")
    reader.tab.go_back()
    reader.expect("document.querySelector('h1').textContent", "At /app/")


@pytest.mark.parametrize(
    ("link", "route"), [("unsaved", "/app/other?x=1"), ("tab", "/app/?tab=2"), ("hash", "/app/#/deep")]
)
def test_other_routes_stay_in_the_page_and_survive_reload_and_back(reader, link, route):
    reader.open("app/index.html")
    reader.tab.evaluate("self.loads = 2")
    reader.click(link)
    reader.sees(f"At {route}")
    assert reader.tab.evaluate("self.loads") == 2
    reader.tab.reload()
    reader.expect("self.loads", 1)
    reader.sees(f"At {route}")
    reader.tab.go_back()
    reader.expect("document.querySelector('h1').textContent", "At /app/")


@pytest.mark.parametrize(
    ("link", "text"), [("plain", "Two"), ("menu", "menu is open"), ("data", "Two"), ("assign", "One")]
)
def test_links_that_scripts_make_do_what_they_did(reader, link, text):
    reader.open("app/index.html")
    reader.click(link)
    reader.sees(text, "body:not(:has(script))" if text == "Two" else "body")
    assert reader.tab.url.startswith(reader.root)


def test_a_get_form_opens_the_saved_page_with_its_query(reader):
    reader.open("form.html")
    reader.tab.type("input", "a&b")
    reader.click("Go", "button")
    reader.sees("Seeking a&b", "h1")


def test_a_choice_holds_on_the_next_page(reader):
    reader.open("theme.html")
    reader.click("dark")
    reader.sees("Theme dark seen=yes", "p")


def test_a_sprite_shows(reader):
    reader.open("sprite.html")
    reader.expect("document.querySelector('use').getBoundingClientRect().width >= 20")


def test_a_url_in_a_custom_property_holds_in_any_style_sheet(reader):
    reader.open("a/b/property.html")
    images = "[...document.querySelectorAll('p, h1, h2')].map(it => getComputedStyle(it).backgroundImage)"
    assert [it.split('url("')[1] for it in reader.tab.evaluate(images)] == [reader.root + 'a.png")'] * 3
    assert reader.tab.evaluate("document.scripts.length") == 0
