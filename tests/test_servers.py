"""Whole crawls of servers that are small, flaky or far away, and the settings that shape a request."""

import gzip
import resource
import socket
import socketserver
import ssl
import statistics
import subprocess
import sys
import threading
import time
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from crawlproject.files import extended_length
from crawlproject.policy.limits import MIB
from crawlproject.store.location import sqlite_uri
from tests.http2 import AUTHORITY, CERTIFICATE, tls_context
from tests.running import crawl_words, wait_for
from tests.server import PNG, Reply, links
from tests.test_client import BIG, ranged
from tests.test_politeness import many


@pytest.fixture(autouse=True)
def trust(user):
    with AUTHORITY.cert_pem.tempfile() as user.env["SSL_CERT_FILE"]:
        yield


def test_http2_rises_past_sixteen_requests_on_one_connection(user, serve_http2):
    site = serve_http2(many(600, lambda hit: Reply(hit.path, delay=0.7)))
    assert user.mirror(site.url, traps="off").failures == []
    assert len(user.files()) == 601
    assert 16 < site.most_busy <= 128
    assert site.connections <= 2


def test_heavy_pages_get_fewer_requests_at_once(user, serve_http2):
    """Each body is held in memory until it is parsed. Light pages rise to 128 on such a host."""
    packed = gzip.compress(b"<p>" + b"word " * 600_000)
    headers = {"Content-Encoding": "gzip"}
    site = serve_http2(many(120, lambda hit: Reply(packed, headers=headers, delay=1)))
    assert user.mirror(site.url, traps="off").failures == []
    assert len(site.paths) > 120
    assert 4 < site.most_busy < 48


def test_a_refusal_at_full_speed_loses_nothing(user, serve_http2):
    refused = []

    def page(hit):
        if len(site.hits) > 450 and not refused:
            refused.append(hit.path)
            return Reply(status=429, headers={"Retry-After": "1"}, delay=0.7)
        return Reply(hit.path, delay=0.7)

    site = serve_http2(many(700, page))
    assert user.mirror(site.url, traps="off").failures == []
    assert len(user.files()) == 701
    assert len(refused) == 1
    assert [path for path, count in site.counts.items() if count > 1] == refused


def test_a_users_limit_holds_on_http2(user, serve_http2):
    site = serve_http2(many(60, lambda hit: Reply(hit.path, delay=0.05)))
    user.mirror(site.url, CONCURRENT_REQUESTS_PER_DOMAIN=5)
    assert site.most_busy <= 5


def test_a_small_server_behind_http2_is_not_queued(user, serve_http2):
    workers, ahead = threading.Semaphore(4), []

    def page(hit):
        ahead.append(site.busy)
        with workers:
            time.sleep(0.15)
        return hit.path

    site = serve_http2(many(200, page))
    assert user.mirror(site.url).failures == []
    # With n requests ahead at four workers, a visitor waits (n + 1) / 4 times as long as usual.
    assert statistics.median(ahead) < 9


def test_a_gateway_that_takes_two_requests_at_a_time(user, serve):
    workers = threading.Semaphore(2)

    def page(hit):
        if not workers.acquire(blocking=False):
            return Reply("", 502)
        time.sleep(0.05)
        workers.release()
        return hit.path

    site = serve(many(30, page))
    assert user.mirror(site.url).failures == []
    assert sum(hit.status == 502 for hit in site.hits) <= 10


def test_idle_connections_make_way_at_a_server_with_two_workers(user, serve):
    """Its workers never let go of an open connection, so a request that stayed behind one would fail."""
    site, workers = serve(many(100, lambda hit: Reply(hit.path, delay=0.02))), threading.Semaphore(2)
    handler = site._server.RequestHandlerClass

    def when_a_worker_is_free(*arguments):
        with workers:
            handler(*arguments)

    site._server.RequestHandlerClass = when_a_worker_is_free
    assert user.mirror(site.url, RETRY_TIMES=0).failures == []
    assert len(user.files()) == 101


def test_a_file_whose_transfers_keep_breaking_arrives(user, serve):
    content = BIG * 3
    site = serve({"/": links("/big.zip"), "/big.zip": ranged(content, 1200_000)})
    assert user.mirror(site.url).failures == []
    assert user.files()["big.zip"] == content


def test_a_killed_download_continues(user, serve):
    def stalling():
        yield BIG[: 2 * MIB]
        time.sleep(60)

    headers = {"ETag": '"1"', "Content-Length": len(BIG)}
    site = serve({"/": links("/big.zip"), "/big.zip": Reply(stalling(), headers=headers)})
    process = user.launch(*crawl_words("mirror", site.url, output="copy"))
    partial = user.copy / ".crawl" / "partial"
    wait_for(lambda: any(path.stat().st_size > MIB for path in partial.glob("?" * 32)))
    process.kill()
    process.communicate()
    site.routes["/big.zip"] = ranged(BIG, len(BIG))
    user.mirror(site.url)
    assert user.files()["big.zip"] == BIG
    assert site.hits[-1].status == 206
    assert not partial.exists()


def test_a_large_file_labelled_as_a_page_is_saved_as_what_it_is(user, serve):
    content = PNG + bytes(65 * MIB)
    site = serve({"/": links("/scan.php"), "/scan.php": Reply(content, type="text/html")})
    assert user.mirror(site.url).failures == []
    assert [name[-4:] for name, saved in user.files().items() if saved == content] == [".png"]


def test_a_style_sheet_that_is_named_like_an_archive_applies(copy_of, tab):
    style = Reply(
        gzip.compress(b"p { color: rgb(1, 2, 3) }"), type="text/css", headers={"Content-Encoding": "gzip"}
    )
    copy_of({"/": '<!doctype html><link rel=stylesheet href="z.css.gz"><p>text', "/z.css.gz": style})
    assert tab.evaluate("getComputedStyle(document.querySelector('p')).color") == "rgb(1, 2, 3)"


def test_one_failed_handshake_is_tried_again(user, serve):
    context, alerts = tls_context(CERTIFICATE), iter([ssl.ALERT_DESCRIPTION_INTERNAL_ERROR])
    context.sni_callback = lambda *_: next(alerts, None)
    user.mirror(serve({"/": "home"}, tls=context).url)
    assert user.files() == {"index.html": b"home"}


class Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        self.server.heads.append(b"".join(iter(self.rfile.readline, b"\r\n")).decode())
        with socket.create_connection(self.server.target) as upstream:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n")
            threading.Thread(target=self.relay, args=(upstream, self.request), daemon=True).start()
            self.relay(self.request, upstream)

    @staticmethod
    def relay(source, target):
        try:
            while data := source.recv(1 << 16):
                target.sendall(data)
        except OSError:
            pass


def test_http2_through_a_proxy_that_is_named_without_a_scheme(user, serve_http2):
    site = serve_http2({"/": links("/a"), "/a": "a"})
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.heads, proxy.target, proxy.daemon_threads = [], site._address, True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        user.env["https_proxy"] = "ann:secret@{}:{}".format(*proxy.server_address)
        user.mirror(site.url)
        proxy.shutdown()
    assert user.files()["a.html"] == b"a"
    (head,) = proxy.heads
    assert head.startswith(f"CONNECT {site.host} ")
    assert "Proxy-Authorization: Basic YW5uOnNlY3JldA==" in head
    assert (site.connections, {hit.headers["Proxy-Authorization"] for hit in site.hits}) == (1, {None})


ALL_NAMES_ARE_LOOPBACK = """
import socket
look_up = socket.getaddrinfo
socket.getaddrinfo = lambda host, *args, **kwargs: look_up("127.0.0.1", *args, **kwargs)
"""


def test_more_hosts_than_open_files(user, serve):
    site = serve({"*": Reply("page", delay=0.05)})
    site.routes["/"] = links(*(site.url.replace("127.0.0.1", f"host{n}.test") + "a" for n in range(400)))
    (user.folder / "sitecustomize.py").write_text(ALL_NAMES_ARE_LOOPBACK)
    words = crawl_words("graph", site.url, RETRY_TIMES=0)
    process = user.launch(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)))
    assert user.finish(process).failures == []
    assert site.counts["/a"] == 400


def test_compression_can_be_switched_off(user, serve):
    site = serve({"/": "home"})
    user.mirror(site.url, COMPRESSION_ENABLED=False)
    assert {hit.headers["Accept-Encoding"] for hit in site.hits} == {"identity"}


@pytest.mark.parametrize(
    ("server_speaks", "setting"),
    [
        (ssl.TLSVersion.TLSv1_2, {"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3"}),
        (ssl.TLSVersion.TLSv1_3, {"DOWNLOAD_TLS_MAX_VERSION": "TLSv1.2"}),
        (ssl.TLSVersion.TLSv1_2, {"DOWNLOADER_CLIENT_TLS_CIPHERS": "AES128-GCM-SHA256"}),
    ],
)
def test_tls_settings_take_effect(user, serve, server_speaks, setting):
    context = tls_context(CERTIFICATE)
    context.minimum_version = context.maximum_version = server_speaks
    site = serve({"/": "home"}, tls=context)
    assert "handshake failed" in user.mirror(site.url, status=1, RETRY_TIMES=0, **setting).err
    user.mirror(site.url)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DOWNLOAD_FAIL_ON_DATALOSS", False),
        ("DOWNLOAD_TLS_MIN_VERSION", "1.2"),
        ("DOWNLOAD_TLS_MAX_VERSION", "TLSv1.0"),
        ("DOWNLOADER_CLIENT_TLS_CIPHERS", "none at all"),
        ("DOWNLOADER_CLIENT_TLS_METHOD", "TLSv1.2"),
        ("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING", True),
        ("DOWNLOADER_CLIENTCONTEXTFACTORY", "my.Factory"),
        ("DOWNLOAD_MAX_RATE", "fast"),
    ],
)
def test_a_setting_that_the_client_cannot_follow_is_refused_by_name(user, serve, name, value):
    site = serve({"/": "home"})
    assert name in user.mirror(site.url, status=2, **{name: value}).err
    assert site.hits == []


def test_a_crawl_imports_nothing_heavy_that_it_does_not_use(user, serve):
    command = [sys.executable, "-X", "importtime", "-m", "crawlproject", "crawl", "levels", "-a"]
    command.append(f"start={serve({'/': 'home'}).url}")
    lines = subprocess.run(command, cwd=user.folder, env=user.env, capture_output=True, text=True).stderr
    imported = {line.rpartition("| ")[2].strip() for line in lines.splitlines()}
    assert "pycurl" in imported
    assert not imported & {"aiohttp", "twisted.conch", "unittest", "neo4j", "plotly", "playwright"}


def test_paths_as_windows_needs_them():
    assert extended_length("C:\\copy/a/b.html") == r"\\?\C:\copy\a\b.html"
    assert extended_length("\\\\nas\\share\\copy/a.html") == r"\\?\UNC\nas\share\copy\a.html"
    assert extended_length("\\\\?\\C:\\copy/a.html") == r"\\?\C:\copy\a.html"
    assert sqlite_uri(PureWindowsPath(r"\\nas\share\a b.sqlite")) == "file:////nas/share/a%20b.sqlite"
    assert sqlite_uri(PureWindowsPath(r"C:\a.sqlite")) == "file:///C:/a.sqlite"
    assert sqlite_uri(PurePosixPath("/a?b.sqlite")) == "file:///a%3Fb.sqlite"
