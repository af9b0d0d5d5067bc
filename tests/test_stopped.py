"""A crawl that stops early leaves a copy that works, and resumes to the same tree."""

import signal
import threading

import pytest

from tests.looking import RED, colour
from tests.running import crawl_words, wait_for
from tests.server import Reply, links

PAGES = [f"/wiki/{n}" for n in range(30)]
HEAD = "<link rel=stylesheet href='/load.php?only=styles'>"


@pytest.fixture
def site(serve):
    release = threading.Event()

    def page(hit):
        if int(hit.path.rpartition("/")[2]) >= 10:
            release.wait(100)
        return f"{HEAD}<p>Page {hit.path[6:]}" + links("/wiki/29")

    routes = {
        "/wiki/Main": f"{HEAD}<p>Main" + links(*PAGES),
        "/load.php?only=styles": Reply("p {color: red}", type="text/css"),
    }
    site = serve(routes | dict.fromkeys(PAGES, page))
    site.release = release
    yield site
    release.set()


@pytest.mark.parametrize("how", ["Ctrl-C", "outage", "limit"])
def test_a_stopped_copy_works_and_resumes(user, other_user, site, tab, how):
    start = site.url + "wiki/Main"
    if how == "limit":
        site.release.set()
        result = user.mirror(start, CLOSESPIDER_PAGECOUNT=6, CONCURRENT_REQUESTS=1)
        assert "Reached CLOSESPIDER_PAGECOUNT. The same command resumes" in result.out
    else:
        process = user.launch(*crawl_words("mirror", start, output="copy", OUTAGE_PATIENCE=0, RETRY_TIMES=0))
        wait_for(lambda: {"wiki/0.html", "load.php@only=styles.css"} <= user.files().keys())
        process.send_signal(signal.SIGINT) if how == "Ctrl-C" else site.stop()
        user.finish(process, 130 if how == "Ctrl-C" else 1)
    tab.goto((user.copy / "index.html").as_uri())
    tab.click("text='/wiki/0'")
    assert colour(tab) == RED
    assert tab.get_attribute("a", "href") == site.url + "wiki/29"
    assert "whole" in user.run("verify").out
    site.release.set()
    if how == "outage":
        site.start()
    user.mirror(start)
    other_user.mirror(start)
    assert user.files() == other_user.files()


def test_a_second_ctrl_c_leaves_at_once(user, other_user, site):
    (user.folder / "slow.py").write_text(
        "import pathlib, time\n"
        "class Pipeline:\n"
        "    def process_item(self, item):\n"
        "        return item\n"
        "    def close_spider(self):\n"
        "        pathlib.Path('closing').touch()\n"
        "        time.sleep(1000)\n"
    )
    start = site.url + "wiki/Main"
    process = user.launch(*crawl_words("mirror", start, output="copy", ITEM_PIPELINES='{"slow.Pipeline": 1}'))
    wait_for(lambda: "wiki/0.html" in user.files())
    process.send_signal(signal.SIGINT)
    wait_for((user.folder / "closing").exists)
    process.send_signal(signal.SIGINT)
    user.finish(process, -signal.SIGINT)
    site.release.set()
    user.mirror(start)
    other_user.mirror(start)
    assert user.files() == other_user.files()
