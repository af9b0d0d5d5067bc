"""Which words of a script are edited, and that every edit can be taken back."""

import pytest

from crawlproject.parse import edits, script_edits, syntax
from crawlproject.parse.parser import Document, Parser, restore
from crawlproject.policy import media
from crawlproject.policy.config import Config
from crawlproject.policy.scope import Scope

URL = "https://example.org/a.js"
EDITED = {
    "a.location = b": "__copy(a).location = b",
    "function f(){return(a).location}": "function f(){return __copy((a)).location}",
    "a?.b.location.href": "__copy(a?.b)?.location.href",
    "new a.location.B": "new (__copy(a)).location.B",
    "'é😀'; f(location, {location})": "'é😀'; f(__copy(location), {location:__copy(location)})",
    "let {location: a = 1} = b": "let {location: a = 1} = __copy(b)",
    "`${location.host}`": "`${__copy(location).host}`",
    "location += a": "__copy(location,function(it){location=it}).href += a",
    'f({"a": "import b"}, location.href)': 'f({"a": "import b"}, __copy(location).href)',
    'window["location"]': '__copy(window)["location"]',
    "a.location = [1]": "__copy(a).location = [1]",
    "import(a); import.meta.url": "__copy.module().import(a); __copy.module().url",
}
LEFT_ALONE = [
    "'location.href'; /location.href/; `location.href` // location.href",
    "var location; function f(location, ...[{a: location}]) {} location => 1; try {} catch (location) {}",
    "a = {location: 1, location() {}}; class A { location = 1; b() { super.location } }",
    "a.location(); a.geolocation.b; location$.next(); a.import(b); exports.a = 1; 'import(a)'",
    "for (const location of a); location: for (;;) break location",
]


@pytest.mark.parametrize("code", [*EDITED, *LEFT_ALONE])
def test_only_code_that_may_touch_the_real_location_is_edited(code):
    assert edits.apply(code, script_edits.for_inline(code))[0] == EDITED.get(code, code)


def test_a_search_index_is_not_parsed(monkeypatch):
    monkeypatch.setattr(syntax, "_parser", None)
    index = '{"docs": ["c-api/import.rst", "the import system", "a \\" location.b"], "n": [-1.5, null]}'
    for code in (f"Search.setIndex({index})", f"var INDEX = {index};\n"):
        assert script_edits.for_file(code, URL) == []


def test_a_file_stays_strict_and_runs_without_the_runtime(tab):
    code = "/* a */ 'use strict'\n;[location.protocol, (function () { return this === undefined })()]"
    edited = edits.apply(code, script_edits.for_file(code, URL))[0]
    assert "__copy(location)" in edited
    assert tab.evaluate("code => (0, eval)(code)", edited) == ["about:", True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "shift_jis", "utf-16", "utf-16-le", "latin-1"])
@pytest.mark.parametrize("is_declared", [True, False])
@pytest.mark.parametrize("media_type", [media.SCRIPT, media.HTML])
def test_the_server_s_bytes_can_be_restored(encoding, is_declared, media_type):
    code = "import a from './b.js'\r\nexport default ['§', location.href, import('./c.js')]"
    text = (
        code
        if media_type == media.SCRIPT
        else f"<p onclick='location = 1'>§<script type=module>{code}</script>"
    )
    body, label = (
        text.encode(encoding),
        encoding.removesuffix("-sig").replace("16-le", "16le").replace("n-1", "n1"),
    )
    parser = Parser(Config(Scope(URL, URL), mirror=True, runs_scripts=True))
    content_type = f"{media_type}; charset={label}" if is_declared else media_type
    parsed = parser.parse(Document(URL, body, content_type, media_type, "a"), {})
    assert parsed.copy or (encoding, is_declared) == ("utf-16-le", False)
    assert restore(parsed.copy or body, parsed.encoding, parsed.undo) == body
