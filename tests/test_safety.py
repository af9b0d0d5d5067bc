"""Sites that we do not trust: the address guard, the limits and the terminal."""

import asyncio
import gzip
import hashlib
import itertools
import resource
import time
import zlib

import brotli
import psutil
import pytest

from crawlproject.fetch.client import Client
from crawlproject.fetch.decompress import zstd
from crawlproject.fetch.errors import FetchError, PrivateAddressError
from crawlproject.fetch.exchange import HttpRequest
from crawlproject.fetch.options import ClientOptions
from crawlproject.policy import limits
from crawlproject.policy.addresses import is_public
from crawlproject.policy.limits import MIB
from tests.running import crawl_words
from tests.server import Reply, links, redirect

PRIVATE = (
    "127.0.0.1 127.9.9.9 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255"
    " :: ::1 fe80::1 fc00::1 fec0::1 ff02::1 ::ffff:127.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
)


def test_which_addresses_are_public():
    assert [address for address in PRIVATE.split() if is_public(address)] == []
    assert all(
        map(is_public, ["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"])
    )


def fetch(url, allow_private=True, **ask):
    async def once():
        client = Client(ClientOptions(allow_private))
        try:
            return await client.fetch(HttpRequest(url, **ask))
        finally:
            await client.close()

    return asyncio.run(once())


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:7f00:1]"])
@pytest.mark.parametrize("proxied", [False, True])
def test_the_client_refuses_private_addresses(serve, host, proxied):
    site = serve({"*": "inside"})
    with pytest.raises(PrivateAddressError):
        fetch(site.url.replace("127.0.0.1", host), allow_private=False, proxy=site.url if proxied else None)
    assert site.hits == []


LURED = """
from scrapy import Request
from scrapy.link import Link
from scrapy.spiders import Rule
from crawlproject.extractor import PageLinks
from crawlproject.spiders.presets import GraphSpider

class Lured(GraphSpider):
    name = "lured"
    rules = [Rule(PageLinks(), process_links=lambda _: [Link(url) for url in {urls!r}])]
"""


@pytest.mark.parametrize("options", [{}, {"ROBOTSTXT_OBEY": False}, {"ALLOW_PRIVATE_ADDRESSES": True}])
def test_a_public_start_never_reaches_a_private_address(user, serve, options):
    site = serve({"*": "inside"})
    urls = [site.url.replace("127.0.0.1", host) + host for host in ("127.0.0.1", "localhost", "0x7f.1")]
    (user.folder / "lured.py").write_text(LURED.format(urls=urls))
    result = user.crawl("lured", "https://sample.example/", SPIDER_MODULES="lured", **options)
    if "ALLOW_PRIVATE_ADDRESSES" in options:
        assert len(site.paths) == 3
    else:
        assert site.hits == []
        assert "Skipped 3 URLs (private address); -s ALLOW_PRIVATE_ADDRESSES=True" in result.out


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


@pytest.mark.parametrize(
    ("encoding", "pack"),
    [
        ("gzip", gzip.compress),
        ("x-gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
        ("deflate", zlib.compress),
        ("deflate", raw_deflate),
        ("br", lambda data: brotli.compress(data, quality=1)),
        ("zstd", zstd.compress),
    ],
)
def test_content_encodings_whole_and_cut_off(serve, encoding, pack):
    text = b"".join(b"%d " % number for number in range(500_000)) + bytes(3 * MIB)
    packed, headers = pack(text), {"Content-Encoding": encoding}
    site = serve({"/": Reply(packed, headers=headers), "/cut": Reply(packed[:-12], headers=headers)})
    assert fetch(site.url).body == text
    with pytest.raises(FetchError, match="cut off"):
        fetch(site.url + "cut")


def bomb(media_type):
    body = gzip.compress(b"a" * 16 * MIB) * 256
    return Reply(body, type=media_type, headers={"Content-Encoding": "gzip"})


def nested_frames(depth):
    return (
        f'<iframe srcdoc="{nested_frames(depth - 1).replace("&", "&amp;").replace(chr(34), "&quot;")}">'
        if depth
        else "x"
    )


PAST_A_LIMIT = {
    "parsed size": (lambda: Reply(itertools.repeat(b"<p>" * 100_000)), "larger than 64 MiB"),
    "packed page": (lambda: bomb("text/html"), "larger than 64 MiB"),
    "packed file": (lambda: bomb("application/zip"), "unpacks to more than 100 times"),
    "tags": (lambda: "<div>" * (limits.TAGS + 1), "more than 2,000,000 tags"),
    "nesting": (lambda: nested_frames(12), "nested more than 8 deep"),
    "links": (
        lambda: "".join(f"<a href=/{n}>x</a>" for n in range(limits.REFERENCES + 9)),
        "more than 250,000 links",
    ),
    "URL length": (lambda: redirect("/" + "x" * 9000), "longer than 8,000 characters"),
    "redirects": (lambda: lambda hit: redirect(hit.path + "x"), "more than 20 redirects"),
    "camera": (lambda: Reply(itertools.repeat(b"frame"), type="multipart/x-mixed-replace"), "a live stream"),
    "endless image": (lambda: Reply(itertools.repeat(bytes(MIB)), type="image/jpeg"), "a live stream"),
}


def cap_resources():
    resource.setrlimit(resource.RLIMIT_DATA, (1200 * MIB, 1200 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_past_a_limit_one_url_fails_and_the_crawl_goes_on(user, serve, case):
    make, words = PAST_A_LIMIT[case]
    site = serve({"/": links("/bad", "/good"), "/good": "good", "*": make()})
    process = user.launch(*crawl_words("mirror", site.url, output="copy"), preexec_fn=cap_resources)
    (failure,) = user.finish(process).failures
    assert words in failure
    assert set(user.files()) == {"index.html", "good.html"}


def test_deep_nesting_is_read_as_a_browser_reads_it(user, serve):
    site = serve({"/": "<div>" * 100_000 + links("/a"), "/a": "a"})
    user.finish(user.launch(*crawl_words("mirror", site.url, output="copy"), preexec_fn=cap_resources))
    assert user.files()["a.html"] == b"a"


def trickle(pieces, pause):
    for piece in pieces:
        yield piece
        time.sleep(pause)


def test_a_trickle_without_end_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(limits, "TRICKLE_SECONDS", 0.2)
    site = serve({"/": Reply(trickle(itertools.repeat(b"sound"), 0.02), type="audio/mpeg")})
    with pytest.raises(FetchError, match="a live stream"):
        fetch(site.url)


def test_a_big_slow_file_is_saved_whole_without_being_held_in_memory(user, serve):
    pieces = [bytes([number]) * 10 * MIB for number in range(4)] * 10
    headers = {"Content-Length": sum(map(len, pieces))}
    site = serve({"/": links("/big.iso"), "/big.iso": Reply(trickle(pieces, 0.1), headers=headers)})
    process = user.launch(*crawl_words("mirror", site.url, output="copy", DOWNLOAD_TIMEOUT=2))
    peak = 0
    while process.poll() is None:
        peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.05)
    assert user.finish(process).failures == []
    assert peak < headers["Content-Length"] / 2
    expected = hashlib.sha256()
    for piece in pieces:
        expected.update(piece)
    with (user.copy / "big.iso").open("rb") as file:
        assert hashlib.file_digest(file, "sha256").digest() == expected.digest()
    (user.copy / "big.iso").unlink()


def test_control_characters_never_reach_the_terminal(user, serve):
    noise = "\x1b]0;x\x07\u009b2J\u202e"
    site = serve({"/": f"<meta charset=utf-8><title>{noise}</title>" + links(f"/gone{noise}", f"/?{noise}")})
    result = user.crawl("graph", site.url, output="copy")
    assert len(result.failures) == 2
    assert (result.out + result.err).replace("\n", "").isprintable()


def test_only_http_and_https_are_fetched(user, serve):
    page = '<img src="file:///etc/hostname"><img src="data:,x">' + links(
        "ftp://127.0.0.1/", "javascript:go()", "s3://b/k"
    )
    result = user.mirror(serve({"/": page}).url, assets="any")
    files = user.files()
    # The `javascript:` link makes it a page with scripts, which loads the runtime first.
    assert {name for name in files if not name.startswith("_crawlproject/")} == {"index.html"}
    assert files["index.html"].endswith(page.encode())
    assert result.err == ""
