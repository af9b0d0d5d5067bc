"""The HTTP client by itself, on both protocols and against servers that bend the rules."""

import asyncio
import gzip
import hashlib
import itertools
import random
import socket
import socketserver
import ssl
import threading
import time
from pathlib import Path

import pytest
import trustme

from crawlproject.fetch.client import Client
from crawlproject.fetch.errors import (
    FetchError,
    NetworkError,
    NotSentError,
    PartialDownloadError,
    PrivateAddressError,
    TooLargeError,
    UnreachableError,
)
from crawlproject.fetch.exchange import BodyPolicy, HttpRequest
from crawlproject.fetch.options import ClientOptions
from crawlproject.policy.limits import MIB
from tests.http2 import AUTHORITY, CERTIFICATE, tls_context
from tests.server import Reply

BIG = random.Random(1).randbytes(3 * MIB)


@pytest.fixture(autouse=True)
def trust(monkeypatch):
    with AUTHORITY.cert_pem.tempfile() as path:
        monkeypatch.setenv("SSL_CERT_FILE", path)
        yield


@pytest.fixture(params=["HTTP/1.1", "HTTP/2"])
def either(request, serve, serve_http2):
    """Starts a site with TLS, once for each protocol."""

    def start(routes):
        site = (
            serve_http2(routes) if request.param == "HTTP/2" else serve(routes, tls=tls_context(CERTIFICATE))
        )
        site.protocol = request.param
        return site

    return start


@pytest.fixture
def spool(tmp_path):
    (tmp_path / "scratch").mkdir()
    return {"spool": str(tmp_path / "scratch"), "body_policy": BodyPolicy.FILES}


def with_client(work, **options):
    async def run():
        client = Client(ClientOptions(**{"allow_private": True} | options))
        try:
            return await work(client)
        finally:
            await client.close()

    return asyncio.run(run())


def fetch(url, options=None, **request):
    return with_client(lambda client: client.fetch(HttpRequest(url, **request)), **options or {})


def fetch_together(urls, **request):
    """After one request to the first, so that its protocol is known. An error stands in for its exchange."""

    async def work(client):
        first = await client.fetch(HttpRequest(urls[0], **request))
        others = (client.fetch(HttpRequest(url, **request)) for url in urls[1:])
        return [first, *await asyncio.gather(*others, return_exceptions=True)]

    return with_client(work)


def content_of(body):
    return body if isinstance(body, bytes) else Path(body.path).read_bytes()


def trickle(pieces, pause):
    for piece in pieces:
        yield piece
        time.sleep(pause)


def test_an_exchange_records_its_protocol_and_what_was_sent(either):
    site = either({"/a/../b": Reply("page", headers={"Refresh": "0; url=/c"})})
    exchange = fetch(site.url + "a/../b", headers=(("X-Empty", ""), ("User-Agent", "é")), keep_wire=True)
    assert (exchange.status, exchange.body, exchange.protocol) == (200, b"page", site.protocol)
    assert exchange.header("Refresh") == "0; url=/c"
    assert abs(exchange.started - time.time()) < 60
    seen = {name.lower().replace(":authority", "host") for name in site.hits[0].headers}
    assert seen - {":method", ":path", ":scheme"} == {name.lower() for name, _ in exchange.request.headers}


TARGETS = ["/a/..%2f..%2Fb", "/%7e/%c3%a9?q=%2f&r=%2F+x", "/a?", "//a/./b", "/a|b^?{x}=[1]&%zz"]


def test_the_request_target_goes_out_byte_for_byte(either):
    site = either({})
    fetch_together([site.origin + target for target in TARGETS])
    assert sorted(site.paths) == sorted(TARGETS)


def test_a_proxy_is_sent_the_url_byte_for_byte(serve):
    proxy, urls = serve({}), [f"http://site.test{target}" for target in TARGETS]
    fetch_together(urls, proxy=proxy.origin)
    assert sorted(proxy.paths) == sorted(urls)


def test_a_header_cannot_smuggle_another(serve):
    site = serve({"/": "page"})
    with pytest.raises(FetchError, match="cannot be sent"):
        fetch(site.url, headers=(("X", "a\r\nY: b"),))
    with pytest.raises(FetchError, match="cannot be sent"):
        fetch(site.url + " HTTP/1.1\r\nY: b")
    assert site.hits == []


def test_a_post_does_not_change_the_next_request(raw):
    url = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

    async def work(client):
        for method in ("POST", "GET", "HEAD", "GET"):
            await client.fetch(HttpRequest(url, method=method, body=b"a=1" if method == "POST" else b""))

    with_client(work)
    assert [sent.split()[0] for sent in raw.requests] == [b"POST", b"GET", b"HEAD", b"GET"]
    assert b"Content-Length: 3" in raw.requests[0]


def test_the_wire_record_is_the_body_as_sent(either, spool):
    small, large, packed = gzip.compress(b"page"), gzip.compress(BIG, 1), {"Content-Encoding": "gzip"}
    site = either(
        {
            "/small": Reply(small, headers=packed),
            "/large.bin": Reply(large, headers=packed),
            "/plain.bin": BIG,
            "/gone": Reply(small, 404, headers=packed),
            "/moved": Reply("see there", 301, headers={"Location": "/small"}),
            "/long-error": Reply(BIG, 500),
        }
    )
    exchanges = fetch_together([site.origin + path for path in site.routes], keep_wire=True, **spool)
    assert [content_of(it.wire.body) for it in exchanges[:5]] == [small, large, BIG, small, b"see there"]
    assert [content_of(it.spooled or it.body) for it in exchanges[:4]] == [b"page", BIG, BIG, b"page"]
    assert [it.wire.truncated for it in exchanges] == [False] * 5 + [True]
    assert exchanges[1].wire.body.sha256 == hashlib.sha256(large).hexdigest()
    assert exchanges[2].wire.body.path != exchanges[2].spooled.path
    unread = fetch(site.url + "plain.bin", body_policy=BodyPolicy.PAGES, keep_wire=True)
    assert (unread.body, unread.size, unread.wire) == (b"", len(BIG), (b"", True))


def test_one_failing_request_leaves_the_others_whole(either, spool):
    site = either(
        {
            "/": "home",
            "/big.bin": BIG,
            "/cut": Reply("page" * 100, cut=True),
            "/silent": Reply("late", delay=60),
            "/stalls": Reply(trickle([b"a", b"b"], 60)),
            "/camera": Reply(trickle([b"", b"b"], 60), type="text/event-stream"),
            "/slow": Reply(trickle([b"x"] * 20, 0.2)),
        }
    )
    urls = [site.origin + path for path in site.routes]
    _, big, cut, silent, stalls, camera, slow = fetch_together(urls, max_bytes=MIB, read_timeout=3, **spool)
    assert isinstance(big, TooLargeError)
    assert (type(cut), str(cut)) == (NetworkError, "the connection was cut off")
    assert str(silent) == str(stalls) == "timed out: nothing came for 3 s"
    assert "a live stream" in str(camera)
    assert slow.body == b"x" * 20
    assert list(Path(spool["spool"]).iterdir()) == []


def test_a_declared_length_at_a_crawl_is_given_up(either):
    site = either({"/": Reply(trickle(itertools.repeat(b"x"), 0.05), headers={"Content-Length": 10**6})})
    with pytest.raises(FetchError, match="too slow"):
        fetch(site.url, read_timeout=1.5)


def test_the_guard_and_the_certificate_check_hold(either, monkeypatch):
    site = either({"/": "inside"})
    with pytest.raises(PrivateAddressError):
        fetch(site.url.replace("127.0.0.1", "localhost"), {"allow_private": False})
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(FetchError, match="certificate is not valid: unable to get local issuer"):
        fetch(site.url)
    assert site.hits == []
    assert fetch(site.url, {"verify": False}).body == b"inside"


def test_a_certificate_for_another_name_is_refused(serve):
    site = serve({"/": "page"}, tls=tls_context(AUTHORITY.issue_cert("other.test")))
    with pytest.raises(FetchError, match="certificate is not valid"):
        fetch(site.url)


def test_the_guard_judges_the_address_that_is_connected_to(serve):
    """libcurl reads `0x7f.1` as an address by itself, whatever the resolver has said of it."""
    site = serve({"/": "inside"})

    async def work(client):
        async def trusting(_request):
            return None

        client._route = trusting
        await client.fetch(HttpRequest(site.url.replace("127.0.0.1", "0x7f.1")))

    with pytest.raises(PrivateAddressError):
        with_client(work, allow_private=False)
    assert site.hits == []


def test_lookups_that_hang_hold_up_no_other(serve, monkeypatch):
    site, release = serve({"/": "page"}), threading.Event()
    look_up = socket.getaddrinfo

    def hanging(host, *args, **kwargs):
        if host.startswith("hangs"):
            release.wait()
        return look_up("127.0.0.1", *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", hanging)

    async def work(client):
        def get(name, seconds):
            return client.fetch(
                HttpRequest(site.url.replace("127.0.0.1", f"{name}.test"), read_timeout=seconds)
            )

        hung = asyncio.gather(*(get(f"hangs{n}", 1) for n in range(40)), return_exceptions=True)
        return await asyncio.gather(*(get(f"well{n}", 30) for n in range(20))), await hung

    well, hung = with_client(work)
    release.set()
    assert [it.body for it in well] == [b"page"] * 20
    assert {type(error) for error in hung} == {UnreachableError}


def test_http2_takes_many_requests_on_one_connection(serve_http2):
    together = threading.Barrier(128, timeout=60)
    site = serve_http2({"/": "home", "*": lambda _: str(together.wait())})
    exchanges = fetch_together([site.url] + [f"{site.url}{n}" for n in range(128)])
    assert {int(it.body) for it in exchanges[1:]} == set(range(128))
    assert site.connections == 1


@pytest.mark.parametrize(("status", "sent"), [(200, True), (500, True), (429, False), (503, False)])
def test_requests_past_128_wait_for_a_stream_and_come_back_if_the_host_is_in_trouble(
    serve_http2, status, sent
):
    together = threading.Barrier(128, timeout=60)

    def first_round(_hit):
        together.wait()
        return Reply(status=status)

    site = serve_http2({"*": "page", **{f"/{n}": first_round for n in range(128)}})

    async def work(client):
        await client.fetch(HttpRequest(site.url))
        requests = [HttpRequest(f"{site.url}{n}", may_be_returned=n < 150) for n in range(160)]
        return await asyncio.gather(*map(client.fetch, requests), return_exceptions=True)

    results = with_client(work)
    assert site.most_busy == 128
    assert [isinstance(it, NotSentError) for it in results[128:150]] == [not sent] * 22
    assert [f"/{n}" in site.paths for n in range(128, 150)] == [sent] * 22
    assert {it.body for it in results[150:]} == {b"page"}


def test_a_request_that_is_cancelled_while_it_waits_for_a_stream_is_never_sent(serve_http2):
    released = threading.Event()
    site = serve_http2({"/": "home", "*": lambda _: str(released.wait(60))})

    async def work(client):
        await client.fetch(HttpRequest(site.url))
        tasks = [asyncio.create_task(client.fetch(HttpRequest(f"{site.url}{n}"))) for n in range(130)]
        while site.busy < 128:
            await asyncio.sleep(0.01)
        tasks.pop(128).cancel()
        released.set()
        return await asyncio.gather(*tasks)

    assert {it.body for it in with_client(work)} == {b"True"}
    assert "/128" not in site.paths


def test_a_servers_stream_limit_does_not_multiply_connections(serve_http2):
    site = serve_http2({"*": Reply("page", delay=0.02)}, max_streams=4)
    assert {it.body for it in fetch_together([f"{site.url}{n}" for n in range(100)])} == {b"page"}
    assert site.connections <= 2


def test_a_long_download_on_a_closing_connection_holds_up_nothing(serve_http2):
    others_done = threading.Event()

    def long_download():
        yield b"a"
        yield b"b" if others_done.wait(60) else b"late"

    site = serve_http2({"/long": Reply(long_download()), "*": "page"}, goaway_after=2)

    async def work(client):
        await client.fetch(HttpRequest(site.url))
        download = asyncio.create_task(client.fetch(HttpRequest(site.url + "long", read_timeout=99)))
        while "/long" not in site.paths:
            await asyncio.sleep(0.01)
        await asyncio.gather(*(client.fetch(HttpRequest(f"{site.url}{n}")) for n in range(3)))
        others_done.set()
        return await download

    assert with_client(work).body == b"ab"


def test_first_requests_to_an_http1_host_do_not_wait_for_each_other(serve):
    together = threading.Barrier(4, timeout=60)
    site = serve({"*": lambda _: str(together.wait())}, tls=tls_context(CERTIFICATE))

    async def work(client):
        return await asyncio.gather(*(client.fetch(HttpRequest(f"{site.url}{n}")) for n in range(4)))

    assert sorted(it.body for it in with_client(work)) == [b"0", b"1", b"2", b"3"]


@pytest.mark.parametrize("fault", [{"goaway_after": 15}, {"refuses": lambda n: n in (5, 6, 30)}])
def test_goaway_and_refused_streams_lose_nothing(serve_http2, fault):
    site = serve_http2({"*": lambda hit: hit.path}, **fault)
    exchanges = fetch_together([f"{site.url}{n}" for n in range(128)])
    assert [getattr(it, "body", it) for it in exchanges] == [b"/%d" % n for n in range(128)]
    assert set(site.counts.values()) == {1}


def test_a_server_that_breaks_http2_is_asked_in_http1(serve_http2):
    site = serve_http2({"/": "home", "/odd": Reply("page", headers={"Keep-Alive": "timeout=5"})})

    async def work(client):
        await client.fetch(HttpRequest(site.url))
        with pytest.raises(NetworkError):
            await client.fetch(HttpRequest(site.url + "odd"))
        return await client.fetch(HttpRequest(site.url + "odd"))

    exchange = with_client(work)
    assert (exchange.body, exchange.protocol) == (b"page", "HTTP/1.1")


@pytest.fixture
def raw():
    """Starts a server that answers every request with the given bytes, and hangs up."""
    servers = []

    def start(response):
        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                start.requests.append(self.request.recv(1 << 16))
                self.request.sendall(response)

        servers.append(socketserver.TCPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, args=(0.01,), daemon=True).start()
        return "http://{}:{}/".format(*servers[-1].server_address)

    start.requests = []
    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


OK, PACKED = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n", gzip.compress(b"page")
STRAY = OK + b"a line without a colon\r\n"
SLOPPY = {
    "length twice": OK + b"Content-Length: 4\r\nContent-Length: 4\r\n\r\npage",
    "length as a list": OK + b"Content-Length: 4, 4\r\n\r\npage",
    "length with chunks": OK
    + b"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n4\r\npage\r\n0\r\n\r\n",
    "length that is no number": OK + b"Content-Length: four\r\n\r\npage",
    "negative length": OK + b"Content-Length: -1\r\n\r\npage",
    "unknown transfer coding": OK + b"Transfer-Encoding: none\r\n\r\npage",
    "stray line": STRAY + b"Content-Length: 4\r\n\r\npage and more",
    "stray line and chunks": STRAY + b"Transfer-Encoding: chunked\r\n\r\n1;x\r\np\r\n3\r\nage\r\n0\r\n\r\n",
    "very long header": OK + b"X-Long: " + b"x" * 150_000 + b"\r\n\r\npage",
    "chunked twice": OK + b"Transfer-Encoding: chunked\r\n" * 2 + b"\r\n4\r\npage\r\n0\r\n\r\n",
    "many headers": OK + b"X-Many: 1\r\n" * 130 + b"\r\npage",
    "long header": OK + b"X-Long: " + b"x" * 90_000 + b"\r\n\r\npage",
    "space in a name": OK + b"X Odd : 1\r\n\r\npage",
    "curly quote in a name": OK + "“X-Odd”: 1\r\n\r\npage".encode(),
    "folded header": OK + b"X-Folded: a\r\n b\r\n\r\npage",
    "two locations": OK + b"Location: /a\r\nLocation: /a\r\n\r\npage",
    "bare line feeds": b"HTTP/1.0 200\nContent-Type: text/html\n\npage",
    "early hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + OK + b"\r\npage",
    "bytes past the length": OK + b"Content-Length: 4\r\n\r\npage and more",
    "gzip without its trailer": OK + b"Content-Encoding: gzip\r\n\r\n" + PACKED[:-8],
    "gzip with half its trailer": OK + b"Content-Encoding: gzip\r\n\r\n" + PACKED[:-3],
}


@pytest.mark.parametrize("case", SLOPPY)
def test_a_sloppy_response_loads_as_in_a_browser(raw, case):
    exchange = fetch(raw(SLOPPY[case]))
    assert (exchange.status, exchange.body, exchange.content_type) == (200, b"page", "text/html")


CUT_SHORT = {
    "nothing": b"",
    "within the headers": OK,
    "before the length": OK + b"Content-Length: 9\r\n\r\npage",
    "before the last chunk": OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\npage\r\n",
    "stray line, before the length": STRAY + b"Content-Length: 9\r\n\r\npage",
    "stray line, within a chunk": STRAY + b"Transfer-Encoding: chunked\r\n\r\n9\r\npage",
    "two lengths": OK + b"Content-Length: 4\r\nContent-Length: 2\r\n\r\npage",
    "not HTTP": b"SSH-2.0-OpenSSH\r\n",
} | {f"gzip less {n}": OK + b"Content-Encoding: gzip\r\n\r\n" + PACKED[:-n] for n in range(9, 20)}


@pytest.mark.parametrize("case", CUT_SHORT)
def test_a_response_that_is_cut_short_fails(raw, case):
    with pytest.raises(NetworkError):
        fetch(raw(CUT_SHORT[case]))


def test_a_sloppy_server_keeps_tls_time_outs_and_limits(serve, spool):
    stray = {"X-Last": "1\r\na line without a colon"}
    routes = {"/big.bin": Reply(BIG, headers=stray), "/silent": Reply("late", delay=60)}
    site = serve(routes | {"/endless": Reply(itertools.repeat(BIG))}, tls=tls_context(CERTIFICATE))
    urls = [site.origin + path for path in site.routes]
    big, silent, endless = fetch_together(urls, max_bytes=4 * MIB, read_timeout=3, **spool)
    assert content_of(big.spooled) == BIG
    assert (str(silent), type(endless)) == ("timed out: nothing came for 3 s", TooLargeError)


def test_the_rate_limit_holds_over_all_transfers(either):
    site = either({"*": BIG[:200_000]})

    async def work(client):
        return await asyncio.gather(*(client.fetch(HttpRequest(f"{site.url}{n}.bin")) for n in range(10)))

    began = time.monotonic()
    assert {it.body for it in with_client(work, max_rate=1_000_000)} == {BIG[:200_000]}
    assert time.monotonic() - began > 1.7


def test_what_a_browser_shows_is_unpacked_and_an_archive_is_not(serve):
    types = {"/z.css.gz": "text/css", "/z.tar.gz": "application/x-tar"}
    site = serve(
        {path: Reply(PACKED, type=it, headers={"Content-Encoding": "gzip"}) for path, it in types.items()}
    )
    assert [fetch(site.origin + path).body for path in types] == [b"page", PACKED]


def test_tls_as_old_servers_speak_it(serve):
    context = tls_context(AUTHORITY.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA))
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers("AES128-GCM-SHA256")
    # With no length, the body ends when the server hangs up, which it does without TLS's closing alert.
    assert fetch(serve({"/": Reply([b"page"])}, tls=context).url).body == b"page"


def ranged(content, breaks_after, etag='"1"', honours=lambda hit, etag: hit.headers["If-Range"] == etag):
    """A file whose transfers break after so many bytes."""

    def reply(hit):
        start = int(hit.headers["Range"][6:-1]) if hit.headers["Range"] and honours(hit, etag) else 0
        headers = {"ETag": etag, "Content-Length": len(content) - start}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        body = content[start : start + breaks_after]
        if start + breaks_after < len(content):
            return Reply(body * 2, 206 if start else 200, headers=headers, cut=True)
        return Reply(body, 206 if start else 200, "" if start else None, headers)

    return reply


def test_a_broken_download_continues_where_it_ended(either, spool, tmp_path):
    site = either({"/big.zip": ranged(BIG, 1200_000)})
    for _ in range(2):
        with pytest.raises(PartialDownloadError):
            fetch(site.url + "big.zip", **spool)
    exchange = fetch(site.url + "big.zip", keep_wire=True, **spool)
    assert (exchange.status, exchange.content_type) == (200, "application/zip")
    assert content_of(exchange.spooled) == content_of(exchange.wire.body) == BIG
    assert exchange.spooled[1:] == (len(BIG), hashlib.sha256(BIG).hexdigest())
    assert [hit.status for hit in site.hits] == [200, 206, 206]
    assert [path.name for path in tmp_path.iterdir()] == ["scratch"]


@pytest.mark.parametrize("ignores_if_range", [False, True])
def test_a_file_that_has_changed_is_never_spliced(serve, spool, ignores_if_range):
    site = serve({"/big.zip": ranged(BIG, 1200_000)})
    with pytest.raises(PartialDownloadError):
        fetch(site.url + "big.zip", **spool)
    changed = BIG[::-1]
    site.routes["/big.zip"] = ranged(changed, len(BIG), '"2"', lambda *_: ignores_if_range)
    if ignores_if_range:
        with pytest.raises(NetworkError, match="cannot continue"):
            fetch(site.url + "big.zip", **spool)
    assert content_of(fetch(site.url + "big.zip", **spool).spooled) == changed


def test_a_compressed_download_that_breaks_is_requested_uncompressed(serve, spool):
    def reply(hit):
        if "gzip" in hit.headers["Accept-Encoding"]:
            return Reply(gzip.compress(BIG, 1), headers={"Content-Encoding": "gzip"}, cut=True)
        return ranged(BIG, 2 * MIB)(hit)

    site = serve({"/big.csv": reply})

    async def work(client):
        request = HttpRequest(site.url + "big.csv", **spool)
        for _ in range(2):
            with pytest.raises(NetworkError):
                await client.fetch(request)
        return await client.fetch(request)

    assert content_of(with_client(work).spooled) == BIG


def test_starting_again_is_no_progress(serve, spool):
    site = serve({"/big.zip": ranged(BIG, 1200_000, honours=lambda *_: False)})
    for expected in (PartialDownloadError, NetworkError, NetworkError):
        with pytest.raises(NetworkError) as raised:
            fetch(site.url + "big.zip", **spool)
        assert raised.type is expected
