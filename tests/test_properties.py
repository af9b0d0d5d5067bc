"""Properties of the URL, name and rewriting logic."""

import html
import posixpath
import re
from urllib.parse import unquote

import lxml.html
from hypothesis import given
from hypothesis import strategies as st
from pathvalidate import validate_filename

from crawlproject.parse import css, edits
from crawlproject.parse.linker import LinkCache
from crawlproject.parse.parser import Document, Parser, restore
from crawlproject.policy import media, names, urls
from crawlproject.policy.config import Config
from crawlproject.policy.kinds import Kind
from crawlproject.policy.scope import Scope

ROOT = "https://example.org/"
PIECES = "/ / / . .. % %2f %2e %41 %00 %ff ? & = # : \\ * é 한 ß index.html .crawl aux a A .png ~ ; ' \" < (".split()
references = st.lists(st.sampled_from([*PIECES, " ", "x" * 150]) | st.text(max_size=2), max_size=12).map(
    "".join
)
addresses = references.map(lambda it: urls.QueryPolicy().clean(urls.resolve(ROOT + it, ROOT)))
types = st.sampled_from([*media.EXTENSIONS, media.UNKNOWN])


@given(addresses)
def test_identity_is_stable_and_shared_by_both_spellings(url):
    key = urls.identity(url)
    assert urls.identity(key) == key
    assert urls.identity(urls.other_spelling(url) or url) == key


@given(addresses)
def test_cleaning_twice_changes_nothing(url):
    policy = urls.QueryPolicy(ignored=("a", "x*"))
    assert policy.clean(policy.clean(url)) == policy.clean(url)


@given(addresses, types)
def test_names_are_valid_everywhere_and_stay_inside(url, media_type):
    path = names.file_name(url, media_type, "example.org")
    assert posixpath.normpath("/root/" + path) == "/root/" + path
    assert not path.lower().startswith(".crawl/")
    assert len(path.encode()) < 800
    for part in path.split("/"):
        validate_filename(part, platform="universal", max_len=240)
    if media_type == media.HTML:
        assert path.lower().endswith((".html", ".htm"))


@given(addresses, addresses)
def test_a_relative_reference_leads_to_its_file(one, other):
    source, target = (names.file_name(it, media.HTML, "example.org") for it in (one, other))
    base = ROOT + "copy/" + names.relative_reference("x", source)
    assert unquote(urls.resolve(names.relative_reference(source, target), base)) == ROOT + "copy/" + target


@given(addresses, st.lists(references, max_size=5))
def test_rewritten_links_lead_to_their_targets_and_can_be_taken_back(url, hrefs):
    hrefs = [re.sub(r"[\x00-\x1f\x7f-\x9f]", "", it) for it in hrefs]
    plan = Config(Scope(ROOT, ROOT), mirror=True)
    body = (
        "<meta charset=utf-8>\r\n" + "".join(f'<a href="{html.escape(it)}">x</a>' for it in hrefs)
    ).encode()
    file = names.file_name(urls.identity(url), media.HTML, "example.org")
    reading = Parser(plan).parse(Document(url, body, "", media.HTML, file), {})
    copy = reading.copy or body
    assert restore(copy, reading.encoding, reading.undo) == body
    on_disk = "https://disk.example/copy/" + names.relative_reference("x", file)
    for old, new in zip(hrefs, lxml.html.fromstring(copy).xpath("//a/@href"), strict=True):
        target = urls.resolve(old, url)
        if target and urls.origin_of(urls.bare(target)) + "/" == ROOT:
            key = urls.identity(plan.query.clean(target))
            expected = file if key == urls.identity(url) else plan.predicted_file(key, 0)
            assert unquote(urls.bare(urls.resolve(new, on_disk))) == "https://disk.example/copy/" + expected


@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1),
    st.sampled_from(["", '"', "'"]),
)
def test_any_url_survives_being_written_into_css(url, quote):
    sheet = f"a {{ background: url({quote}old{quote}) }}"
    rewritten, _ = edits.apply(sheet, css.scan(sheet, lambda *_: "/" + url))
    seen = []
    css.scan(rewritten, lambda found, *_: seen.append(found))
    assert seen == ["/" + url]


@given(
    st.binary(max_size=300) | references.map(lambda it: f"<a href={it}><style>{it}".encode()),
    st.sampled_from(sorted(media.PARSED)),
    st.sampled_from(["", "utf-16", "sjis", "iso-2022-jp", "utf-8"]),
)
def test_any_bytes_can_be_read(body, media_type, label):
    document = Document(ROOT, body, f"{media_type}; charset={label}", media_type, "index.html")
    reading = Parser(Config(Scope(ROOT, ROOT), mirror=True)).parse(document, {})
    assert all(link.startswith("http") for link in reading.links)


@given(addresses, st.integers(0, 4), references)
def test_the_link_cache_climbs_folders_as_a_browser_does(base, steps, rest):
    path, config = "../" * steps + rest.partition("#")[0], Config(Scope(ROOT, ROOT))
    target, expected = LinkCache(config).target(path, base, "utf-8", Kind.LINK), urls.resolve(path, base)
    assert (target and target.url) == (expected and config.query.clean(expected))


def test_scope_widths():
    def covered(width, url):
        return Scope("https://www.a.co.uk/docs/x.html", "https://www.a.co.uk/docs/x.html", width).covers_page(
            url
        )

    samples = ["http://a.co.uk/docs/y", "https://a.co.uk/docs2", "https://cdn.a.co.uk/", "https://b.co.uk/"]
    for count, width in enumerate(["path", "host", "domain", "any"], 1):
        assert [url for url in samples if covered(width, url)] == samples[:count]
