"""Each way in which a document declares its encoding."""

from urllib.parse import quote

import pytest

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
