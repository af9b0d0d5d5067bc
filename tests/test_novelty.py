"""What makes a page new, and what only seems to."""

import calendar
import random
from base64 import b64encode

import pytest

from crawlproject.parse.parser import Document, Parser
from crawlproject.policy.config import Config
from crawlproject.policy.novelty import REMEMBERED, Seen, Summary
from crawlproject.policy.scope import Scope
from crawlproject.policy.urls import QueryPolicy
from tests.sections import prose

ROOT = "https://example.org/"
rng = random.Random(0)


def new_among_last_fifty(page, url="item?id={}"):
    parser, seen, verdicts = Parser(Config(Scope(ROOT, ROOT, "host", "host", "", ""))), Seen(), []
    for number in range(100, 300):
        document = Document(
            ROOT + url.format(number), page(number).encode(), "text/html; charset=utf-8", "text/html"
        )
        verdicts.append(seen.add(parser.parse(document, {}).page.evidence.summary))
    return sum(verdicts[-50:])


NEW = {
    "words": prose,
    "one word in a long page": lambda it: "".join(map(prose, range(200))) + prose(it).split()[1],
    "Chinese": lambda it: f"<p>第{it}章{chr(0x4E00 + it)}{chr(0x5E00 + it)}",
    "words in a script": lambda it: f'<script>item = {{"name": "{prose(it)[3:16]}"}}</script>',
    "numbers in a script": lambda _: f"<script>plot({[rng.randrange(900) for _ in range(12)]})</script>",
    "a small table": lambda _: "<table><tr>" + "".join(f"<td>{rng.random():.3f} mm" for _ in range(3)),
    "numbers in a pre": lambda _: "<pre>" + " ".join(f"{rng.uniform(-9, 9):.2f}" for _ in range(12)),
    "an image": lambda it: f'<img src="/scans/{it}.png">',
}
STALE = {
    "its own number": lambda it: f"<h1>Page {it}</h1>",
    "link texts": lambda it: f'<a href="/x">{prose(it)}</a>',
    "a request id": lambda _: f"Request {rng.randbytes(32).hex()} took {rng.random():.3f} s",
    "a clock": lambda it: (
        f"2026-01-04 16:{it // 60:02}:{it % 60:02}, {rng.random():.4f} s, {it * 7} visitors"
    ),
    "a nonce": lambda _: (
        f'<script>nonce = "{b64encode(rng.randbytes(24)).decode()}"; t = {rng.getrandbits(40)}</script>'
    ),
    "a month": lambda it: calendar.HTMLCalendar().formatmonth(2000 + it // 12, it % 12 + 1),
    "a tracking pixel": lambda it: f'<img src="/pixel.gif?r={it}">',
    "another order": lambda _: "".join(map(prose, rng.sample(range(20), 8))),
}


@pytest.mark.parametrize("name", NEW)
def test_new(name):
    assert new_among_last_fifty(NEW[name]) >= 49


@pytest.mark.parametrize("name", STALE)
def test_stale(name):
    assert new_among_last_fifty(STALE[name]) == 0


def test_memory_is_bounded():
    seen = Seen()
    assert all(seen.add(Summary(frozenset(range(at, at + 1000)))) for at in range(0, 3 * REMEMBERED, 1000))
    assert seen.add(Summary(frozenset([0])))


@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ("7", True),
        ("20260105", True),
        ("opening-keynote", True),
        ("keynote2026", True),
        ("5f3a9c01", False),
        ("kqzjwhxbvnrtplmdsa", False),
        ("12345678-1234-4234-8234-123456789012", False),
    ],
)
def test_session_id_is_dropped_only_as_a_token(value, kept):
    policy = QueryPolicy(ignored=("session_id", "phpsessid"))
    url = f"{ROOT}talk?session_id={value}"
    assert policy.clean(url + "&PHPSESSID=1") == (url if kept else ROOT + "talk")
