"""`export site.md`, `export --markdown DIR` and `export copy.zip`."""

import posixpath
import re
import shutil
import zipfile
from urllib.parse import unquote

import pytest
import turbohtml
from markdown_it import MarkdownIt

from crawlproject.analysis.documents import SavedFile
from crawlproject.analysis.packing.markdown.convert import Job, convert
from crawlproject.analysis.packing.markdown.order import reading_order
from crawlproject.analysis.packing.markdown.source import Source
from tests.running import require
from tests.server import PNG, Reply, redirect

MENU = '<div class="left"><a href="/">Start here</a> | <a href="/guide/">The guide</a> | <a href="/about">Who we are</a></div>'


def page(title, body):
    return f"<!doctype html><title>{title} - Lamps</title>{MENU}<div>{body}</div>"


MANUAL = {
    "/": page("Home", '<h1>Lamps</h1><p>Read <a href="/old#wick">about wicks</a>, or <a href="/plan.pdf">the plan</a>.'),
    "/about": page("About", '<h1>About us</h1><p id="wick">We keep <a href="/gone">lights</a> and <a href="/moved.html">fuel</a>.'),
    "/guide/": page("Guide", '<h1>Guide</h1><ol><li><a href="z é.html">First</a><li><a href="a.html#nowhere">Second</a></ol>'),
    "/guide/z%20%C3%A9.html": page("First", '<h1>First</h1><h2 id="wick">Wicks</h2><img src="/img/a.png" alt="A lamp">'),
    "/guide/a.html": Reply(page("Second", "<h1>Café</h1><p>Oil.").encode("cp1252"), type="text/html; charset=windows-1252"),
    "/old": redirect("/guide/z%20%C3%A9.html"),
    "/moved.html": '<meta http-equiv="refresh" content="0; url=/guide/a.html">',
    "/img/a.png": PNG,
    "/plan.pdf": b"%PDF-1.4",
}  # fmt: skip


def rendered(markdown):
    return turbohtml.parse(MarkdownIt("commonmark").enable("table").render(markdown))


def destinations(tree):
    return {it.text: unquote(it.attr("href")) for it in tree.select("a[href]")}


@pytest.fixture
def manual(user, serve):
    site = serve(dict(MANUAL))
    user.mirror(site.url)
    return site


@pytest.fixture
def markdown_of(tmp_path):
    """One page's Markdown, below its title and source."""

    def converted(html):
        (tmp_path / "p.html").write_text(html, encoding="utf-8")
        source = Source("http://example.org/p", SavedFile("p.html", "text/html", "text/html", "utf-8"))
        (result,) = convert(str(tmp_path), None, False, [Job(source, "p.md", {}, set())])
        return result.markdown.decode().partition("Source: ")[2].partition("\n\n")[2].strip()

    return converted


def test_one_file_holds_the_pages_in_reading_order_without_menus(user, manual):
    assert "Wrote 5 pages to site.md" in user.run("export", "site.md").out
    text = (user.folder / "site.md").read_text(encoding="utf-8")
    tree = rendered(text)
    assert [it.text for it in tree.select("h1")] == ["Lamps", "Guide", "First", "Café", "About us"]
    assert "Who we are" not in text
    links = destinations(tree)
    assert links["About - Lamps"] == manual.origin + "/about"
    assert links["the plan"] == manual.origin + "/plan.pdf"
    assert links["lights"] == manual.origin + "/gone"
    assert tree.select_one("img").attr("src") == manual.origin + "/img/a.png"
    for name, heading in {"about wicks": "Wicks", "Second": "Café", "fuel": "Café", "First": "First"}.items():
        (anchor,) = [it for it in tree.select("a[id]") if "#" + it.attr("id") == links[name]]
        assert anchor.xpath("following::*[self::h1 or self::h2]")[0].text == heading


def test_a_folder_has_a_file_a_page_and_links_that_work(user, manual):
    assert "Wrote 5 pages and 1 image to docs" in user.run("export", "--markdown", "docs", "copy").out
    docs = user.folder / "docs"
    pages = {
        it.relative_to(docs).as_posix(): rendered(it.read_text(encoding="utf-8")) for it in docs.rglob("*.md")
    }
    assert set(pages) == {"index.md", "about.md", "guide/index.md", "guide/z é.md", "guide/a.md"}
    followed = 0
    for name, tree in pages.items():
        for link in destinations(tree).values():
            if not link.startswith("http"):
                path, _, fragment = link.partition("#")
                target = pages[posixpath.normpath(posixpath.join(posixpath.dirname(name), path))]
                assert not fragment or target.select(f'[id="{fragment}"]')
                followed += 1
    assert followed == 4
    assert (docs / "guide" / pages["guide/z é.md"].select_one("img").attr("src")).read_bytes() == PNG


def test_a_folder_is_replaced_without_touching_the_users_files(user, manual):
    docs = user.folder / "docs"
    docs.mkdir()
    (docs / "about.md").write_text("mine")
    assert (
        "about.md: it is not from an earlier export" in user.run("export", "--markdown", "docs", status=2).err
    )
    assert [it.name for it in docs.iterdir()] == ["about.md"]
    (docs / "about.md").rename(docs / "notes.md")
    user.run("export", "--markdown", "docs")
    user.crawl("mirror", manual.url, output="less", deny="guide")
    user.run("export", "--markdown", "docs", "less")
    assert sorted(it.name for it in docs.rglob("*.md")) == ["about.md", "index.md", "moved.md", "notes.md"]
    assert (docs / "notes.md").read_text() == "mine"


def test_a_page_that_scripts_build_gives_its_content_and_its_routes(user, serve):
    require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    app = """
    const views = {
      "": '<h1>Built</h1><p>Made by a script. <a href="#/use?id=wick">Use</a> <a href="/old">Plain</a>',
      "#/use": '<h1>Using it</h1><p>Light it.<h2 id="wick">Wick</h2><img src="/a.png" alt="Lamp">',
    };
    const side = '<aside><h1><a href="#/">Site</a></h1><a href="#/">One</a> <a href="#/use">Two</a></aside>';
    (onhashchange = () => document.body.innerHTML = `<main>${side}${views[location.hash.split("?")[0]] ?? views[""]}</main>`)();
    """
    routes = {"/": "<title>App</title><body><script src=/app.js></script>", "/app.js": app, "/a.png": PNG}
    user.mirror(serve(routes | {"/old": redirect("/plain"), "/plain": "<h1>Plain</h1><p>Text"}).url)
    user.run("export", "--markdown", "docs")
    index, use = ((user.folder / "docs" / name).read_text() for name in ("index.md", "use.md"))
    assert index.startswith("# Built\n")
    assert index.endswith("Made by a script. [Use](use.md#wick) [Plain](plain.md)\n")
    assert use.endswith('Light it.\n\n<a id="wick"></a>\n\n## Wick\n\n![Lamp](a.png)\n')


def test_a_zip_is_the_mirror_without_the_crawlers_folder(user, manual):
    mirror = user.files()
    (user.copy / "notes.txt").write_text("private")
    assert "without 1 file" in user.run("export", "copy/site.zip").out
    with zipfile.ZipFile(user.copy / "site.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == mirror
    (user.copy / "about.html").unlink()
    for name in ("again.zip", "again.md"):
        assert "about.html is missing" in user.run("export", name, status=2).err
        assert not (user.folder / name).exists()


def test_a_crawl_without_a_mirror_has_nothing_to_pack(user, serve):
    user.crawl("levels", serve(MANUAL).url)
    for words in (["a.md"], ["a.zip"], ["--markdown", "docs"]):
        assert "saved no files" in user.run("export", *words, status=2).err
    assert not (user.folder / "docs").exists()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ('<div class="highlight-python"><div><pre><span class="linenos">1</span>a_b = "*"\n\n\n  c</pre></div></div>', '```python\na_b = "*"\n\n\n  c\n```'),
        ('<pre class="prism-code language-js"><code><div>a<br></div><div><br></div><div>b<br></div></code></pre><button>Copy</button>', "```js\na\n\nb\n```"),
        ("<table><tr><th colspan=2>A<tr><td rowspan=2>b|c<td><p>d<p>e<tr><td><pre>f\ng</pre></table>", "| A |  |\n| --- | --- |\n| b\\|c | d <br>e |\n|  | `f`<br>`g` |"),
        ("<table><tr><td><h2>Laid out</h2><p>a<td><p>b</table>", "## Laid out\n\na\n\nb"),
        ('<h2 id="x">Title<a class="headerlink" href="#x">¶</a></h2><p>max_size', "## Title\n\nmax_size"),
        ('<div class="admonition"><p class="admonition-title">Note</p><p>Mind it.</div>', "> **Note**\n>\n> Mind it."),
        ('<div><ul role="tablist"><li role="tab">npm<li role="tab">yarn</ul><div role="tabpanel">a</div><div role="tabpanel" hidden>b</div></div>', "**npm**\n\na\n\n**yarn**\n\nb"),
        ('<p>Take <span class="katex"><math><mi>x</mi><annotation encoding="application/x-tex">x_1^2</annotation></math><span>x</span></span>.', "Take $x_1^2$."),
        ('<p><code><a href="http://example.com/">List</a></code>', "[`List`](http://example.com/)"),
        ('<img src="data:image/gif;base64,R0" data-src="http://example.com/a.png" alt="A">', "![A](http://example.com/a.png)"),
        ('<nav><a href="http://example.com/">Menu</a></nav><p>Text</p><footer><a href="http://example.com/">Edit</a></footer>', "Text"),
        ('<aside role="none"><a href="/a">A</a> <a href="/b">B</a> <a href="/c">C</a></aside><p>Text', "Text"),
        ("<aside><p>A remark beside the text.</p></aside><p>Text", "> A remark beside the text.\n\nText"),
        ('<div class="menu"><h2>Lunch</h2><p>Soup of the day, with bread.</div><p>Text', "## Lunch\n\nSoup of the day, with bread.\n\nText"),
        ('<nav><a href="http://example.com/">All there is</a></nav>', "[All there is](http://example.com/)"),
    ],
)  # fmt: skip
def test_content_keeps_its_shape(markdown_of, html, expected):
    assert markdown_of(f"<nav>Outside</nav><main>{html}</main>") == expected


def test_a_page_without_landmarks_keeps_all_its_sections(markdown_of):
    sections = "".join(
        f"<div><h2>Part {n}</h2><p>{'Words, and more words. ' * n * 9}</div>" for n in (1, 9, 2)
    )
    text = markdown_of(
        f"{MENU}<form><div><h1>Title</h1>{sections}</div></form><div id=footer>All rights</div>"
    )
    assert re.findall("Part .|Who we are|All rights", text) == ["Part 1", "Part 9", "Part 2"]


def test_a_logo_is_not_taken_for_the_pages_heading(markdown_of):
    html = '<main><h1><a href="http://example.com/">Logo</a></h1><h1>Title</h1><h2>Part</h2>'
    assert markdown_of(html) == "## [Logo](http://example.com/)\n\n### Part"


def test_a_sites_text_stays_text(markdown_of):
    quoted = "&lt;script&gt;a()&lt;/script&gt; [x](javascript:a()) \x1b[2J"
    tree = rendered(
        text := markdown_of(
            f'<main><p>{quoted} <a href="javascript:a()">link</a> <a href="#&quot;onclick=&quot;a()">up</a> <sup><x-verbatim>{quoted}</x-verbatim></sup><pre><pre>a</pre></pre>'
            f'<math><annotation encoding="application/x-tex">{quoted}</annotation></math>'
            f'<table><tr><td colspan=3 onclick="a()">{quoted}<tr><th>a<th><script>a()</script>b<tr><td>c</table>'
        )
    )
    assert not tree.select("script, [onclick], [href^=javascript]")
    assert tree.text.count("<script>a()</script>") == 3
    assert "\x1b" not in text


def test_next_links_give_the_order():
    paths = ["index.html", "a.html", "b.html", "c.html", "lone.html", "x.html", "y.html"]
    links = [[3, 5, 1], [], [], [], [], [], []]
    order = reading_order(paths, links, {1: 2, 2: 3, 3: 0, 5: 6, 6: 5})
    assert order[:4] == [0, 1, 2, 3]
    assert sorted(order) == list(range(7))
