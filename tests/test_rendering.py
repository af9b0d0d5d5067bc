"""Crawls that need a browser."""

import json
import shutil
import socket
from contextlib import closing
from itertools import pairwise
from string import ascii_lowercase

import pytest

from crawlproject.policy.kinds import Kind
from crawlproject.store.database import Database
from crawlproject.store.renderings import rendered_html, rendered_routes
from tests import generators
from tests.cluster import Dask
from tests.running import crawl_words, require, wait_for
from tests.server import PNG, Reply, links, redirect

TEXT = "<h1>Notes</h1><p>This page has words of its own, so it is not empty without its scripts."
APP = """
const name = location.pathname.slice(1) || "home";
fetch(`/api/${name}.json`).then((it) => it.json()).then((page) => {
  document.title = page.title;
  document.body.innerHTML = `<h1>${page.title}</h1>` + page.links.map((to) => `<a href="/${to}">${to}</a>`).join(" ");
});
"""


@pytest.fixture(autouse=True)
def chromium():
    require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")


def app(**pages):
    """A single-page app: one shell at every path, and each route's links in a JSON file."""
    data = {
        f"/api/{name}.json": json.dumps({"title": name.title(), "links": to}) for name, to in pages.items()
    }
    return {"*": "<title>App</title><div id=root></div><script src=/app.js></script>", "/app.js": APP, **data}


def loaded(user):
    query = "SELECT url, text FROM refs JOIN urls ON id = dst WHERE kind = ?"
    return {"/" + url.split("/", 3)[3]: kind for url, kind in user.query(query, Kind.LOADED)}


def spy_on_browser(user):
    """A BROWSER_PATH that does not start, and leaves a file if it is tried."""
    program = user.folder / "browser"
    program.write_text(f"#!/bin/sh\ntouch '{user.folder}/started'\nexit 1\n")
    program.chmod(0o755)
    return program


def test_an_app_gets_its_true_levels(user, serve):
    site = serve(app(home=["a", "b"], a=["c", "b"], b=[], c=["d"]))
    user.crawl("levels", site.url, scope="host")
    assert user.levels() == [[site.url + it for it in level] for level in ([""], ["a", "b"], ["c"], ["d"])]
    assert set(site.counts.values()) == {1}


def test_an_app_is_mirrored_and_updated_with_nothing_fetched_twice(user, serve):
    site = serve(app(home=["a", "b"], a=["b"], b=[]))
    assert "Rendered 3 pages" in user.mirror(site.url).out
    assert set(site.counts.values()) == {1}
    assert {"app.js", "api/home.json", "api/a.json", "api/b.json"} < set(user.files())
    assert loaded(user)["/api/a.json"] == "fetch"
    assert user.query("SELECT title, depth FROM pages ORDER BY url") == [("Home", 0), ("A", 1), ("B", 1)]
    assert user.query("SELECT count(DISTINCT signature) FROM urls WHERE node") == [(3,)]
    [(url_id,)] = user.query("SELECT id FROM urls WHERE url = ?", site.url + "a")
    with closing(Database(next(user.folder.rglob("*.sqlite")))) as db:
        assert '<h1>A</h1><a href="/b">' in rendered_html(db, url_id)

    site.routes |= app(b=["new"], new=[])
    site.hits.clear()
    user.mirror(site.url)
    assert set(site.counts.values()) == {1}
    assert {hit.path for hit in site.hits if hit.status == 304} >= {"/app.js", "/api/a.json"}
    assert user.query("SELECT depth FROM pages WHERE title = 'New'") == [(2,)]


def test_a_killed_crawl_resumes(user, serve):
    site = serve(app(home=["a"], a=["b"], b=["c"], c=[]))
    data, site.routes["/api/b.json"] = site.routes["/api/b.json"], Reply(delay=60)
    crawl = user.launch(*crawl_words("mirror", site.url, output="copy"))
    wait_for(lambda: "/api/b.json" in site.paths, 200)
    crawl.kill()
    crawl.communicate()
    site.routes["/api/b.json"] = data
    user.mirror(site.url)
    assert user.query("SELECT title FROM pages ORDER BY depth") == [("Home",), ("A",), ("B",), ("C",)]


def test_what_scrolling_tabs_timers_and_the_search_box_load(user, serve):
    script = """
      const get = (name) => fetch(`/data/${name}.json?_=${Date.now()}`);
      new IntersectionObserver(([it]) => it.isIntersecting && get("far")).observe(far);
      tab.onclick = () => tab.insertAdjacentHTML("afterend", "<a href=/" + "folded>x</a>");
      opener_.onclick = () => (box.hidden = false);
      box.oninput = () => { new Worker("/wor" + "ker.js"); fetch("/find?q=" + box.value) };
      setTimeout(() => (location.href = "/la" + "ter"), 8000);
      new Image().src = "/img/" + 7 + ".png";
      get("absent");
    """
    page = (
        f"{TEXT}<button id=opener_>Search</button><input id=box type=search hidden><b role=tab id=tab>More</b>"
        f"<b onclick=\"location='/pressed'\">Go</b><p style='height: 9000px'></p><p id=far>End<script>{script}</script>"
    )
    routes = dict.fromkeys(["/data/far.json", "/data/index.json"], "{}") | {"/img/7.png": PNG}
    routes |= {it: f"<h1>{it}</h1>" for it in ("/folded", "/later", "/pressed")}
    site = serve({"/": page, "/worker.js": "fetch('/data/' + 'index' + '.json')", **routes})
    result = user.mirror(site.url)
    assert loaded(user) == {
        "/data/far.json": "fetch",
        "/data/index.json": "fetch",
        "/worker.js": "script",
        "/img/7.png": "image",
    }
    assert {"folded.html", "later.html", "pressed.html", "img/7.png", "data/index.json"} < set(user.files())
    assert not [it for it in site.paths if it.startswith("/find?q=n")]
    assert result.err == ""


def test_a_search_index_with_a_script_for_each_letter(user, serve):
    script = """
      box.onkeyup = () => /^[a-z]/.test(box.value) &&
        document.head.append(Object.assign(document.createElement("script"), { src: "/index/" + box.value[0] + ".js" }));
    """
    site = serve({"/": f"{TEXT}<input id=box placeholder=Search><script>{script}</script>", "*": Reply(";")})
    user.mirror(site.url)
    assert set(loaded(user)) == {f"/index/{letter}.js" for letter in ascii_lowercase}


def test_the_coordinator_of_a_cluster_renders(user, other_user, serve, tmp_path):
    site = serve(app(home=["a"], a=["b"], b=[]))
    with Dask(tmp_path / "dask").add_workers("one") as dask:
        user.mirror(site.url, DASK_SCHEDULER=dask.address)
        other_user.crawl("levels", site.url, scope="host", DASK_SCHEDULER=dask.address)
    assert "api/b.json" in user.files()
    assert other_user.levels() == [[site.url], [site.url + "a"], [site.url + "b"]]
    assert set(site.counts.values()) == {2}


def test_rendering_stops_when_it_finds_nothing_and_goes_on_while_it_does(user, serve):
    def pages(folder, script):
        return {
            f"/{folder}/{n}": f"{TEXT} {folder} {'x' * n}<script src={script}></script>" for n in range(9)
        }

    alike, apart = pages("alike", "/alike.js"), pages("apart", "/apart.js")
    site = serve(
        {
            "/": links(*alike, *apart),
            "/alike.js": "fetch('/data/' + 'shared')",
            "/apart.js": "fetch('/data' + location.pathname)",
            "*": Reply("{}", type="application/json"),
            **alike,
            **apart,
        }
    )
    user.mirror(site.url)
    assert {f"/data{it}" for it in apart} < set(loaded(user))
    [(sampled,)] = user.query("SELECT count(*) FROM refs JOIN urls ON id = dst WHERE url LIKE '%/shared'")
    assert 3 <= sampled < len(alike)


def test_a_menu_that_scripts_add_to_every_page_does_not_keep_the_browser_going(user, serve):
    def pages(folder):
        script = f"<script src=/{folder}.js></script>"
        return {f"/{folder}/{n}": f"<h1>{folder} {'x' * n}</h1>{TEXT}{script}" for n in range(12)}

    add = "window.never && fetch(never); document.body.append({}.repeat(100))"
    menus, articles = pages("menu"), pages("article")
    scripts = {"/menu.js": add.format("'Contents '"), "/article.js": add.format("location.pathname")}
    site = serve({"/": links(*menus, *articles), **scripts, **menus, **articles})
    user.mirror(site.url)
    rendered = [url for (url,) in user.query("SELECT url FROM renderings JOIN urls USING (id)")]
    assert sum("/article/" in it for it in rendered) == len(articles)
    assert 3 <= sum("/menu/" in it for it in rendered) <= 8


def test_a_page_is_scrolled_in_steps_only_for_scripts_that_watch(user, serve):
    def page(script):
        return f"{TEXT}<p style='height: 9000px'></p><script>const get = (n) => fetch('/data/' + n); {script}</script>"

    midway = "() => scrollY > 1500 && scrollY < 3000 && get('{}')"
    routes = {
        "/listens": page(f"addEventListener('scroll', {midway.format('listens')})"),
        "/handles": page(f"onscroll = {midway.format('handles')}"),
        "/polls": page("setInterval(() => scrollY > 7000 && get('polls'), 30)"),
    }
    user.mirror(serve({"/": links(*routes), "*": Reply("{}", type="application/json"), **routes}).url)
    assert set(loaded(user)) == {f"/data{it}" for it in routes}


@pytest.mark.parametrize("spider", ["mirror", "graph"])
def test_scripts_that_load_nothing_start_no_browser(user, serve, spider):
    script = "document.body.className = 'js'; menu.innerHTML = '<b>x</b>'; fetch('words.json')"
    site = serve({"/": f"{TEXT}<script src=a.js></script>", "/a.js": script, "/words.json": "[]"})
    user.crawl(spider, site.url, scope="host", BROWSER_PATH=spy_on_browser(user))
    assert not (user.folder / "started").exists()
    assert set(site.counts.values()) == {1}


def test_levels_leaves_the_scripts_of_an_ordinary_page_alone(user, serve):
    site = serve({"/": TEXT + links(*range(30)) + "<script src=app.js></script>", "/app.js": APP, "*": TEXT})
    user.crawl("levels", site.url, scope="host", DEPTH_LIMIT=1)
    assert site.paths == ["/"]


def test_without_a_browser(user, other_user, serve):
    site = serve(app(home=["a"], a=[]) | {"/text": TEXT + "<script src=/app.js></script>"})
    result = user.mirror(site.url, status=1, BROWSER_PATH=spy_on_browser(user))
    assert "the start page is empty without its scripts" in result.err
    assert "does not start" in result.err
    assert "app.js" in user.files()
    user.mirror(site.url)
    assert "api/a.json" in user.files()

    other_user.env["PATH"] = ""
    result = other_user.mirror(site.url + "text")
    assert "Not rendered: 1 page" in result.out
    assert "install Chrome, Edge or Chromium" in result.out


def test_an_app_that_stays_empty_says_why(user, serve):
    site = serve(
        {
            "/": "<body><script>fetch('/graphql', {method: 'POST'}).then(() => (document.body.innerHTML = 'x'))</script>"
        }
    )
    result = user.mirror(site.url, status=1)
    assert f"it stays empty without {site.url}graphql (the crawl sends no POST)" in result.err
    assert site.paths == ["/"]


def test_render_off_and_all(user, other_user, serve):
    site = serve(
        {
            "/": TEXT + "<script>window['fet' + 'ch']('/hidden')</script>",
            "/hidden": Reply("{}", type="text/plain"),
        }
    )
    user.mirror(site.url, render="off", BROWSER_PATH=spy_on_browser(user))
    assert not (user.folder / "started").exists()
    other_user.mirror(site.url, render="all")
    assert loaded(other_user) == {"/hidden": "fetch"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"render": "some"}, "is not one of auto, all, off"),
        ({"BROWSER_PATH": "/no/browser"}, "BROWSER_PATH names no program"),
        ({"RENDER_TIMEOUT": "soon"}, "RENDER_TIMEOUT must be a number"),
    ],
)
def test_bad_options(user, options, message):
    result = user.crawl("mirror", status=None, **options)
    assert result.status and message in result.err


def test_a_hostile_page_costs_only_its_own_rendering(user, serve):
    def page(script):
        return f"<body><script>document.body.innerHTML = '<a href=/after' + location.pathname + '>x</a>'; {script}</script>"

    grow = "onscroll = () => document.body.insertAdjacentHTML('beforeend', '<p style=height:3000px>x'); onscroll()"
    pages = {
        "/hangs": page("while (true);"),
        "/crashes": page("const all = []; while (true) all.push(new Array(1e7).fill(0.5))"),
        "/dialogs": page("alert(1); confirm(2); prompt(3); open('/popup')"),
        "/grows": page(grow),
    }
    site = serve({"/": links(*pages), "*": TEXT, **pages})
    result = user.mirror(site.url, RENDER_TIMEOUT=20)
    assert {it.split()[1] for it in result.failures} == {
        site.origin + it for it in ("/hangs", "/crashes", "/grows")
    }
    assert {"hangs.html", "crashes.html", "after/dialogs.html", "after/grows.html"} < set(user.files())


def test_the_browser_gets_past_no_rule(user, serve):
    other = serve({"*": "{}"}, host="127.0.0.2")
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.setblocking(False)
        script = f"""
          const at = (path) => location.origin + path;
          fetch(at("/posted"), {{ method: "POST" }}); fetch(at("/deleted"), {{ method: "DELETE" }});
          navigator.sendBeacon(at("/beacon")); new WebSocket("ws://" + location.host + "/socket");
          new EventSource(at("/events")); navigator.serviceWorker.register(at("/service"));
          document.forms[0].submit();
          for (const path of ["/private", "/bounce", "/denied", "/logout", "/open"]) fetch(at(path));
          fetch("{other.origin}" + "/data");
          const Peer = frames[0].RTCPeerConnection;
          const peer = new Peer({{ iceServers: [{{ urls: "stun:127.0.0.1:{udp.getsockname()[1]}" }}] }});
          peer.createDataChannel(""); peer.setLocalDescription();
        """
        site = serve(
            {
                "/": f"{TEXT}<iframe></iframe><form method=post action=/form></form><script>{script}</script>",
                "/robots.txt": "User-agent: *\nDisallow: /private\nCrawl-delay: 0.3",
                "/bounce": redirect("/private/too"),
                "*": Reply("{}", type="application/json"),
            }
        )
        user.mirror(site.url, deny="denied", assets="any", HTTPAUTH_USER="me", HTTPAUTH_PASS="secret")
        with pytest.raises(BlockingIOError):
            udp.recv(1)
    assert sorted(site.paths) == ["/", "/bounce", "/open"]
    assert all(later.time - earlier.time >= 0.29 for earlier, later in pairwise(site.hits))
    assert all(hit.headers["Authorization"] for hit in site.hits)
    assert other.paths == ["/data"]
    assert not any(hit.headers["Authorization"] for hit in other.hits)


PUBLIC_PAGE = """
from scrapy.http import HtmlResponse

class Page:
    def process_request(self, request):
        if request.url == "https://sample.example/":
            return HtmlResponse(request.url, body={body!r}, headers={{"Content-Type": "text/html"}})
"""


@pytest.mark.parametrize("allowed", [False, True])
def test_the_browser_cannot_get_past_the_address_guard(user, serve, allowed):
    inside = serve({"*": Reply(";")})
    script = f"""
      const at = (path) => "{inside.origin}" + path;
      fetch(at("/data")); import(at("/module")); new Image().src = at("/image");
      new WebSocket(at("/socket").replace("http", "ws"));
    """
    (user.folder / "public.py").write_text(
        PUBLIC_PAGE.format(body=f"{TEXT}<script>{script}</script>".encode())
    )
    middlewares = json.dumps({"public.Page": 1})
    user.mirror(
        "https://sample.example/",
        assets="any",
        DOWNLOADER_MIDDLEWARES=middlewares,
        ALLOW_PRIVATE_ADDRESSES=allowed,
    )
    assert sorted(inside.paths) == (["/data", "/module"] if allowed else [])
    assert allowed or inside.hits == []


def test_a_page_of_another_site_cannot_read_the_start_site(user, serve):
    site = serve({"/secret": Reply("word", type="text/plain")})
    steal = f"fetch('{site.origin}' + '/secret').then((it) => it.text(), () => 'nothing').then((it) => (location = '/got/' + it))"
    other = serve(
        {"/": f"<body><script>document.body.innerHTML = ''; {steal}</script>", "*": TEXT}, host="127.0.0.2"
    )
    site.routes["/"] = links(other.url)
    user.crawl("graph", site.url, HTTPAUTH_USER="me", HTTPAUTH_PASS="secret")
    assert other.paths == ["/", "/got/nothing"]
    assert site.paths == ["/"]


def test_scripts_off_saves_pages_as_rendered(user, serve, tab):
    styled = """
      document.head.appendChild(document.createElement("style")).sheet.insertRule("h1 { color: red }");
      document.documentElement.setAttribute("onclick", "alert(1)");
    """
    site = serve(app(home=["café"], **{"caf%C3%A9": []}))
    site.routes["/app.js"] = Reply(APP + styled, type="text/javascript; charset=utf-8")
    user.mirror(site.url, scripts="off")
    site.stop()
    assert set(user.files()) == {"index.html", "café.html"}
    assert not any(word in body for body in user.files().values() for word in (b"<script", b"onclick"))
    tab.goto((user.copy / "index.html").as_uri())
    assert tab.evaluate("getComputedStyle(document.querySelector('h1')).color") == "rgb(255, 0, 0)"
    tab.click("text=café")
    assert tab.inner_text("h1") == "Caf%C3%A9"
    user.run("verify")


def test_hash_routes_load_their_files(user):
    require(shutil.which("npm"), "npm")
    with generators.serve("docsify") as url:
        user.mirror(url, assets="host")
    assert {"guide/glossary.md", "guide/tower.png"} < set(user.files())
    with closing(Database(next(user.folder.rglob("*.sqlite")))) as db:
        [(start,)] = user.query("SELECT id FROM urls WHERE url = ?", url)
        assert "zanzibar" in rendered_routes(db, start)["#/guide/glossary"]


def test_verify_opens_pages_in_a_browser(user, serve):
    site = serve({"/": TEXT + links("/a"), "/a": TEXT + "<img src=dot.png>", "/dot.png": PNG})
    user.mirror(site.url)
    assert "Opened 2 pages in a browser: none is blank" in user.run("verify", "--browser").out
    site.routes["/"] = TEXT + links("/a", "/blank", "/lacking")
    site.routes["/blank"] = "<div id=app></div><link rel=stylesheet href=s.css>"
    site.routes["/s.css"] = "p {}"
    site.routes["/lacking"] = TEXT + "<script src=s.js></script>"
    site.routes["/s.js"] = "new Image().src = 'no' + 'ne.p' + 'ng'"
    user.mirror(site.url, render="off", scripts="keep")
    user.run("verify")
    out = user.run("verify", "--browser", status=1).out
    assert "blank.html: it is blank" in out
    assert "lacking.html: cannot load none.png" in out
