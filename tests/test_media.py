"""Responses whose headers do not say what they are."""

import gzip

import pytest

from crawlproject.policy.media import media_type
from crawlproject.policy.names import file_name
from tests.looking import images_show
from tests.server import PNG, Reply

ZIP = b"PK\x03\x04" + bytes(range(256))


@pytest.mark.parametrize(
    ("path", "label", "head", "disposition", "file"),
    [
        ("chart.php", "text/html", PNG, "", "chart.php.png"),
        ("get", "text/html; charset=utf-8", ZIP, "attachment", "get.zip"),
        ("get", "text/html", ZIP, 'attachment; filename="a.docx"', "get.docx"),
        ("a.odt", "text/html", ZIP, "", "a.odt"),
        ("get", "text/html", b"a,b\n1,2", "attachment; filename=t.csv", "get.csv"),
        ("get", "text/html", b"\x7fELF\x02\0\0\0\0", "", "get"),
        ("get", "application/octet-stream", b"%PDF-1.7", "", "get.pdf"),
        (
            "i.php?a=dl;id=12",
            "application/octet-stream",
            ZIP,
            "attachment; filename=plan.zip",
            "i.php@a=dl;id=12.zip",
        ),
        (
            "get",
            "application/x-download",
            b"",
            "attachment; filename=x; filename*=UTF-8''%C3%A9.tar.gz",
            "get.tar.gz",
        ),
        ("get", "application/octet-stream", b"", 'attachment; filename="../../.ssh/a.b/c"', "get"),
        ("get", "application/octet-stream", b"<script>", "attachment; filename=a.svg", "get"),
        ("get", "application/pdf", b"%PDF-", "attachment; filename=a.exe", "get.pdf"),
        ("page", "text/html", b"<!doctype html>", "attachment; filename=a.xls", "page.html"),
        ("page", "text/html", b"PKI, ID3 and GIF are <b>words</b>", "", "page.html"),
        ("page", "text/html", b"https://example.org/ is <a href=/>here</a>", "", "page.html"),
        ("page", "text/html", "<p>一".encode("utf-16-be"), "", "page.html"),
        ("page", "text/html", b"\0\0\0<html>", "", "page.html"),
    ],
)
def test_the_name_says_what_the_file_holds(path, label, head, disposition, file):
    url = "http://site.test/" + path
    assert file_name(url, media_type(label, url, head, disposition), "site.test", disposition) == file


def test_files_labelled_as_pages_keep_their_bytes(user, copy_of, tab):
    label = "text/html; charset=utf-8"
    copy_of(
        {
            "/": "<img src=/chart><a href=/get>x</a>",
            "/chart": Reply(PNG, type=label),
            "/get": Reply(ZIP, type=label),
        }
    )
    assert images_show(tab)
    assert (user.files()["chart.png"], user.files()["get.zip"]) == (PNG, ZIP)


SITEMAPS = {
    "rss": "<rss><channel><link>{0}no</link><item><link>{0}a</link><atom:link href='{0}no'/></item></channel></rss>",
    "rdf": "<rdf:RDF><item><link>{0}a</link></item></rdf:RDF>",
    "atom": "<feed><link href='{0}no'/><entry><link href='{0}a'/><link rel='edit' href='{0}no'/></entry></feed>",
    "xml": "\n<?xml version='1.0'?><!-- made by <us> --><urlset><url><loc>{0}a</loc></url></urlset>",
    "text": "{0}a\r\n",
}


@pytest.mark.parametrize("case", SITEMAPS)
def test_sitemaps_of_every_form_labelled_as_pages(user, serve, case):
    site = serve({"/": "home", "/a": "a"})
    body = SITEMAPS[case].format(site.url).encode()
    site.routes["/sitemap.xml"] = Reply(gzip.compress(body) if case == "rdf" else body, type="text/html")
    user.mirror(site.url, sitemap="on")
    assert site.paths == ["/", "/sitemap.xml", "/a"]


def test_assets_are_asked_for_as_a_browser_asks(user, serve):
    def photo(hit):
        return Reply(PNG, type="image/png") if hit.headers["Accept"].startswith("image/") else "a viewer"

    page = (
        "<img src=/photo/1><link rel=stylesheet href=s.css><script src=s.js></script><a href=/photo/2>x</a>"
    )
    site = serve({"/": page, "/s.css": "", "/s.js": "", "*": photo})
    user.mirror(site.url)
    assert {"photo/1.png", "photo/2.html"} <= set(user.files())
    accepted = {hit.path: hit.headers["Accept"] for hit in site.hits}
    assert (accepted["/s.css"], accepted["/s.js"]) == ("text/css,*/*;q=0.1", "*/*")
