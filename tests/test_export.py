"""`export FILE`. tests/test_neo4j.py covers `export --neo4j`."""

import csv
import json
import threading

import networkx
import pytest

from tests import reference
from tests.running import crawl_words, wait_for
from tests.server import links, redirect


def read_csv(path, **dialect):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


def read_json(path):
    return json.loads(path.read_text())


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_format_equals_the_reference(serve, user):
    site = serve(reference.random_routes(7))
    user.crawl("graph", site.url, scope="host")
    expected = reference.search(site.url, 3)
    facts = {url: (depth, expected.in_degrees[url]) for url, depth in expected.depths.items()}
    for ending, read in (("csv", read_csv), ("jsonl", read_json_lines), ("json", read_json)):
        assert user.run("export", f"site.{ending}").out == f"Wrote {len(facts)} pages to site.{ending}\n"
        pages = read(user.folder / f"site.{ending}")
        assert {it["url"]: (int(it["depth"]), int(it["in_degree"])) for it in pages} == facts
        user.run("export", f"links.{ending}")
        rows = read(user.folder / f"links.{ending}")
        assert [(it["source"], it["target"]) for it in rows] == sorted(expected.links)
    user.run("export", "site.graphml")
    graph = networkx.read_graphml(user.folder / "site.graphml")
    assert set(graph.edges) == expected.links
    assert {url: (it["depth"], it["in_degree"]) for url, it in graph.nodes.items()} == facts


def test_a_mirror_shows_files_and_redirects(serve, user, other_user):
    site = serve(
        {"/": links("/old", "/gone"), "/old": redirect("/new.html"), "/new.html": "<title>New</title>"}
    )
    user.mirror(site.url)
    other_user.run("export", "--pages", "out/links.JSONL", user.copy)
    pages = {
        it["url"].removeprefix(site.origin): it
        for it in read_json_lines(other_user.folder / "out/links.JSONL")
    }
    assert list(pages) == ["/", "/gone", "/new.html", "/old"]
    assert pages["/new.html"] == {
        "url": site.origin + "/new.html",
        "depth": 1,
        "in_degree": 0,
        "orphan": False,
        "priority": 5,
        "status": 200,
        "title": "New",
        "state": "done",
        "reason": None,
        "media_type": "text/html",
        "size": 18,
        "redirects_to": None,
        "file": "new.html",
        **dict.fromkeys(("canonical", "robots", "description", "heading")),
    }
    assert pages["/old"]["redirects_to"] == site.origin + "/new.html"
    assert (pages["/gone"]["state"], pages["/gone"]["status"]) == ("failed", 404)
    user.run("export", "g.graphml")
    graph = networkx.read_graphml(user.folder / "g.graphml")
    assert graph.edges[site.origin + "/old", site.origin + "/new.html"] == {"relation": "redirect"}
    assert graph.edges[site.url, site.origin + "/old"] == {"relation": "link", "text": "/old"}


def test_pages_come_with_what_their_head_says(serve, user):
    head = '<link rel=canonical href="/one"><meta name=ROBOTS content="NoIndex"><meta name=description content="All of it">'
    site = serve({"/": head + "<h2>First</h2><h1>Second</h1>"})
    user.crawl("graph", site.url, scope="host")
    user.run("export", "pages.csv")
    (row,) = read_csv(user.folder / "pages.csv")
    assert list(row.values())[-4:] == [site.url + "one", "noindex", "All of it", "First"]


def test_a_strangers_text_stays_text(serve, user):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "a;=1+1", 'a,"b" é', "]]>&lt;/data>&amp;", "bell\x07"]
    body = "".join(f'<a href="/p?n={at}&amp;q=1">{text}</a>' for at, text in enumerate(texts))
    site = serve({"/": "<meta charset=utf-8><title>=cmd()</title>" + body, "*": ""})
    user.crawl("graph", site.url, scope="host")
    for words in (["p.csv"], ["l.csv", "--links"], ["l.jsonl", "--links"], ["g.graphml"]):
        user.run("export", *words)
    assert read_csv(user.folder / "p.csv")[0]["title"] == "'=cmd()"
    assert read_csv(user.folder / "l.csv")[-1]["text"] == "bell\\x07"
    assert [it["text"] for it in read_csv(user.folder / "l.csv")][:6] == [
        *["'=1+1", "'+1", "'-1", "'@SUM(A1)", "a;'=1+1", 'a,"b" é']
    ]
    exact = [it["text"] for it in read_json_lines(user.folder / "l.jsonl")]
    assert exact == [*texts[:6], "]]></data>&", "bell\x07"]
    graph = networkx.read_graphml(user.folder / "g.graphml")
    assert [text for *_, text in graph.edges(data="text")] == [*exact[:-1], "bell\ufffd"]
    assert site.origin + "/p?n=0&q=1" in graph


def test_a_dash_writes_the_same_to_the_standard_output(serve, user):
    site = serve({"/": "<title>Caf&eacute; \x1b[2J</title>" + links("/gone")})
    user.crawl("graph", site.url, scope="host")
    user.env["PYTHONIOENCODING"] = "ascii"
    for name, words in (
        ("pages.csv", ["-"]),
        ("links.json", ["-:json", "--links"]),
        ("broken.jsonl", ["--broken", "-:jsonl"]),
    ):
        user.run("export", name)
        assert user.run("export", *words).out == (user.folder / name).read_text()
    assert read_csv(user.folder / "pages.csv")[0]["title"] == "Café \\x1b[2J"


def test_a_running_crawl_is_exported_as_far_as_it_got(serve, user):
    release = threading.Event()
    site = serve({"/": links("/slow"), "/slow": lambda _: release.wait(60) and ""})
    user.launch(*crawl_words("graph", site.url, scope="host"))
    wait_for((user.folder / ".crawl/last.json").exists)
    result = user.run("export", "pages.csv")
    release.set()
    assert "unfinished" in result.err
    assert [it["in_degree"] for it in read_csv(user.folder / "pages.csv")] == ["0", "1"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name a FILE"),
        (["pages.xlsx"], "end its name in .csv"),
        (["-:xlsx"], "give one of -:csv"),
        (["g.graphml", "--links"], "leave out --links"),
        (["folder.csv"], "not a regular file"),
        (["store.csv"], "the crawl's own database"),
        (["store.csv/pages.csv"], "is not a folder"),
        (["pages.csv", "elsewhere"], "there is no crawl at elsewhere"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(user, words, message):
    user.crawl("graph", db="store.csv")
    (user.folder / "folder.csv").mkdir()
    before = sorted(user.folder.iterdir())
    assert message in user.run("export", *words, status=2).err
    assert sorted(user.folder.iterdir()) == before
