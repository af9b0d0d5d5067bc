"""Workers and schedulers that die, freeze, come late or do not fit."""

import shutil
import signal
import socket
import threading

import pytest
import trustme

from tests.cluster import Dask, all_results, crawl_all, stat, varied_routes
from tests.running import PROJECT, crawl_words, wait_for
from tests.server import links


@pytest.fixture
def dask(tmp_path):
    with Dask(tmp_path / "dask", DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL="5s") as cluster:
        yield cluster


class Trap:
    """Holds the site's answers from its `after`th request on, until the block ends."""

    def __init__(self, site, after=12):
        self._site, self._open = site, threading.Event()
        self._sprung = threading.Event()
        self._reply_to, first = site.reply_to, len(site.hits)

        def reply_to(hit):
            if len(site.hits) - first >= after:
                self._sprung.set()
                self._open.wait(60)
            return self._reply_to(hit)

        site.reply_to = reply_to

    def __enter__(self):
        assert self._sprung.wait(60)

    def __exit__(self, *_):
        self._site.reply_to = self._reply_to
        self._open.set()


def start_mirror(user, site, dask, **options):
    return user.launch(
        *crawl_words("mirror", site.url, output="copy", DASK_SCHEDULER=dask.address, **options)
    )


def test_a_killed_worker_loses_nothing(serve, user, other_user, dask):
    site = serve(varied_routes())
    crawl_all(other_user, site.url)
    dask.add_workers("doomed")
    trap = Trap(site)
    crawl = crawl_all(user, site.url, wait=False, DASK_SCHEDULER=dask.address, LOG_FILE="log", RETRY_TIMES=0)
    with trap:
        dask.kill("doomed")
        dask.add_workers("late")
    user.finish(crawl)
    assert all_results(user) == all_results(other_user)
    assert stat(user, "fetched_by_coordinator") == 0


def test_a_worker_that_falls_silent_loses_nothing(serve, user, other_user, dask):
    site = serve(varied_routes())
    crawl_all(other_user, site.url)
    dask.add_workers("frozen")
    trap = Trap(site)
    crawl = crawl_all(user, site.url, wait=False, DASK_SCHEDULER=dask.address, RETRY_TIMES=0)
    with trap:
        dask.add_workers("late")
        dask.processes["frozen"].send_signal(signal.SIGSTOP)
    user.finish(crawl)
    assert all_results(user) == all_results(other_user)


def test_a_request_lost_with_its_worker_waits_for_the_hosts_delay(serve, user, dask):
    def kill_its_worker(_hit):
        site.routes["/"] = "home"
        dask.kill("doomed")
        return "never read"

    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 2", "/": kill_its_worker})
    dask.add_workers("doomed")
    crawl = start_mirror(user, site, dask)
    wait_for(lambda: site.paths)
    dask.add_workers("late")
    user.finish(crawl)
    _, lost, again = site.hits
    assert again.time - lost.time >= 2
    assert user.files()["index.html"] == b"home"


@pytest.mark.parametrize(
    ("victim", "sent", "message"),
    [
        ("scheduler", signal.SIGKILL, "has gone away"),
        ("scheduler", signal.SIGSTOP, "has gone away"),
        ("ann", signal.SIGKILL, "has had no workers for 2 s"),
    ],
    ids=["scheduler killed", "scheduler silent", "no workers left"],
)
def test_a_lost_cluster_stops_the_crawl_which_resumes_without_it(
    serve, user, other_user, dask, victim, sent, message
):
    site = serve({"/": links(*(f"/{n}.html" for n in range(30))), "*": lambda hit: f"page {hit.path}"})
    other_user.mirror(site.url)
    dask.add_workers("ann")
    trap = Trap(site)
    crawl = start_mirror(user, site, dask, OUTAGE_PATIENCE=2)
    with trap:
        dask.processes[victim].send_signal(sent)
        (line,) = user.finish(crawl, status=1).err.splitlines()
    assert line.endswith(f"{dask.address} {message}. The same command resumes the crawl.")
    assert user.query("SELECT url FROM urls WHERE state = 'failed'") == []
    site.hits.clear()
    user.mirror(site.url)
    assert "/" not in site.paths
    assert user.files() == other_user.files()


def another_version(folder):
    shutil.copytree(PROJECT / "crawlproject", folder / "crawlproject")
    with (folder / "crawlproject/policy/limits.py").open("a") as source:
        source.write("TAGS = 5\n")
    return folder


def test_workers_of_another_version_are_refused_by_name(serve, user, dask, tmp_path):
    site = serve({"/": "home"})
    dask.add_workers("good")
    dask.add_workers("stale", project=another_version(tmp_path / "stale"))
    (tmp_path / "bare/crawlproject").mkdir(parents=True)
    (tmp_path / "bare/crawlproject/__init__.py").touch()
    dask.add_workers("bare", project=tmp_path / "bare")
    (line,) = user.mirror(site.url, status=2, DASK_SCHEDULER=dask.address).err.splitlines()
    assert "worker stale at tcp://" in line
    assert "worker bare at tcp://" in line
    assert "good" not in line
    assert site.hits == []


def test_a_late_worker_is_checked_too_and_its_log_shows_no_credentials(serve, user, dask, tmp_path):
    site = serve({"/": "home"})
    crawl = start_mirror(user, site, dask, DEFAULT_REQUEST_HEADERS='{"X-Key": "sesame"}', OUTAGE_PATIENCE=60)
    assert "no workers yet" in crawl.stdout.readline()
    dask.add_workers("stale", project=another_version(tmp_path / "stale"))
    (line,) = user.finish(crawl, status=1).err.splitlines()
    assert "worker stale at tcp://" in line
    assert site.hits == []
    assert "this worker has crawlproject" in dask.log("stale")
    assert "sesame" not in dask.log("stale") + dask.log("scheduler")


def test_the_coordinator_stands_in_for_a_worker_that_cannot_reach_the_site(serve, user, dask, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("""
import socket
resolve = socket.getaddrinfo

def without_names(host, *args, **options):
    if host == "localhost":
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return resolve(host, *args, **options)

socket.getaddrinfo = without_names
""")
    dask.add_workers("offline", project=f"{PROJECT}:{tmp_path}")
    site = serve({"/": links("/a.html"), "/a.html": "a"})
    result = user.mirror(site.url.replace("127.0.0.1", "localhost"), DASK_SCHEDULER=dask.address)
    assert result.out.count("A worker cannot reach localhost") == 1
    assert user.files()["a.html"] == b"a"


def test_an_interrupted_crawl_resumes_on_the_cluster(serve, user, dask):
    site = serve({"/": links(*(f"/{n}.html" for n in range(30))), "*": lambda hit: f"page {hit.path}"})
    dask.add_workers("ann")
    trap = Trap(site)
    crawl = start_mirror(user, site, dask)
    with trap:
        crawl.send_signal(signal.SIGINT)
        assert len(user.finish(crawl, status=130).err.splitlines()) == 1
    user.finish(start_mirror(user, site, dask))
    assert len(user.files()) == 31


def test_a_cluster_with_tls_takes_only_a_coordinator_with_a_certificate(serve, user, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("dask").private_key_and_cert_chain_pem.write_to_path(tmp_path / "dask.pem")
    config = {"DASK_DISTRIBUTED__COMM__TLS__CA_FILE": str(tmp_path / "ca.pem")} | {
        f"DASK_DISTRIBUTED__COMM__TLS__{role}__CERT": str(tmp_path / "dask.pem")
        for role in ("SCHEDULER", "WORKER", "CLIENT")
    }
    site = serve({"/": "home"})
    with Dask(tmp_path / "dask", "tls", **config) as dask:
        dask.add_workers("ann")
        assert "TLS" in user.mirror(site.url, status=2, DASK_SCHEDULER=dask.address).err
        user.env |= config
        user.mirror(site.url, DASK_SCHEDULER=dask.address)
    assert user.files() == {"index.html": b"home"}


def test_a_scheduler_that_is_not_there_is_an_error_before_the_first_request(serve, user):
    site = serve({"/": "home"})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*closed.getsockname())
        (line,) = user.mirror(site.url, status=2, DASK_SCHEDULER=address, OUTAGE_PATIENCE=1).err.splitlines()
    assert line.startswith(f"error: cannot connect to the Dask scheduler at {address}: ")
    assert "must be like tcp://host:8786" in user.mirror(site.url, status=2, DASK_SCHEDULER="host").err
    assert site.hits == []
    assert list(user.folder.iterdir()) == []


def test_without_dask_the_setting_says_what_to_install(serve, user):
    (user.folder / "sitecustomize.py").write_text(
        "import sys; sys.modules.update(dask=None, distributed=None)"
    )
    site = serve({"/": "home"})
    (line,) = user.mirror(site.url, status=2, DASK_SCHEDULER=f"tcp://{site.host}").err.splitlines()
    assert 'pip install ".[cluster]"' in line
    user.mirror(site.url)
    assert site.paths == ["/"]
