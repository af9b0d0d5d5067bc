"""Each mistake gets one clear line, a non-zero exit, and leaves nothing behind."""

import sqlite3
import ssl

import pytest
import trustme

from tests.server import Reply


def only_line(result):
    assert result.status != 0
    (line,) = result.err.splitlines()
    assert line.startswith("error: ")
    return line


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": "ftp://127.0.0.1/"}, "not an http or https URL"),
        ({"start": "file:///etc/hostname"}, "not an http or https URL"),
        ({"start": "http://"}, "not an http or https URL"),
        ({"start": "two words"}, "not an http or https URL"),
        ({"ouptut": "x"}, "did you mean 'output'?"),
        ({"depth": "2"}, "DEPTH_LIMIT"),
        ({"output": ""}, "has no value"),
        ({"scope": "site"}, "path, host, domain, any"),
        ({"urls": "none.txt"}, "cannot read the list of URLs none.txt"),
        ({"accept": r"\.pdf$"}, "no extension like pdf"),
        ({"max_bytes": "1,5GB"}, "not a number of bytes"),
        ({"scope": "any"}, "whole web"),
        ({"allow": "("}, "not a regular expression"),
        ({"max_pages": "many"}, "whole number"),
        ({"DEPTH_LIMIT": "-1"}, "whole number"),
        ({"DOWNLOAD_DELAY": "soon"}, "number of seconds"),
        ({"cookies": "none.txt"}, "none.txt"),
        ({"results": "."}, "not a regular file"),
        ({"PRIORITY_RULES": "[{"}, "not valid JSON"),
        ({"PRIORITY_RULES": '[{"priority": 1}, {"name": "jobs", "keyword": "x"}]'}, "rule 2 ('jobs')"),
    ],
)
def test_bad_options(user, serve, options, words):
    site = serve({"/": "home"})
    assert words in only_line(user.crawl("mirror", status=None, **{"start": site.url} | options))
    assert site.hits == []
    assert list(user.folder.iterdir()) == []


@pytest.mark.parametrize(
    ("routes", "words"),
    [
        ({}, "HTTP 404"),
        ({"/": "home", "/robots.txt": "User-agent: *\nDisallow: /"}, "robots.txt forbids it"),
        ({"/": "home", "/robots.txt": Reply("", 503)}, "robots.txt answers HTTP 503"),
        ({"/": Reply(status=302, headers={"Location": "file:///etc/hostname"})}, "no http or https URL"),
    ],
)
def test_a_start_that_fails(user, serve, routes, words):
    assert words in only_line(user.mirror(serve(routes).url, status=None, RETRY_TIMES=0))
    assert list(user.folder.iterdir()) == []


def test_an_unreachable_start(user, serve):
    site = serve({})
    site.stop()
    assert "connection refused" in only_line(user.mirror(site.url, status=None))


def test_an_unwritable_folder(user, serve):
    (user.folder / "copy").write_text("mine")
    assert "cannot make the folder copy" in only_line(user.mirror(serve({"/": "home"}).url, status=None))
    assert (user.folder / "copy").read_text() == "mine"


def test_a_file_that_is_no_crawl_database_is_left_alone(user, serve):
    site = serve({"/": "home"})
    (user.folder / "notes.txt").write_text("my notes" * 100)
    with sqlite3.connect(user.folder / "mine.db") as connection:
        connection.execute("CREATE TABLE mine (x)")
    for name in ("notes.txt", "mine.db"):
        before = (user.folder / name).read_bytes()
        assert "crawl database" in only_line(user.crawl("graph", site.url, db=name, status=None))
        assert (user.folder / name).read_bytes() == before


def test_certificates_are_verified(user, serve):
    authority = trustme.CA()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    site = serve({"/": "secret"}, tls=context)
    assert "certificate is not valid" in only_line(user.mirror(site.host, status=None))
    with authority.cert_pem.tempfile() as user.env["SSL_CERT_FILE"]:
        user.mirror(site.host)
    assert user.files() == {"index.html": b"secret"}
