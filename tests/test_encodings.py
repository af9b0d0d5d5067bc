"""Each way in which a document declares its encoding."""

from urllib.parse import quote

import pytest

from crawlproject.parse.charsets import Charset
from crawlproject.parse.parser import Document, Parser, restore
from crawlproject.policy.config import Config
from crawlproject.policy.scope import Scope
from tests.looking import images_show
from tests.server import PNG, Reply

TEXT = "Привет"
ENCODINGS = {
    "header-charset": (
        f"<!doctype html><html lang=ru><head></head><h1>{TEXT}</h1>",
        "cp1251",
        "windows-1251",
    ),
    "header-beats-meta": (f"<meta charset=utf-8><h1>{TEXT}</h1>", "koi8-r", '"KOI8-R"'),
    "header-utf8": (
        f"<!--{'x' * 2000}--><!doctype html><meta charset=latin1><h1>{TEXT}</h1>",
        "utf-8",
        "utf-8",
    ),
    "bom-beats-header": (f"<h1>{TEXT}</h1>", "utf-8-sig", "latin1"),
    "utf16": (f"<h1>{TEXT}</h1>", "utf-16", None),
    "utf16-header": (f"<h1>{TEXT}</h1>", "utf-16-be", "utf-16be"),
    "http-equiv": (
        f'<meta http-equiv=content-type content="text/html;charset=sjis"><h1>{TEXT}</h1>',
        "sjis",
        None,
    ),
    "late-meta": (f"<head><!--{'x' * 2000}--><meta charset=gbk></head><h1>{TEXT}</h1>", "gbk", None),
    "xml-declaration": (f'<?xml version="1.0" encoding="koi8-r"?><h1>{TEXT}</h1>', "koi8-r", None),
    "iso-2022-jp": (f"<h1>{TEXT}</h1>", "iso2022_jp", "iso-2022-jp"),
    "unknown-label": (f"<meta charset=cp1251><h1>{TEXT}</h1>", "cp1251", "none"),
}


@pytest.mark.parametrize("case", ENCODINGS)
def test_encodings(copy_of, tab, case):
    markup, codec, label = ENCODINGS[case]
    body = f'{markup}<img src="/{TEXT}.png">'.encode(codec)
    copy_of(
        {"/": Reply(body, type=f"text/html; charset={label}" if label else None), f"/{quote(TEXT)}.png": PNG}
    )
    assert tab.inner_text("h1") == TEXT
    assert images_show(tab)


@pytest.mark.parametrize(
    ("page_label", "codec"), [("utf-8", "cp1251"), ("latin1", "utf-8"), ("utf-8", "utf-8")]
)
def test_encodings_of_styles_and_scripts(copy_of, tab, page_label, codec):
    page = "<link rel=stylesheet href=s.css><script src=s.js></script><p>x"
    copy_of(
        {
            "/": Reply(page, type=f"text/html; charset={page_label}"),
            "/s.css": Reply(
                f"p::after {{ content: '{TEXT}' }}".encode(codec), type=f"text/css; charset={codec}"
            ),
            "/s.js": Reply(f"var word = '{TEXT}'".encode(codec), type=f"text/javascript; charset={codec}"),
        }
    )
    assert tab.evaluate("getComputedStyle(document.querySelector('p'), '::after').content") == f'"{TEXT}"'
    assert tab.evaluate("word") == TEXT


# Characters that their encoding can spell in two ways, and bytes that are no character.
ODD_BYTES = {
    "shift_jis": b"\xfb\xfc\x87\x90 \x81",
    "euc-jp": b"\x8f\xa2\xb7 \xa1",
    "big5": b"\xa2\xcc\xf9\xfa \x81",
    "gbk": b"\x80\xa8\xbc \x81",
    "euc-kr": b"\xa4\xd4 \x81",
    "iso-2022-jp": b"\x1b$@0!\x1b(J~\x1b(B",
    "windows-1252": b"\x81\x8d",
    "utf-8": b"\xed\xa0\x80\xff",
    "utf-16le": b"\x00\xd8",
}


@pytest.mark.parametrize("label", ODD_BYTES)
def test_a_page_keeps_its_bytes(label):
    def encoded(markup):
        return ODD_BYTES[label].join(it.encode(Charset(label).codec) for it in markup.split("*"))

    first = "\ufeff" if label == "utf-16le" else f"<meta charset={label}>"
    body = encoded(first + '<p>*<a title="*" href="/a.html">*</a><base href="/?*"><img src="/b.png">*')
    home = "http://site.test/"
    document = Document(home, body, f"text/html; charset={label}", "text/html", "index.html")
    parsed = Parser(Config(Scope(home, home), mirror=True)).parse(document, {})
    assert parsed.copy == encoded(first + '<p>*<a title="*" href="a.html">*</a><base ><img src="b.png">*')
    assert restore(parsed.copy, parsed.encoding, parsed.undo) == body
