"""`report`, read in Chromium."""

import html
import random
import re
import threading

import networkx
import numpy
import pytest
from playwright.sync_api import expect

from crawlproject.analysis.report.pagerank import pagerank
from tests.running import User, crawl_words, wait_for
from tests.server import Site, links, redirect

HOSTILE = "</script><img src=x onerror=alert(1)><b>&amp; <!-- $site %{x}"


def page(title, *targets):
    return f"<title>{html.escape(title)}</title>{links(*targets)}"


@pytest.fixture(scope="module")
def college(tmp_path_factory):
    """A site and its report."""
    site = Site(
        {
            "/": page("Home", "/a", "/b", "/old", "/private", "/%3Cb%3Ex%26amp;") + '<img src="/none.png">',
            "/a": page("Alpha", "/b", "/") + '<a href="/gone">Our offer</a>',
            "/b": page("Beta", "/moved"),
            "/old": redirect("/older", 301),
            "/older": redirect("/c"),
            "/c": page("Gamma", "/d", "/b"),
            "/d": page("Delta"),
            "/moved": redirect("/gone"),
            "/%3Cb%3Ex%26amp;": page(HOSTILE) + f'<a href="/gone">{html.escape(HOSTILE)}</a>',
            "/lonely": page("Lonely"),
            "/robots.txt": "User-agent: *\nDisallow: /private",
        }
    )
    site.routes["/sitemap.xml"] = f"<urlset><url><loc>{site.url}lonely</loc></url></urlset>"
    user = User(tmp_path_factory.mktemp("college"))
    user.mirror(site.url, sitemap="on")
    site.stop()
    user.run("report")
    return user


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """A site with more dead links than pages, long names, and a page that is titled just "List"."""
    names = [
        f"{a}{b}Exception"
        for a in "Abstract Buffered Closed Illegal Missing Negative Remote Socket Unknown Write".split()
        for b in "ABCDEFGHIJKL"
    ]
    classes = [f"/reference/api/version-17/{name}.html" for name in names]
    guides = [f"/guide/{part}/{n}" for part in ("one", "two") for n in range(45)]
    dead = [f"/old/{n}" for n in range(250)]
    routes = {path: page(f"List of {path}", "/guide/one/1") for path in classes + guides}
    routes["/"] = (
        page("Home", *classes, *guides, *dead, "/list")
        + "<h1>Welcome</h1><meta name=robots content=noarchive>"
    )
    routes["/list"] = page("List", "/old/7", "/old/7#a", "/old/7") + '<a href="/old/8">Price sheet</a>'
    site = Site(routes)
    user = User(tmp_path_factory.mktemp("library"))
    user.crawl("graph", site.url, scope="host", traps="off")
    site.stop()
    user.wrote = user.run("report").out
    return user


@pytest.fixture
def read(tab):
    """Opens a user's report. It must run without an error and ask for nothing but itself."""
    trouble = []
    tab.on("pageerror", trouble.append)
    tab.on("dialog", trouble.append)
    tab.on("console", lambda it: it.type == "error" and trouble.append(it.text))
    tab.on("request", lambda it: it.url.endswith("/report.html") or trouble.append(it.url))

    def open_report(user):
        tab.goto((user.folder / "report.html").as_uri())
        tab.wait_for_selector("#picture .point")

    yield open_report
    assert trouble == []


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_inner_texts()]


def bars(tab, title):
    return texts(tab, f".card:has(h3:text-is('{title}')) .bar")


def click_node(tab, label, **how):
    place = tab.locator("#picture .textpoint").all_text_contents().index(label)
    node = tab.locator("#picture .trace").last.locator(".point").nth(place)
    node.hover(force=True)
    tab.wait_for_selector("#picture .hovertext")
    node.click(force=True, **how)


def test_overview_and_findings(college, read, tab):
    read(college)
    assert bars(tab, "Pages by level") == ["Start 1", "Level 1 4", "Level 2 1", "Orphans 1"]
    assert bars(tab, "Answers by status") == [
        "200 OK 8",
        "301 Moved Permanently 1",
        "302 Found 2",
        "404 Not Found 2",
    ]
    assert re.fullmatch(r"text/html .* 7", bars(tab, "Fetched by type")[0])
    tab.locator("summary", has_text="robots.txt").click()
    expect(tab.locator("#overview details")).to_contain_text("-s ROBOTSTXT_OBEY=False/private")
    assert [it.removeprefix("HTTP 404 Not Found") for it in texts(tab, "#broken summary")] == [
        "/gonelinked from 3 pages",
        "/none.pngasset used by 1 page",
    ]
    assert texts(tab, "#broken details li")[1:] == ["/aOur offer", "/b/movedby way of /moved", "/"]
    assert texts(tab, "#redirects li")[0] == "/old 301 → /older 302 → /c 200"
    assert texts(tab, "#orphans li") == ["/lonely"]
    assert bars(tab, "By in-degree")[0] == "Beta 3"
    assert bars(tab, "By PageRank")[0].startswith("Beta ")
    assert texts(tab, ".totals a")[0] == "7 Pages and 1 not fetched, 3 redirects, 1 failed"
    assert texts(tab, ".totals a")[-1] == "1 Orphans"


def test_the_table_is_searched_and_sorted(college, read, tab):
    read(college)
    tab.get_by_role("button", name="In-degree").press("Enter")
    assert texts(tab, "tbody td:first-child")[:2] == ["/b", "/gone"]
    tab.get_by_label("Search all pages").fill("TA")
    assert texts(tab, "tbody td:nth-child(2)") == ["Beta", "Delta"]
    tab.get_by_role("button", name="In-degree").press("Enter")
    assert texts(tab, "tbody td:nth-child(2)") == ["Delta", "Beta"]
    tab.locator("tbody button").first.press("Enter")
    assert texts(tab, "#panel h3") == ["Delta"]


def test_a_click_shows_a_pages_links_and_its_route_through_redirects(college, read, tab):
    read(college)
    click_node(tab, "c")
    expect(tab.locator("#panel h3")).to_have_text("Gamma")
    assert texts(tab, ".route li") == ["Home", "/old 301", "/older 302", "Gamma"]
    assert texts(tab, ".sources li") == ["Home"]
    assert texts(tab, ".redirects li") == ["/old 301", "/older 302"]
    assert texts(tab, ".targets li") == ["Beta", "Delta"]


def test_colour_follows_depth_and_size_follows_in_degree(college, read, tab):
    read(college)
    trace = tab.evaluate("document.getElementById('picture').data.at(-1)")
    colour, size = (dict(zip(trace["text"], trace["marker"][it], strict=True)) for it in ("color", "size"))
    assert colour["a"] == colour["b"] == colour["c"]
    assert len({colour[it] for it in ("index", "a", "d", "lonely")}) == 4
    assert size["b"] > size["gone"] > size["a"] > size["lonely"]


def test_the_picture_pans_and_zooms_by_keyboard_and_by_mouse(college, read, tab):
    read(college)
    picture = tab.locator("#picture")
    in_sight = "document.getElementById('picture').layout.xaxis.range"
    left, right = tab.evaluate(in_sight)
    picture.press("+")
    nearer = tab.evaluate(in_sight)
    assert left < nearer[0] < nearer[1] < right
    picture.press("ArrowRight")
    assert tab.evaluate(in_sight)[0] > nearer[0]
    picture.press("0")
    assert tab.evaluate(in_sight) == [left, right]
    picture.drag_to(
        picture, source_position={"x": 205, "y": 5}, target_position={"x": 105, "y": 5}, force=True
    )
    assert tab.evaluate(in_sight) == pytest.approx([left + 100, right + 100], abs=2)
    tab.mouse.wheel(0, -200)
    wait_for(lambda: tab.evaluate(in_sight)[1] < right + 90)


def test_a_sites_text_stays_text(college, read, tab):
    read(college)
    assert texts(tab, "#broken q")[0] == HOSTILE
    assert HOSTILE in texts(tab, "tbody td")
    click_node(tab, "<b>x%26amp;")
    expect(tab.locator("#panel h3")).to_have_text(HOSTILE)
    expect(tab.locator("#picture .hovertext")).to_contain_text(HOSTILE)
    assert tab.locator("main img").count() == 0


def test_a_large_site_is_grouped_and_every_page_is_within_reach_of_the_keyboard(serve, user, read, tab):
    paths = [f"/{folder}/{n}" for folder in ("docs/api", "docs/guide", "blog") for n in range(100)]
    paths += [f"/sql-{n}" for n in range(40)]
    user.crawl(
        "graph", serve({"/": links(*paths), "*": lambda hit: page(f"At {hit.path}.")}).url, scope="host"
    )
    user.run("report")
    read(user)
    assert texts(tab, "#panel li") == [
        *(f"{folder} 100 pages" for folder in ("blog/", "docs/api/", "docs/guide/")),
        "sql-* 40 pages",
        "index",
    ]
    click_node(tab, "docs/api/")
    expect(tab.locator("#trail")).to_contain_text("docs/api/")
    sizes = [int(it.split()[0]) for it in texts(tab, "#panel li .number")]
    assert sum(sizes) + tab.locator("#panel li").count() - len(sizes) == 100
    assert tab.locator("#picture .textpoint").count() < 50

    tab.get_by_label("Find a page in the graph").press_sequentially("guide/77")
    for key in ("Tab", "Enter"):
        tab.keyboard.press(key)
    assert texts(tab, "#panel h3") == ["At /docs/guide/77."]
    assert "77" in tab.locator("#picture .textpoint").all_text_contents()
    for _ in range(3):
        tab.keyboard.press("Escape")
    assert texts(tab, "#trail") == ["Whole site"]

    tab.get_by_role("button", name="Next").press("Enter")
    assert texts(tab, ".pager span") == ["26–50 of 341"]


def place(tab):
    return texts(tab, "#trail button")[1:], texts(tab, "#panel h3")[0]


def view_width(tab):
    return tab.evaluate(
        "(({layout}) => (layout.xaxis.range[1] - layout.xaxis.range[0]) / layout.width)(document.getElementById('picture'))"
    )


def test_only_pages_that_exist_are_counted_and_put_in_folders(library, read, tab):
    read(library)
    assert library.wrote == "Wrote report.html: 212 pages, 250 broken URLs.\n"
    assert texts(tab, ".totals a")[0] == "212 Pages and 250 failed"
    assert texts(tab, ".totals a")[-1] == "Unknown Orphans no sitemap was read"
    listed = texts(tab, "#panel li")
    assert (listed[0], listed[-1]) == ("reference/ 120 pages", "Failed 250 URLs")


def test_back_forward_and_reload_keep_the_place_in_the_graph(library, read, tab):
    read(library)
    tab.locator("#panel .entry", has_text="guide/one/").click()
    tab.locator("#panel .entry").first.click()
    chosen = (["guide/one/"], "List of /guide/one/1")
    assert place(tab) == chosen
    tab.get_by_label("Zoom in").click()
    wait_for(lambda: tab.evaluate("history.state.graph.view?.ranges[0][0] > 0"))
    tab.get_by_role("link", name="Orphans", exact=True).click()
    tab.reload()
    assert place(tab) == chosen and view_width(tab) == pytest.approx(1 / 1.4)
    for move, heading in (
        ("back", chosen[1]),
        ("back", "45 pages"),
        ("back", "212 pages and 250 other URLs"),
        ("forward", "45 pages"),
    ):
        getattr(tab, f"go_{move}")()
        expect(tab.locator("#panel h3")).to_have_text(heading)


def test_the_table_filters_by_status_and_keeps_its_place(library, read, tab):
    read(library)
    assert texts(tab, "tbody tr:first-child td")[-4:] == ["Welcome", "", "", "noarchive"]
    tab.get_by_label("Filter by status").select_option("404")
    tab.get_by_label("Search all pages").press_sequentially("old/1")
    tab.get_by_role("button", name="Next").click()
    rows = texts(tab, "tbody td:first-child")
    assert texts(tab, ".pager span") == ["26–50 of 111"]
    tab.reload()
    assert texts(tab, "tbody td:first-child") == rows
    tab.locator("tbody button").first.click()
    expect(tab.locator("#panel h3")).to_have_text(rows[0])
    tab.go_back()
    expect(tab.locator("tbody button").first).to_be_in_viewport()
    for position in ("1–25 of 111", "1–25 of 250", "1–25 of 462"):
        tab.go_back()
        expect(tab.locator(".pager span")).to_have_text(position)


def test_a_search_shows_paths_with_an_exact_title_first_and_is_returned_to(library, read, tab):
    read(library)
    tab.get_by_label("Find a page in the graph").fill("list")
    found = texts(tab, "#panel li")
    assert found[:2] == ["List /list", "List of /guide/one/1 /guide/one/1"]
    tab.locator("#panel .entry").nth(40).click()
    tab.get_by_role("button", name="Back to the list").click()
    assert texts(tab, "#panel li") == found
    assert tab.evaluate("document.getElementById('panel').scrollTop") > 0
    tab.get_by_label("Search all pages").fill("list")
    assert texts(tab, "tbody td:nth-child(2)")[0] == "List"


def test_a_double_click_opens_one_folder_and_ranges_have_readable_names(library, read, tab):
    read(library)
    tab.locator("#panel .entry").first.dblclick()
    assert place(tab) == (["reference/"], "120 pages")
    assert texts(tab, "#panel li")[:2] == ["Closed – Remote 45 pages", "Remote – Write 45 pages"]
    tab.go_back()
    expect(tab.locator("#trail button")).to_have_count(1)
    click_node(tab, "guide/one/", click_count=2)
    assert place(tab) == (["guide/one/"], "45 pages")


def test_a_pinch_zooms_and_zooming_out_ends(library, read, tab):
    fingers = tab.context.new_cdp_session(tab)
    fingers.send("Emulation.setTouchEmulationEnabled", {"enabled": True, "maxTouchPoints": 2})
    read(library)
    tab.locator("#picture").scroll_into_view_if_needed()
    box = tab.locator("#picture").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for kind, apart in (("touchStart", 50), ("touchMove", 75), ("touchMove", 100), ("touchEnd", 0)):
        points = [{"x": x + side * apart, "y": y, "id": side + 1} for side in (-1, 1) if apart]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    wait_for(lambda: view_width(tab) == pytest.approx(0.5, abs=0.02))
    assert place(tab)[0] == []
    for _ in range(8):
        tab.get_by_label("Zoom out").click()
    assert view_width(tab) == pytest.approx(1.5)


def test_a_narrow_window_shows_the_end_of_each_url_beside_the_sorted_column(library, read, tab):
    tab.set_viewport_size({"width": 400, "height": 800})
    read(library)
    tab.get_by_label("Search all pages").fill("reference")
    tab.get_by_role("button", name="PageRank").press("Enter")
    cell, url, rank = (
        tab.locator(f"tbody tr:first-child {it}").first.bounding_box()
        for it in ("td", "bdi", "td:nth-child(6)")
    )
    assert cell["y"] <= url["y"] < url["y"] + url["height"] <= cell["y"] + cell["height"]
    assert (
        url["x"] + url["width"]
        <= cell["x"] + cell["width"]
        <= rank["x"] + 1
        < rank["x"] + rank["width"]
        <= 400
    )
    assert tab.evaluate("document.documentElement.scrollWidth") == 400


def test_broken_links_are_searched_and_grouped_by_the_page_to_edit(library, read, tab):
    read(library)
    tab.get_by_label("Group broken links").select_option("page")
    assert texts(tab, "#broken summary") == ["/250 links to 250 URLs", "/list4 links to 2 URLs"]
    assert texts(tab, "#broken details:has(summary a[href$=list]) li")[0].endswith("3 times")
    tab.get_by_label("Search broken links").fill("price SHEET")
    tab.reload()
    assert texts(tab, "#broken details li") == ["HTTP 404 Not Found/old/8Price sheet"]


def test_what_was_not_requested_is_not_called_sound(serve, user, read, tab):
    user.crawl(
        "graph",
        serve({"/": links("/a") + "<img src=/dead.png>", "/a": links("/dead")}).url,
        scope="host",
        DEPTH_LIMIT=1,
    )
    assert user.run("report").out.endswith("0 broken URLs, 2 not checked.\n")
    read(user)
    expect(tab.locator("#broken")).to_contain_text("but 2 URLs may or may not work")
    assert tab.locator("#broken .good").count() == 0


@pytest.mark.parametrize("name", ["r.json", "r.CSV", "-"])
def test_a_name_that_promises_another_format_is_refused(college, name):
    assert "end its name in .html" in college.run("report", "-o", name, status=2).err
    assert not (college.folder / name).exists()


def test_an_unfinished_crawl_says_so_and_has_its_in_degrees(serve, user, read, tab):
    release = threading.Event()
    site = serve({"/": page("Home", "/slow"), "/slow": lambda hit: release.wait(60) and "at last"})
    crawl = user.launch(*crawl_words("mirror", site.url, output="copy"))
    wait_for((user.copy / "index.html").exists)
    assert "unfinished" in user.run("report", "copy").err
    release.set()
    user.finish(crawl)
    read(user)
    expect(tab.locator("p.notice")).to_contain_text("unfinished. It has 1 URL waiting")
    assert bars(tab, "By in-degree")[0] == "/slow 1"


def test_an_update_reports_what_is_no_longer_reached_and_forgets_its_links(serve, user, read, tab):
    site = serve({"/": links("/a"), "/a": links("/gone")})
    user.mirror(site.url)
    site.routes["/"] = "no links"
    user.mirror(site.url)
    user.run("report")
    read(user)
    assert texts(tab, "#orphans li") == ["/a"]
    expect(tab.locator("#broken")).to_contain_text("Nothing is broken")
    assert {"Changed1", "Gone1", "Links lost2"} <= set(texts(tab, "#changes summary"))
    assert "/ → /a" in texts(tab, "#changes details li")


def test_the_summary_the_report_and_why_agree_on_a_trap(serve, user, read, tab):
    out = user.mirror(serve({"*": lambda hit: f"<p>{hit.path}" + links("shop/")}).url).out
    (option,) = re.findall(r"-a follow='\S+'", out)
    example, cause = re.search(r"such as (\S+): ([a-z ]+)", out).groups()
    told = user.run("why", example).out
    assert f"Include with: {option}\n" in told and cause in told
    user.run("report")
    read(user)
    (row,) = texts(tab, ".traps li")
    assert cause in row and row.endswith(option)


def test_what_an_update_held_back_is_shown(serve, user, read, tab):
    site = serve({"/": links(*"abcdefghijkl"), "*": lambda hit: f"All about {hit.path[1] * 5}."})
    user.mirror(site.url)
    user.run("report")
    read(user)
    expect(tab.locator("#changes")).to_be_hidden()
    site.routes["*"] = "Please log in."
    user.mirror(site.url, status=1)
    user.run("report")
    read(user)
    expect(tab.locator("#changes .notice")).to_contain_text("12 URLs held back")
    assert "-a force=yes" in user.run("why", "/a").out


def test_every_page_that_links_to_a_broken_url_is_listed(serve, user, read, tab):
    paths = [f"/{n}" for n in range(30)]
    user.mirror(serve({"/": links(*paths)} | {path: page(path, "/gone") for path in paths}).url)
    user.run("report")
    read(user)
    tab.locator("#broken").get_by_role("button", name="Show more").click()
    assert texts(tab, "#broken details li a") == sorted(paths)


@pytest.mark.parametrize(
    "name", ["copy", "copy/index.html", "copy/.crawl/crawl.sqlite", "copy/a.html/r.html"]
)
def test_it_never_writes_over_the_crawl(college, name):
    before = college.files()
    (line,) = college.run("report", "-o", name, status=2).err.splitlines()
    assert line.startswith(f"error: cannot write {name}: ")
    assert college.files() == before


def test_pagerank_agrees_with_the_solution_of_its_equations():
    chance = random.Random(1)
    targets = [chance.sample(range(60), chance.randrange(5)) for _ in range(60)]
    graph = networkx.DiGraph(dict(enumerate(targets)))
    matrix = networkx.google_matrix(graph, nodelist=range(60))
    exact = numpy.linalg.matrix_power(matrix, 500)[0]
    assert pagerank(targets) == pytest.approx(list(exact), abs=1e-5)
