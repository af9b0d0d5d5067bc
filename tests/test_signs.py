"""What makes a page worth a browser, and what must not."""

from pathlib import Path

import pytest

from crawlproject.parse.markup import Markup
from crawlproject.parse.signs import Sign, scripting_of, signs_in
from crawlproject.policy.sampling import Sampler
from tests.running import require

ACTS = Sign.LOADS | Sign.LINKS


@pytest.mark.parametrize(
    ("script", "sign"),
    [
        ("fetch('/api/' + id + '.json')", Sign.LOADS),
        ("fetch('/api/items')", Sign.LOADS),
        ("fetch('menu.html')", Sign.LOADS),
        ("window.fetch(url)", Sign.LOADS),
        ("import(`./pages/${name}.js`)", Sign.LOADS),
        ("/* MIT License */ load(path + 'all_' + code + '.js')", Sign.LOADS),
        ("new Worker('search.js')", Sign.LOADS),
        ('request.open("GET", url)', Sign.LOADS),
        ("$.getJSON(base + 'a.json')", Sign.LOADS),
        ("image.src = '/img/' + n + '.png'", Sign.LOADS),
        ("html += '<img src=\"' + file + '\">'", Sign.LOADS),
        ("/*! For license information see a.txt */ fetch(e)", Sign.LOADS),
        ("document.write('<a href=\"/about\">About</a>')", Sign.LINKS),
        ("link = document.createElement('a')", Sign.LINKS),
        ("window.location.href = '/new'", Sign.LINKS),
        ("location.replace(next)", Sign.LINKS),
        ("fetch('data.json').then(show)", Sign.NONE),
        ("import('./part.js')", Sign.NONE),
        ("prefetch(url); this.import(x)", Sign.NONE),
        ("image.src = 'open.png'", Sign.NONE),
        ("image.src = image.dataset.src", Sign.NONE),
        ("if (location.href == home || image.src == old) go()", Sign.NONE),
        ("html = '<a href=\"#top\">up</a>'", Sign.NONE),
        ("/*! Widgets v1 */ script.src = url; location.href = next", Sign.NONE),
    ],
)
def test_signs(script, sign):
    assert signs_in(script) & ACTS == sign


def test_the_scripts_of_the_jdk_docs_show_no_sign():
    docs = Path("/usr/share/doc/openjdk-17-doc/api")
    require(docs.exists(), "openjdk-17-doc")
    url, page = "http://example.org/index.html", Markup((docs / "index.html").read_text())
    scripting = scripting_of(url, page, 100)
    assert len(scripting.sources) == 3
    assert not scripting.inline
    for source in scripting.sources:
        assert not signs_in((docs / source.removeprefix("http://example.org/")).read_text()) & ACTS


@pytest.mark.parametrize(
    ("body", "is_empty"),
    [
        ("<div id=root></div>", True),
        (
            "<noscript><a href=/help>You need to enable JavaScript to run this app.</a></noscript><p>Loading",
            True,
        ),
        ("<style>body { margin: 0; font-family: system-ui, sans-serif; color: black }</style>", True),
        ("<h1>Hello</h1>", False),
        ("<img src=scan.png>", False),
        ("<p>A short note, which says all that its author had to say about the matter.", False),
    ],
)
def test_empty_pages(body, is_empty):
    page = Markup(f"<title>App</title><body>{body}<script src=app.js></script>")
    assert scripting_of("http://example.org/", page, 0).is_empty == is_empty


@pytest.mark.parametrize(
    "page",
    [
        "<p>No script",
        "<script type=application/ld+json>{}</script>",
        "<meta http-equiv=Refresh content='0;URL=new.html'><script>location.replace('new.html')</script>",
    ],
)
def test_pages_whose_scripts_do_not_matter(page):
    assert scripting_of("http://example.org/", Markup(page), 0) is None


def rendered_of(pages, finds=lambda number: False):
    sampler, rendered = Sampler(), []
    for number, (scripts, slots) in enumerate(pages):
        sampler.count([*scripts, *slots])
        if features := sampler.open_among(scripts, slots):
            rendered.append(number)
            sampler.record(features, scripts, found=finds(number))
    return rendered


def test_sampling_goes_on_while_it_pays():
    assert len(rendered_of([(["app"], [])] * 500, finds=lambda number: number % 3 == 0)) == 500


def test_a_new_slot_gets_one_look():
    pages = [(["app"], ["chart"] if number in (50, 60) else []) for number in range(100)]
    assert rendered_of(pages) == [0, 1, 2, 50]


def test_a_template_s_slot_earns_nothing_by_the_finds_of_its_scripts():
    books = [([f"book{number}"], ["sidebar"]) for number in range(8)]
    assert rendered_of(books + [([], ["sidebar"])] * 50, finds=lambda number: number < 8) == [*range(9)]


def test_a_slot_that_pays_by_itself_outlasts_a_miss():
    pages = [([], ["chart"])] * 30
    assert len(rendered_of(pages, finds=lambda number: number < 3 or number % 2 == 0)) == 30


def test_a_script_for_each_page_does_not_render_each_page():
    pages = [([number], []) for number in range(1000)] + [(["forum"], [])] * 10
    assert rendered_of(pages) == [*range(10), 1001, 1003, 1007]
