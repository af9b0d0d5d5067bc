"""However a crawl ends, the same command finishes it with the results of an unbroken run."""

import random
import resource
import signal
import threading

import psutil
import pytest

from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links, redirect

PAGES = 300


def big_site():
    """Large enough for a worker process, with names and links that are only settled at the end."""
    chance = random.Random(1)
    routes = {"/": links("/p/0", "/Twin", "/twin"), "/old": redirect("/p/1"), "/Twin": "1", "/twin": "2"}
    for number in range(PAGES):
        onward = [f"/p/{(number + 1) % PAGES}", *(f"/p/{chance.randrange(PAGES)}" for _ in range(3))]
        filler = f"<p>{'text ' * 2000}<img src=/i/{number % 20}.png>"
        routes[f"/p/{number}"] = Reply(links(*onward, "/old", "/twin", "/gone") + filler, delay=0.02)
    return routes | {f"/i/{number}.png": PNG for number in range(20)}


def words(spider, site, **more):
    output = {"output": "copy"} if spider == "mirror" else {}
    return crawl_words(spider, site.url, scope="host", DEPTH_LIMIT=0, results="results.txt", **output, **more)


def results(user):
    pages = user.query("SELECT * FROM pages ORDER BY url")
    return user.files(), user.levels(), pages, user.query("SELECT * FROM links ORDER BY 1, 2")


@pytest.fixture
def check_against_unbroken(user, other_user):
    def check(spider, site):
        other_user.run(*words(spider, site))
        assert results(user) == results(other_user)

    return check


@pytest.mark.parametrize("spider", ["mirror", "levels", "graph"])
def test_kill(user, serve, spider, check_against_unbroken):
    site = serve(big_site())
    stops = (1, 60, 250)
    for requests in stops:
        process = user.launch(*words(spider, site))
        wait_for(lambda requests=requests: len(site.paths) >= requests)
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate()
        wait_for(lambda workers=workers: not any(map(is_alive, workers)))
        assert all(body.endswith(b'.png">') for name, body in user.files().items() if name.startswith("p/"))
    user.run(*words(spider, site))
    assert len(site.paths) - len(site.counts) <= len(stops) * (64 + 16)
    check_against_unbroken(spider, site)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


DYING = """
import os
real, calls = os.replace, 0
def replace(*paths, **options):
    global calls
    calls += 1
    if calls == int(os.environ["DIE_AT"]):
        os._exit(9)
    real(*paths, **options)
os.replace = replace
class Extension:
    pass
"""


@pytest.mark.parametrize("step", range(1, 11))
def test_a_kill_before_any_one_move(user, other_user, serve, step):
    routes = {"/": links("/twin", "/a.dat", "/Twin", "/a.dat/b", "/old"), "/old": redirect("/twin")}
    site = serve(
        routes
        | {"/twin": links("/Twin"), "/Twin": links("/"), "/a.dat": Reply("a", type="x/y"), "/a.dat/b": "b"}
    )
    (user.folder / "dying.py").write_text(DYING)
    user.env["DIE_AT"] = str(step)
    user.mirror(site.url, status=9, EXTENSIONS='{"dying.Extension": 0}', CONCURRENT_REQUESTS=1)
    user.mirror(site.url)
    other_user.mirror(site.url)
    assert user.files() == other_user.files()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c(user, serve, number, check_against_unbroken):
    site = serve(big_site())
    process = user.launch(*words("mirror", site))
    wait_for(lambda: len(site.paths) >= 200)
    process.send_signal(number)
    assert "The same command resumes" in user.finish(process, 130).err
    user.run(*words("mirror", site))
    assert len(site.paths) - len(site.counts) <= 16
    check_against_unbroken("mirror", site)


def test_a_killed_worker_loses_nothing(user, serve, check_against_unbroken):
    site = serve(big_site())
    process = user.launch(*words("mirror", site))
    wait_for(lambda: len(site.paths) >= 220)
    worker = psutil.Process(process.pid).children()[0]
    worker.kill()
    user.finish(process)
    check_against_unbroken("mirror", site)


@pytest.mark.parametrize(
    ("spider", "room"), [("mirror", 400_000), ("graph", 400_000), ("mirror", 30_000_000)]
)
def test_full_disk(user, serve, spider, room, check_against_unbroken):
    site = serve(big_site())
    site.routes |= {"/twin": links("/big.zip"), "/big.zip": bytes(31_000_000)}

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert (
        "error: cannot write to"
        in user.finish(user.launch(*words(spider, site), preexec_fn=limit_files), 1).err
    )
    assert "big.zip" not in user.files()
    user.run(*words(spider, site))
    check_against_unbroken(spider, site)


@pytest.mark.parametrize("how", ["refuses", "503"])
def test_server_outage(user, serve, how, check_against_unbroken):
    site = serve(big_site())
    process = user.launch(*words("mirror", site, OUTAGE_PATIENCE=1))
    wait_for(lambda: len(site.paths) >= 100)
    if how == "refuses":
        site.stop()
    else:
        site.routes = {"*": Reply("", 503)}
    assert "has stopped answering" in user.finish(process, 1).err
    site.routes = big_site()
    if how == "refuses":
        site.start()
    site.hits.clear()
    user.run(*words("mirror", site))
    assert len(site.paths) < PAGES - 50
    check_against_unbroken("mirror", site)


def test_a_short_outage_is_waited_out(user, serve, check_against_unbroken):
    site = serve(big_site())
    process = user.launch(*words("graph", site))
    wait_for(lambda: len(site.paths) >= 100)
    site.stop()
    threading.Timer(5, site.start).start()
    assert "1 failure," in user.finish(process).out
    check_against_unbroken("graph", site)


def test_a_second_crawl_is_refused_and_no_port_is_open(user, serve):
    release = threading.Event()
    site = serve({"/": links("/a"), "/a": lambda _: release.wait(60) and "a"})
    process = user.launch(*crawl_words("mirror", site.url, output="copy"))
    wait_for(lambda: "/a" in site.paths)
    assert "another crawl is running" in user.mirror(site.url, status=1).err
    assert "another crawl" in user.crawl("graph", site.url, db="copy/.crawl/crawl.sqlite", status=1).err
    assert not [it for it in psutil.Process(process.pid).net_connections() if it.status == psutil.CONN_LISTEN]
    release.set()
    user.finish(process)
    assert set(user.files()) == {"index.html", "a.html"}
