"""`-a warc=` and `export site.wacz`, read back with warcio."""

import gzip
import hashlib
import json
import random
import resource
import shutil
import subprocess
import sys
import threading
import zipfile
from collections import Counter
from io import BytesIO
from typing import NamedTuple

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawlproject.errors import UserError
from crawlproject.fetch.exchange import Exchange, HttpRequest, Wire
from crawlproject.outputs.warc.archive import Archive
from crawlproject.store.database import Database
from tests.cluster import Dask
from tests.running import crawl_words, require, wait_for
from tests.server import PNG, Reply, links, redirect

WARC = "site.warc.gz"
PACKED = gzip.compress(b"<title>Packed</title>" + links("/deep").encode())
LARGE = random.Random(1).randbytes(5_000_000)


class Record(NamedTuple):
    type: str
    url: str
    fields: object
    http: object
    payload: bytes


def records(path):
    """All records, once `warcio check` has passed them."""
    check = subprocess.run(
        [sys.executable, "-m", "warcio.cli", "check", "-v", path], capture_output=True, text=True
    )
    assert (check.returncode, check.stderr) == (0, ""), check.stdout
    assert "digest pass" in check.stdout
    if path.suffix == ".gz":
        gzip.decompress(path.read_bytes())
    return read(path.read_bytes())


def read(content):
    return [
        Record(
            it.rec_type,
            it.rec_headers["WARC-Target-URI"],
            it.rec_headers,
            it.http_headers,
            it.raw_stream.read(),
        )
        for it in ArchiveIterator(BytesIO(content))
    ]


def replay(path, site):
    """What a replay shows for each path: the status and payload of its last record, through revisits."""
    found = records(path)
    by_id = {it.fields["WARC-Record-ID"]: it for it in found}
    shown = {}
    for record in found:
        if record.type == "revisit":
            original = by_id[record.fields["WARC-Refers-To"]]
            assert original.type == "response"
            assert original.fields["WARC-Payload-Digest"] == record.fields["WARC-Payload-Digest"]
            record = record._replace(http=record.http or original.http, payload=original.payload)
        if record.type in ("response", "revisit"):
            shown[record.url.removeprefix(site.origin)] = int(record.http.get_statuscode()), record.payload
    return shown


def varied_routes():
    return {
        "/": links("/packed", "/old", "/missing", "/broken", "/large.bin", "/chunked") + '<img src="/dot.png">',
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/packed": Reply(PACKED, headers={"Content-Encoding": "gzip", "X-Name": "caf\xe9"}),
        "/chunked": lambda _: Reply([b"3\r\n<p>\r\n2\r\nHi\r\n0\r\n\r\n"], headers={"Transfer-Encoding": "chunked"}),
        "/old": redirect("/deep", 301),
        "/deep": "<title>Deep</title>",
        "/broken": Reply("x" * 1000, cut=True),
        "/large.bin": LARGE,
        "/dot.png": PNG,
    }  # fmt: skip


def assert_varied(path, site):
    assert replay(path, site) == {
        "/robots.txt": (200, b"User-agent: *\nDisallow: /private"),
        "/": (200, site.routes["/"].encode()),
        "/packed": (200, PACKED),
        "/chunked": (200, b"<p>Hi"),
        "/old": (301, b""),
        "/deep": (200, b"<title>Deep</title>"),
        "/missing": (404, b"not found"),
        "/large.bin": (200, LARGE),
        "/dot.png": (200, PNG),
    }


def chapters(count):
    return {"/": links(*(f"/{n}" for n in range(count)))} | {
        f"/{n}": f"<h1>Chapter {n}</h1>{n * 'word '}" for n in range(count)
    }


def as_served(site):
    return {path: (200, body.encode()) for path, body in site.routes.items()} | {
        "/robots.txt": (404, b"not found")
    }


@pytest.mark.parametrize("name", [WARC, "site.warc"])
def test_every_exchange_is_recorded_as_it_was_sent(user, serve, name):
    site = serve(varied_routes())
    user.mirror(site.url, warc=name, RETRY_TIMES=0)
    assert_varied(user.folder / name, site)
    info, *others = records(user.folder / name)
    assert info.type == "warcinfo"
    assert {it.fields.protocol for it in others} == {"WARC/1.1"}
    assert Counter(it.url for it in others if it.type == "request") == Counter(
        site.origin + it.path for it in site.hits
    )
    for request, outcome in zip(others[::2], others[1::2], strict=True):
        assert outcome.fields["WARC-Concurrent-To"] == request.fields["WARC-Record-ID"]
    outcomes = {it.url.removeprefix(site.origin): it for it in others[1::2]}
    assert outcomes["/broken"].payload.startswith(b"fetch-error: the connection was cut off")
    assert outcomes["/packed"].http["Content-Encoding"] == "gzip"
    assert outcomes["/packed"].http["X-Name"] == "caf\xe9"
    assert outcomes["/chunked"].http["Transfer-Encoding"] is None
    assert (user.copy / "large.bin").read_bytes() == LARGE
    assert {it.name for it in user.folder.iterdir()} == {".crawl", "copy", name}


def test_secrets_are_left_out(user, serve):
    site = serve({"/": Reply(links("/a"), headers={"Set-Cookie": "sid=secret1"}), "/a": "A"})
    (user.folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\tsecret2\n")
    headers = json.dumps({"X-Api-Key": "secret3", "Accept-Language": "secret4"})
    user.mirror(
        f"http://me:secret5@{site.host}/", warc=WARC, cookies="cookies.txt", DEFAULT_REQUEST_HEADERS=headers
    )
    sent = next(it.headers for it in site.hits if it.path == "/a")
    assert all(f"secret{n}" in str(sent) for n in range(1, 5))
    content = gzip.decompress((user.folder / WARC).read_bytes()).decode()
    assert "GET /a HTTP/1.1" in content
    assert "secret" not in content
    assert sent["Authorization"].split()[1] not in content


@pytest.mark.parametrize(
    ("etags", "profile"), [(True, "server-not-modified"), (False, "identical-payload-digest")]
)
def test_an_update_appends_revisits_for_what_is_unchanged(user, serve, etags, profile):
    site = serve(chapters(3) | {"/empty.css": ""}, etags=etags)
    site.routes["/"] += '<link rel="stylesheet" href="/empty.css">'
    user.mirror(site.url, warc=WARC)
    first = (user.folder / WARC).read_bytes()
    site.routes["/1"] += "More"
    user.mirror(site.url, warc=WARC)
    both = (user.folder / WARC).read_bytes()
    assert both.startswith(first)
    added = read(both[len(first) :])
    revisits = {
        it.url.removeprefix(site.origin): it.fields["WARC-Profile"] for it in added if it.type == "revisit"
    }
    assert revisits == dict.fromkeys(["/", "/0", "/2"], f"http://netpreserve.org/warc/1.1/revisit/{profile}")
    assert replay(user.folder / WARC, site) == as_served(site)


def test_a_304_never_stands_for_a_payload_that_the_warc_lacks(user, serve):
    site, path = serve(chapters(3)), user.folder / WARC
    user.mirror(site.url)
    user.mirror(site.url, warc=WARC)
    assert replay(path, site) == as_served(site)

    site.routes["/1"] += "Changed while no WARC was written"
    user.mirror(site.url)
    site.hits.clear()
    user.mirror(site.url, warc=WARC)
    assert {it.path for it in site.hits if it.status == 200} == {"/1"}
    assert replay(path, site) == as_served(site)

    path.unlink()
    user.mirror(site.url, warc=WARC)
    assert replay(path, site) == as_served(site)


def test_a_spider_that_reads_only_pages_hides_no_earlier_payload(user, serve):
    site = serve({"/": links("/a.pdf"), "/a.pdf": b"%PDF" + bytes(100_000)}, etags=False)
    user.crawl("graph", site.url, warc="graph.warc.gz", scope="host")
    (unread,) = [
        it for it in records(user.folder / "graph.warc.gz") if it.type == "response" and "pdf" in it.url
    ]
    assert unread.fields["WARC-Truncated"] == "length"
    user.mirror(site.url, warc=WARC)
    user.crawl("graph", site.url, warc=WARC, scope="host")
    assert replay(user.folder / WARC, site)["/a.pdf"] == (200, site.routes["/a.pdf"])


@pytest.mark.parametrize("first_run", [{"warc": WARC}, {}], ids=["with a WARC", "without"])
def test_a_killed_crawl_resumes_to_a_whole_warc(user, serve, first_run):
    site, go_on = serve(chapters(60) | {"/moved": redirect("/0")}), threading.Event()
    site.routes["/"] = links("/moved", "/missing") + site.routes["/"]
    last = site.routes["/59"]
    site.routes["/59"] = lambda _: go_on.wait(120) and last
    crawl = user.launch(*crawl_words("mirror", site.url, output="copy", **first_run))
    wait_for(lambda: (user.copy / "50.html").exists())
    crawl.kill()
    crawl.wait()
    go_on.set()
    site.routes["/59"] = last
    user.mirror(site.url, warc=WARC)
    assert site.counts["/50"] == (1 if first_run else 2)
    shown = replay(user.folder / WARC, site)
    del site.routes["/moved"]
    assert shown == as_served(site) | {"/moved": (302, b""), "/missing": (404, b"not found")}


@pytest.mark.parametrize("name", [WARC, "site.warc"])
def test_a_record_cut_at_any_byte_is_dropped_with_its_request(tmp_path, name):
    path, db = tmp_path / name, Database(tmp_path / "crawl.sqlite", write=True)

    def append(*pages):
        archive = Archive(db, path, 1, (), {})
        for page in pages:
            archive.add(Exchange(HttpRequest(f"http://example.org/{page}"), 200, wire=Wire(page.encode())))
        archive.close()
        return path.read_bytes()

    first = append("a")
    both = append("b")
    for size in [*range(len(first), len(both), 13), *range(len(both) - 12, len(both))]:
        path.write_bytes(both[:size])
        found = read(append("c"))
        assert [(it.type, it.url[-1]) for it in found if it.url] == [
            (kind, page) for page in "ac" for kind in ("request", "response")
        ]
        if name == WARC:
            gzip.decompress(path.read_bytes())
    for damaged in (first + b"junk" + both, b"notes", gzip.compress(b"notes")):
        path.write_bytes(damaged)
        with pytest.raises(UserError, match=r"is damaged at byte|is not a WARC"):
            append("d")
        assert path.read_bytes() == damaged
    db.close()


def test_a_full_disk_stops_the_crawl_and_loses_nothing(user, serve):
    noise = random.Random(2)
    site = serve(chapters(8) | {f"/{n}": noise.randbytes(400_000).hex() for n in range(8)})
    words = crawl_words("graph", site.url, warc=WARC, scope="host")
    full = user.launch(
        *words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 21, 1 << 21))
    )
    assert f"cannot write to {WARC}" in user.finish(full, status=1).err
    user.run(*words)
    assert replay(user.folder / WARC, site) == as_served(site)


def test_workers_bring_back_the_bodies(user, serve, tmp_path):
    site = serve(varied_routes())
    with Dask(tmp_path / "dask") as dask:
        user.mirror(site.url, warc=WARC, DASK_SCHEDULER=dask.add_workers("one").address, RETRY_TIMES=0)
    assert_varied(user.folder / WARC, site)


def test_the_browsers_requests_are_recorded(user, serve):
    require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    app = "fetch(['', 'api', 6 * 7].join('/')).then((it) => it.text()).then((text) => document.body.append(text))"
    site = serve(
        {
            "/": "<body><script src=/app.js></script>",
            "/app.js": app,
            "/api/42": Reply("Built", type="text/plain"),
        }
    )
    user.mirror(site.url, warc=WARC)
    assert replay(user.folder / WARC, site)["/api/42"] == (200, b"Built")


def test_both_spellings_of_a_linked_index_page_replay(user, serve):
    guide = links("/index.html", "/plain/")
    routes = {
        "/": links("/guide/", "/guide/index.html"),
        "/guide/": guide,
        "/guide/index.html": guide,
        "/plain/": "P",
    }
    site = serve(routes | {"/index.html": routes["/"]})
    user.mirror(site.url, warc=WARC)
    assert replay(user.folder / WARC, site).items() >= as_served(site).items()
    assert not [it for it in site.hits if it.path == "/plain/index.html"]


def test_a_bad_name_is_refused_before_the_first_request(user, serve):
    site = serve(chapters(1))
    (user.folder / "notes.warc").write_text("my notes")
    (user.folder / "folder.warc").mkdir()
    for name, cause in {
        "site.wacz": "must end in .warc.gz",
        "notes.warc": "is not a WARC",
        "folder.warc": "folder.warc",
    }.items():
        assert cause in user.mirror(site.url, warc=name, status=2 if "wacz" in name else 1).err
    assert not site.hits
    assert (user.folder / "notes.warc").read_text() == "my notes"


def test_a_wacz_holds_the_warc_its_index_and_the_pages(user, serve):
    site = serve(varied_routes())
    user.mirror(site.url, RETRY_TIMES=0)
    assert "crawl again with -a warc=" in user.run("export", "site.wacz", status=2).err
    for _ in range(2):
        user.mirror(site.url, warc=WARC, RETRY_TIMES=0)
    assert "Wrote 4 pages" in user.run("export", "site.wacz").out
    with zipfile.ZipFile(user.folder / "site.wacz") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
        assert archive.getinfo("archive/data.warc.gz").compress_type == zipfile.ZIP_STORED
    warc = files["archive/data.warc.gz"]
    assert warc == (user.folder / WARC).read_bytes()
    for entry in [
        *json.loads(files["datapackage.json"])["resources"],
        json.loads(files["datapackage-digest.json"]),
    ]:
        assert entry["hash"] == "sha256:" + hashlib.sha256(files[entry["path"]]).hexdigest()
    lines = gzip.decompress(files["indexes/index.cdx.gz"]).splitlines()
    assert lines == sorted(lines)
    assert len(lines) == sum(it.type in ("response", "revisit") for it in read(warc))
    for entry in (json.loads(line.split(b" ", 2)[2]) for line in lines):
        (record,) = read(warc[int(entry["offset"]) :][: int(entry["length"])])
        assert (record.url, record.fields["WARC-Payload-Digest"]) == (entry["url"], entry["digest"])
    pages = [json.loads(line) for line in files["pages/pages.jsonl"].splitlines()[1:]]
    assert pages[0]["url"] == site.url
    assert {it["title"] for it in pages} >= {"Packed", "Deep"}

    (user.folder / WARC).write_bytes(warc[:-1])
    assert "is not the WARC that this crawl wrote" in user.run("export", "site.wacz", status=2).err
