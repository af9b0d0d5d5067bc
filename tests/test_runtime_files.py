"""The files that a mirror gains for its scripts: when they come and go, and a table too large to load whole."""

import signal

from crawlproject.outputs.mirror.runtime import table
from crawlproject.parse.page_scripts import RUNTIME
from tests.browsing import Reader, served
from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links

APP = {
    "/": "<h1></h1><script type=module src=/app.js></script>" + links("/plain"),
    "/app.js": "import word from './word.js'; document.querySelector('h1').append(word, location.pathname)",
    "/word.js": "export default 'At '",
    "/plain": '<p>plain</p><script type="application/ld+json">{"location": "here"}</script>',
}


def generated(user):
    return {name for name in user.files() if name.startswith("_crawlproject/")}


def test_a_site_without_scripts_gains_nothing(serve, user):
    user.mirror(serve({"/": APP["/plain"] + links("/a.json"), "/a.json": "{}"}).url)
    assert user.files() == {
        "index.html": (APP["/plain"] + '<a href="a.json">/a.json</a> ').encode(),
        "a.json": b"{}",
    }


def test_an_update_turns_keep_into_run_and_back(serve, user, other_user, tab):
    site = serve(dict(APP))
    user.mirror(site.url, scripts="keep")
    kept = user.files()
    assert kept["app.js"] == APP["/app.js"].encode() and not generated(user)

    user.mirror(site.url, scripts="run")
    other_user.mirror(site.url)
    assert user.files() == other_user.files()
    assert user.files()["plain.html"] == APP["/plain"].encode()
    user.run("verify")
    reader = Reader(tab, user.copy.as_uri() + "/")
    reader.open()
    reader.sees("At /", "h1")

    user.mirror(site.url, scripts="keep")
    assert user.files() == kept


def test_twins_follow_their_files_and_are_mended(serve, user):
    site = serve(dict(APP))
    user.mirror(site.url)
    first, twin = user.files(), "_crawlproject/twins/word.js.twin.js"
    (user.copy / RUNTIME).unlink()
    assert RUNTIME in user.run("verify", status=1).out
    user.mirror(site.url)
    assert user.files() == first
    site.routes["/word.js"] = "export default 'Now at '"
    user.mirror(site.url)
    assert b"Now at" in user.files()[twin]


def test_neither_the_user_nor_the_site_loses_a_file_to_the_runtime(serve, user):
    site = serve(APP | {"/plain": links(f"/{RUNTIME}"), f"/{RUNTIME}": "the site's"})
    own = user.copy / "_crawlproject/twins/word.js.twin.js"
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    result = user.mirror(site.url)
    assert own.read_text() == "mine"
    assert "word.js.twin.js" in result.out
    assert b"the site's" in user.files().values()
    assert b"__copy" in user.files()[RUNTIME]
    own.unlink()
    user.mirror(site.url)
    assert "At " in own.read_text()


def test_a_crawl_that_is_stopped_leaves_pages_that_run(serve, user, tab):
    site = serve(APP | {"/plain": Reply("late", delay=60)})
    process = user.launch(*crawl_words("mirror", site.url, output="copy"))
    wait_for(lambda: (user.copy / "word.js").exists())
    process.send_signal(signal.SIGINT)
    user.finish(process, status=None)
    reader = Reader(tab, user.copy.as_uri() + "/")
    reader.open()
    reader.sees("At /", "h1")


def test_a_page_s_tag_holds_no_session_id(serve, user):
    token = "0123456789abcdef0123456789abcdef"
    user.mirror(serve({"/": "<script></script>" + f'<a href="/a?PHPSESSID={token}">a</a>', "/a": "a"}).url)
    assert not any(token.encode() in it for it in user.files().values())


def test_a_large_table_is_loaded_only_in_parts(serve, user, tab):
    (user.folder / "sitecustomize.py").write_text(
        f"import {table.__name__} as it; it.FIRST_BYTES, it.SHARD_BYTES = 0, 200"
    )
    code = """<h1>Home</h1><script>
        const add = (tag, properties) => document.body.append(Object.assign(document.createElement(tag), properties));
        add('img', {src: '/face'}); add('a', {href: '/page' + 7, text: 'seven'});
        add('button', {textContent: 'move', onclick: () => history.pushState(null, '', '/page' + 9)})</script>"""
    pages = {f"/page{number}": f"<h1>Page {number}</h1>" for number in range(200)}
    routes = {
        "/": code + links("/all"),
        "/all": "<img src=/face>" + links(*pages),
        "/face": Reply(PNG, type="image/png"),
    }
    user.mirror(serve(pages | routes).url)
    loaded = set()
    tab.on("request", lambda request: "/table/" in request.url and loaded.add(request.url))
    reader = Reader(tab, user.copy.as_uri() + "/")
    reader.open()
    reader.expect("document.images[0].naturalWidth", 1)
    assert len(loaded) == 1 and len(generated(user)) > 10
    reader.click("seven")
    reader.sees("Page 7")
    tab.go_back()
    reader.click("move", "button")
    reader.sees("Page 9")
    tab.go_back()
    reader.sees("Home")


def test_under_serve_scripts_reach_saved_hosts_and_no_others(serve, user, tab):
    site, cdn = (
        serve({}),
        serve({"/a.js": "export {default} from '/b.js'", "/b.js": "export default 'far'", "/a.png": PNG}),
    )
    site.routes["/data.json"] = '"data"'
    site.routes["/"] = f"""<script type=module>import far from '{cdn.url}a.js';
        const image = Object.assign(new Image, {{src: '{cdn.url}a.png'}}); await image.decode();
        const unsaved = await fetch('{cdn.url}un' + 'saved');
        self.outcome = [far, await (await fetch('{site.url}data.json')).json(), unsaved.status]</script>"""
    user.mirror(site.url, assets="any")
    site.hits.clear()
    cdn.hits.clear()
    with served(user) as url:
        reader = Reader(tab, url)
        reader.open("")
        reader.expect("self.outcome", ["far", "data", 404])
    assert site.hits == cdn.hits == []
