"""`serve`, asked by a plain client and by a browser while the original site is down."""

import gzip
import re
import signal
import time
from contextlib import closing
from http.client import HTTPConnection

from tests.server import PNG, Reply, links, redirect


class Served:
    def __init__(self, user):
        self.process = user.launch("serve", "--port", 0)
        self.url, port = re.search(r"(http://127.0.0.1:(\d+)\S*)", self.process.stdout.readline()).groups()
        self.port = int(port)

    def ask(self, path, method="GET", **headers):
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, path, headers={k.replace("_", "-"): v for k, v in headers.items()})
            response = connection.getresponse()
            response.body = response.read()
            return response

    def location(self, path):
        response = self.ask(path)
        return response.status, response.headers["Location"]


def test_a_stop_during_an_answer_prints_no_traceback(serve, user):
    site = serve({"/": links(*(f"/b#{n}" for n in range(90_000))), "/b": "b"})
    user.mirror(site.url)
    served = Served(user)
    with closing(HTTPConnection("127.0.0.1", served.port)) as connection:
        connection.request("GET", "/")
        time.sleep(0.05)
        served.process.terminate()
        _, errors = served.process.communicate(timeout=60)
    assert (served.process.returncode, errors) == (0, "")


def test_each_url_has_its_original_bytes_and_type(serve, user):
    routes = {
        "/a": Reply("<a href='/list?p=2#x'>é</a>".encode("latin-1"), type="text/html; charset=latin1"),
        "/list?p=1": Reply(b"one", type="text/html"),
        "/list?p=2": Reply(b"two", type="text/html"),
        "/wiki/Help:Caf%C3%A9": Reply(b"<link rel=stylesheet href=/style>", type="text/html"),
        "/style": Reply(b"a { background: url(/picture) }", type="text/css"),
        "/picture": Reply(PNG, type="image/png"),
        "/d.txt": Reply(b"0123456789", type="text/x-odd"),
        "/d.txt.gz": Reply(gzip.compress(b"another file"), type="application/gzip"),
    }
    site = serve({"/": links(*routes)} | routes)
    user.mirror(site.url)
    site.stop()
    served = Served(user)
    for path, reply in routes.items():
        response = served.ask(path, Accept_Encoding="gzip")
        assert (response.status, response.headers["Content-Type"]) == (200, reply.type)
        assert response.body == reply.body
    assert served.ask("/index.html").body == served.ask("/").body == links(*routes).encode()
    assert served.ask("/list?p=2&utm_source=x").body == b"two"
    assert served.ask("/picture?v=3").body == PNG
    assert served.ask("/d.txt", Range="bytes=2-4").body == b"234"
    assert served.ask("/list?p=1", "HEAD").headers["Content-Length"] == "3"
    served.process.send_signal(signal.SIGINT)
    assert user.finish(served.process).err == ""


def test_redirects_are_replayed(serve, user):
    other = serve({})
    site = serve(
        {
            "/docs/": links("/old", "/away", "/docs", "/odd"),
            "/docs": redirect("/docs/", 301),
            "/old": redirect("/new?p=1#part", 308),
            "/new?p=1": "new",
            "/away": redirect(other.url),
        }
    )
    site.routes |= {"/odd": redirect(site.origin + "//twice"), "//twice": "two slashes"}
    user.mirror(site.url + "docs/")
    served = Served(user)
    assert served.url.endswith("/docs/")
    assert served.location("/") == (302, "/docs/")
    assert served.location("/docs") == (301, "/docs/")
    assert served.location("/old") == (308, "/new?p=1#part")
    assert served.location("/away") == (302, other.url)
    assert served.location("/odd") == (302, "/.//twice")
    assert served.ask("//twice").body == b"two slashes"


def test_a_browser_runs_modules_and_stays_in_the_copy(serve, user, tab):
    site, cdn = serve({}), serve({"/s.css": "p { background: url(/i.png) }", "/i.png": PNG})
    site.routes |= {
        "/": f'<base href="{site.url}app/"><link rel=stylesheet href="{cdn.url}s.css"><p>waiting</p>'
        f'<script type=module src="main.js"></script><a href="{site.url}next?p=2">next</a>'
        f'<a href="{cdn.url}page">live</a>',
        "/app/main.js": "import { show } from '/lib.js'; show(await (await fetch('data.json')).json())",
        "/lib.js": "export const show = (data) => document.querySelector('p').textContent = data.word",
        "/app/data.json": '{"word": "loaded"}',
        "/next?p=2": "<title>Second</title>",
    }
    user.mirror(site.url, assets="any")
    site.hits.clear()
    cdn.hits.clear()
    served = Served(user)
    with tab.expect_response(f"{served.url}_hosts/{cdn.host}/i.png") as picture:
        tab.goto(served.url)
    assert picture.value.body() == PNG
    tab.get_by_text("loaded").wait_for()
    assert tab.get_by_text("live").get_attribute("href") == cdn.url + "page"
    tab.get_by_text("next").click()
    tab.wait_for_url(served.url + "next?p=2")
    assert tab.title() == "Second"
    assert site.hits == cdn.hits == []


def test_nothing_but_the_saved_urls_is_served(serve, user):
    site = serve({"/": links("/dir/a.txt", "/b.txt", "/c.txt", "/?p=2", "/gone"), "/?p=2": "denied"})
    site.routes |= dict.fromkeys(["/dir/a.txt", "/b.txt", "/c.txt"], "text")
    user.mirror(site.url, deny="p=2")
    (user.copy / "notes.txt").write_text("private")
    (user.folder / "outside.txt").write_text("private")
    (user.copy / "b.txt").unlink()
    (user.copy / "b.txt").symlink_to(user.folder / "outside.txt")
    (user.copy / "c.txt").unlink()
    served = Served(user)
    assert served.ask("/dir/a.txt").status == 200
    for path in (
        "/.crawl/crawl.sqlite /dir/../.crawl/crawl.sqlite /.crawl/ /notes.txt /../outside.txt /dir/ /gone"
        " /%2e%2e/outside.txt /b.txt /c.txt /?p=2 /_hosts/ /_hosts/[/x /_hosts/../outside.txt /%00"
    ).split():
        assert served.ask(path).status == 404, path
    assert served.ask("/", "POST").status == 405
    assert served.ask("/", Host="site.example").status == 403
    assert served.ask("/", Host=f"localhost:{served.port}").status == 200
    (user.copy / "index.html").write_text("changed")
    assert b"was changed" in served.ask("/").body


def test_an_update_shows_while_it_serves(serve, user):
    site = serve({"/": "first"})
    user.mirror(site.url)
    served = Served(user)
    assert served.ask("/new").status == 404
    site.routes |= {"/": links("/new"), "/new": "second"}
    user.mirror(site.url)
    assert served.ask("/new").body == b"second"


def test_a_bad_port_gets_one_line(serve, user):
    site = serve({"/": "text"})
    user.mirror(site.url)
    taken = site.host.partition(":")[2]
    assert f"cannot listen on port {taken}" in user.run("serve", "--port", taken, status=2).err
    assert "from 0 to 65535" in user.run("serve", "--port", 70_000, status=2).err
