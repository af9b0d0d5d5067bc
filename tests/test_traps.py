"""Endless sites end by themselves, real ones stay whole, and what is left out is named."""

import itertools
import random
import re
import secrets
import shlex

import pytest

from crawlproject.engine.trap_notes import Dominance
from tests import sections
from tests.cluster import Dask, stat
from tests.running import crawl_words, wait_for
from tests.sections import UNLISTED, canonical, link, prose, site_of
from tests.server import Reply, links


def number_in(hit):
    return int(re.findall(r"-?\d+", hit.path)[-1])


def missed(site, *parts):
    return {path for part in parts for path in part.pages} - set(site.paths)


def test_growing_path(user, serve):
    site = serve({"*": lambda hit: f"<p>{hit.path}" + links("shop/")})
    result = user.mirror(site.url)
    assert len(site.paths) <= 40
    assert "-a traps=off" in result.out
    assert "shop/*" in result.out


def test_growing_paths_that_branch(user, serve):
    site = serve({"*": links("shop/", "news/", "about/", "team/", "blog/")})
    assert "-a traps=off" in user.mirror(site.url).out
    assert len(site.paths) <= 40


@pytest.mark.parametrize(
    ("section", "most", "pattern"),
    [
        (sections.month_calendar, 300, "a/*/*"),
        (sections.counter, 350, "*/?m=*"),
        (sections.redirects, 350, "a/go?*"),
        (sections.filters, 200, "a/?*"),
        (lambda folder: sections.filters(folder, marked=False), 1_600, "a/?*"),
        (sections.wiki, 70, "a/index.php?title=*&do=*"),
    ],
)
def test_an_endless_section_ends_and_is_named(user, serve, section, most, pattern):
    part = section("/a/")
    site = serve(site_of(a=part))
    assert f"-a follow='{site.url}{pattern}'" in user.mirror(site.url, max_pages=2000).out
    assert len(site.paths) < most
    assert not missed(site, part)


def test_a_growing_section_with_images_ends_and_is_named(user, serve):
    """Which branch is named depends on the order of responses, so they come one at a time."""
    site = serve(site_of(a=sections.growing("/a/")))
    assert f"-a follow='{site.url}a/shop/*'" in user.mirror(site.url, CONCURRENT_REQUESTS=1).out
    assert len(site.paths) < 40


@pytest.mark.parametrize("late", ["shop", "news", "about"])
def test_a_growing_section_ends_whichever_branch_answers_late(user, serve, late):
    part = sections.growing("/a/")
    site = serve(site_of(a=part) | {f"/a/{late}/": lambda hit: Reply(part.endless(hit), delay=0.5)})
    assert f"-a follow='{site.url}a/" in user.mirror(site.url, max_pages=2000).out
    assert len(site.paths) < 200


def test_a_style_that_embeds_itself_further_down(user, serve):
    style = Reply('@import "a/s.css"; @import "b/s.css";', type="text/css")
    site = serve({"/": '<link rel="stylesheet" href="s.css">', "*": style})
    user.mirror(site.url)
    assert len(site.paths) < 10


@pytest.mark.parametrize("form", ["{}?visit={}", "/s/{1}{0}"])
def test_a_fresh_session_id_in_every_link(user, serve, tab, form):
    def page(hit):
        name = next((it for it in "abc" if re.search(rf"/{it}\.html", hit.path)), "home")
        targets = (f'<a href="{form.format(f"/{it}.html", secrets.token_hex(8))}">{it}</a>' for it in "abc")
        return f"<h1>{name}</h1>" + "".join(targets)

    site = serve({"*": page})
    result = user.mirror(site.url)
    assert len(site.paths) < 100
    assert "*" in result.out
    tab.goto((user.copy / "index.html").as_uri())
    for name in "abcabc":
        tab.click(f"a:text('{name}')")
        assert tab.inner_text("h1") == name


def test_a_session_id_that_counts(user, serve):
    ids = itertools.count(1)
    site = serve({"*": lambda hit: "".join(f'<a href="/{it}?v={next(ids)}">{it}</a>' for it in "ab")})
    assert "a?*'" in user.crawl("graph", site.url, DEPTH_LIMIT=0, scope="host").out
    assert len(site.paths) < 400


def test_long_real_listings_stay_whole(user, serve):
    def listing(hit):
        page = number_in(hit)
        return f"Page {page}" + (f'<a href="/list?page={page + 1}">next</a>' if page < 300 else "")

    routes = {"/": links("/list?page=1", "/2000/01/"), "*": listing}
    months = [f"/{year}/{month:02}/" for year in range(2000, 2010) for month in range(1, 13)]
    for month, following in zip(months, [*months[1:], "/"], strict=True):
        routes[month] = f'<a href="{following}">newer</a><a href="{month}post.html">Post</a>'
        routes[month + "post.html"] = Reply("post")
    site = serve(routes)
    assert "Skipped" not in user.mirror(site.url).out
    assert len(user.files()) == 1 + 300 + 240


def test_pages_with_random_ids_are_no_trap(user, serve):
    ids = [secrets.token_hex(8) for _ in range(30)]
    site = serve(
        {"/": links(f"/doc?id={ids[0]}")}
        | {
            f"/doc?id={it}": f'<h1>Document {number}</h1><a href="/doc?id={ids[number - 1]}">next</a>'
            for number, it in enumerate(ids)
        }
    )
    user.mirror(site.url)
    assert len(user.files()) == 31


@pytest.mark.parametrize("spider", ["mirror", "graph"])
def test_real_sections_stay_whole(user, serve, spider):
    """Each chain is longer than any run of stale pages that its URLs are allowed."""
    rng = random.Random(1)
    parts = {
        "shop": sections.shop("/shop/", 300, rng),
        "app": sections.shop("/app/", 100, rng, scripted=True),
        "marked": sections.shop("/marked/", 60, rng, mark=UNLISTED, first_sold_out=12),
        "scans": sections.scans("/scans/", 300, rng),
        "readings": sections.readings("/readings/", 300, rng),
        "blog": sections.listing("/blog/", 90, rng, canonical("/blog/")),
        "hidden": sections.listing("/hidden/", 90, rng, UNLISTED),
    }
    site = serve(site_of(**parts))
    result = user.mirror(site.url) if spider == "mirror" else user.crawl(spider, site.url, DEPTH_LIMIT=0)
    assert not {it for it in missed(site, *parts.values()) if spider == "mirror" or ".png" not in it}
    assert "Skipped" not in result.out


def test_a_revision_id_is_no_session_id(user, serve):
    """A file is the same in all revisions but one."""
    ids = [f"{it:02}{secrets.token_hex(8)}" for it in range(30)]
    routes = {
        f"/{name}?id={it}": prose((name, it == ids[-2])) + "".join(link(f"/{to}?id={it}", to) for to in "abc")
        for it in ids
        for name in "abc"
    }
    site = serve({"/": links(*(f"/a?id={it}" for it in ids))} | routes)
    user.mirror(site.url, CONCURRENT_REQUESTS=2)
    assert set(routes) <= set(site.paths)


def test_on_a_cluster(user, serve, tmp_path):
    parts = {it: getattr(sections, it)(f"/{it}/") for it in ("growing", "sessions", "filters", "wiki")}
    site = serve(site_of(**parts))
    with Dask(tmp_path) as cluster:
        user.mirror(site.url, DASK_SCHEDULER=cluster.add_workers("ann").address, LOG_FILE="log")
    assert stat(user, "fetched_by_workers") == len(site.hits) < 350
    assert not missed(site, *parts.values())


def test_a_tool_brings_in_no_style_of_its_own(user, serve):
    def styles(*names):
        return "".join(f'<link rel="stylesheet" href="/load?m={it}">' for it in names)

    routes = {
        "/": links("/w?do=edit", "/thanks", "/a"),
        "/w?do=edit": UNLISTED + styles("editor", "shared"),
        "/thanks": UNLISTED + styles("thanks"),
        "/a": prose("a") + links("/b"),
        "/b": prose("b") + styles("shared"),
    }
    site = serve(routes | {"*": Reply("p {}", type="text/css")})
    for _ in ("first crawl", "update"):
        assert f"-a follow='{site.url}load?*'" in user.mirror(site.url).out
        assert {it for it in site.paths if "load" in it} == {"/load?m=shared", "/load?m=thanks"}
        user.run("verify", "copy")
    assert "Skipped" not in user.mirror(site.url, follow=f"{site.url}load?*").out
    assert b'href="load@m=editor.css"' in user.files()["w@do=edit.html"]


def test_why_and_the_report_agree_with_the_summary(user, serve):
    site = serve(site_of(a=sections.growing("/a/")))
    out = user.mirror(site.url).out
    example, cause, option = re.search(r"such as (\S+): (.*)\.\n +(-a follow=\S+)", out).groups()
    why = user.run("why", example, "copy").out
    assert cause in why
    assert option in why
    user.run("report", "copy", "-o", "report.html")
    assert cause in (user.folder / "report.html").read_text()


def test_links_to_items_never_open_the_sold_out_page(user, serve):
    site = serve(site_of(shop=sections.shop("/shop/", 40, random.Random(1))))
    user.mirror(site.url)
    assert len(set(re.findall(rb'href="(item/[^"]*)', user.files()["shop/index.html"]))) == 40


def test_sorted_views_of_a_directory_listing(user, serve):
    def listing(hit):
        folder = hit.path.partition("?")[0]
        names = (
            [f"{it}/" for it in "abcdefgh"] if folder == "/" else [f"{folder[1]}{it}.txt" for it in range(4)]
        )
        order = "D" if "O=A" in hit.path else "A"
        rows = (f"<tr><td>{link(it, it)}<td>2020-01-02 10:00<td>{len(it)}K" for it in names)
        heads = "".join(link(f"?C={it};O={order}", it) for it in "NMSD")
        return f"<h1>Index of {folder}</h1>{heads}<table>" + "".join(sorted(rows, reverse=order == "D"))

    site = serve({"*": lambda hit: hit.path if hit.path.endswith(".txt") else listing(hit)})
    assert "in another order" in user.mirror(site.url).out
    assert sum(name.endswith(".txt") for name in user.files()) == 32
    assert sum("@" in name for name in user.files()) <= 8


@pytest.mark.parametrize("head", ['<meta name="robots" content="noindex">', canonical("/"), UNLISTED])
def test_marks_that_mean_nothing(user, serve, head):
    """`noindex` alone, a canonical link on a page of its own, and any mark on a staging copy."""
    pages = {f"/tag/{it}": head + prose(it) + link(f"/tag/{it + 1}") for it in range(40)} | {"/tag/40": "end"}
    site = serve({"/": (head if head == UNLISTED else "") + links(*list(pages)[:20])} | pages)
    user.mirror(site.url)
    assert len(user.files()) == 42


def test_another_action_in_a_marked_shape_is_tried(user, serve):
    titles = [it * 3 for it in "abcdefghijklmnopqrst"]
    edits, views = ([f"/w.php?title={it}&action={action}" for it in titles] for action in ("edit", "view"))
    routes = dict.fromkeys(edits, UNLISTED) | {it: prose(it) for it in views}
    site = serve({"/": links(*edits, "/more"), "/more": links(*views[:3])} | routes)
    user.mirror(site.url, CONCURRENT_REQUESTS=1)
    assert set(views[:3]) <= set(site.paths)


def test_the_option_in_the_summary_takes_a_pattern_back_in(user, serve):
    notes = {f"/notes/{it}": UNLISTED + prose(it) for it in range(60)}
    site = serve(site_of(wiki=sections.wiki("/wiki/"), notes=sections.Section(list(notes), notes)))
    out = user.mirror(site.url, CONCURRENT_REQUESTS=4).out
    left = sorted(set(notes) - set(site.paths))
    assert re.search(rf"  {len(left)} URLs such as {site.origin}/notes/\d+: the site marks them noindex", out)
    assert f'href="{site.origin}{left[0]}"'.encode() in user.files()["index.html"]
    (option,) = re.findall(r"-a follow='\S*notes\S*'", out)
    out = user.run(*crawl_words("mirror", site.url, output="copy"), *shlex.split(option)).out
    assert set(notes) <= set(site.paths)
    assert "/notes/*" not in out
    assert "do=*" in out


def test_following_a_run_whose_pages_answer_304(user, serve):
    part = sections.chain(sections.days("/a/", 300), lambda _: "No entries.")
    site = serve(site_of(a=part))
    user.mirror(site.url)
    assert missed(site, part)
    assert "Skipped" not in user.mirror(site.url, follow="*/a/*").out
    assert not missed(site, part)


@pytest.mark.parametrize(("etags", "seed"), [(True, 0), (False, 0), (False, 1), (False, 2)])
def test_an_update_gives_the_same_result_in_any_order_of_responses(user, serve, etags, seed):
    rng = random.Random(seed)
    names = "growing", "filters", "wiki", "month_calendar"
    routes = site_of(**{it: getattr(sections, it)(f"/{it}/") for it in names})

    def late(hit, answer=routes["*"]):
        body = answer(hit)
        return body and Reply(body, delay=0 if "calendar" in hit.path else rng.choice([0, 0, 0.03, 0.1, 0.3]))

    site = serve(routes | {"*": late}, etags=etags)
    states = "SELECT url, state, reason, depth FROM pages"
    first, before = user.mirror(site.url).out, set(user.query(states))
    second = user.mirror(site.url).out
    assert set(user.query(states)) == before
    assert re.findall("follow=.*", second) == re.findall("follow=.*", first)


@pytest.mark.parametrize("etags", [True, False])
def test_an_update_goes_past_a_gap_that_a_new_page_has_shortened(user, serve, etags):
    paths = sections.days("/a/", 300)
    part = sections.chain(paths, lambda _: "No entries.")
    site = serve(site_of(a=part), etags=etags)
    user.mirror(site.url)
    assert missed(site, part)
    site.routes[paths[150]] = prose("found") + link(paths[151])
    assert "Skipped" not in user.mirror(site.url).out
    assert not missed(site, part)


def test_an_update_follows_links_that_are_nofollow_no_longer(user, serve):
    pages = {f"/show?item={it}": prose(it) for it in range(12)}
    site = serve({"/": links("/list"), "/list": "".join(link(it, rel="nofollow") for it in pages)})
    site.routes |= dict.fromkeys(pages, UNLISTED)
    assert "nofollow" in user.mirror(site.url).out
    site.routes |= pages | {"/list": "".join(map(link, pages))}
    user.mirror(site.url)
    assert set(pages) <= set(site.paths)


def test_an_update_under_new_session_ids_fetches_each_page(user, serve):
    site = serve(site_of(a=sections.sessions("/a/")))
    user.mirror(site.url)
    site.hits.clear()
    user.mirror(site.url)
    assert {it.partition("?")[0] for it in site.paths} == {"/", "/a/", "/a/one", "/a/two", "/a/three"}
    assert len(site.paths) < 60


def test_a_resumed_crawl_goes_on_with_its_runs(user, serve):
    diary = sections.archive("/diary/", 200, random.Random(1))
    site = serve(site_of(cal=sections.month_calendar("/cal/"), wiki=sections.wiki("/wiki/"), diary=diary))
    for requests in (60, 200, 350):
        process = user.launch(*crawl_words("mirror", site.url, output="copy"))
        wait_for(lambda: len(site.hits) >= requests or process.poll() is not None)  # noqa: B023
        process.kill()
        process.communicate()
    user.mirror(site.url)
    assert not missed(site, diary)
    assert sum(name.startswith("cal/") for name in user.files()) < 300


def test_a_long_stale_run_waits_behind_real_pages(user, serve):
    diary = sections.chain([f"/diary/{it}" for it in range(200)], prose)
    site = serve(site_of(cal=sections.month_calendar("/cal/"), diary=diary))
    user.mirror(site.url, max_pages=300, CONCURRENT_REQUESTS=1)
    assert not missed(site, diary)


def test_a_pattern_that_takes_over_is_named_with_its_deny(user, serve, other_user):
    def maze(hit):
        return prose(hit.path) + links(*(f"/maze/{secrets.token_hex(4)}" for _ in range(3)))

    site = serve({"/": links("/maze/a", "/about.html"), "/about.html": "us", "*": maze})
    out = user.crawl("levels", site.url, DEPTH_LIMIT=0, max_pages=1100).out
    (option,) = re.findall("-a deny=.*", out)
    other_user.run(*crawl_words("mirror", site.url, output="copy"), *shlex.split(option))
    assert set(other_user.files()) == {"index.html", "about.html"}


def test_a_flat_site_of_numbered_pages_is_not_told_to_deny_them():
    dominance = Dominance(hide_links=False)
    assert not any(dominance.warning(f"https://site.test/a{it:05}.html") for it in range(2000))


REAL = (
    sections.shop,
    sections.scans,
    sections.readings,
    sections.archive,
    sections.listing,
    lambda *args: sections.shop(*args, scripted=True, mark=canonical("/")),
    lambda folder, *args: sections.listing(folder, *args, canonical(folder)),
)
ENDLESS = (
    sections.month_calendar,
    sections.counter,
    sections.growing,
    sections.sessions,
    sections.filters,
    sections.redirects,
    sections.wiki,
)


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_sections_keeps_every_real_page_and_ends(user, serve, seed):
    rng = random.Random(seed)
    # Numbered folders have one shape, so that real and endless sections share their allowances.
    names = [f"part{it}" if seed % 2 else f"part{'abcdefg'[it]}" for it in rng.sample(range(7), 7)]
    parts = {name: rng.choice(REAL)(f"/{name}/", rng.randrange(30, 200), rng) for name in names[:4]}
    parts |= {name: rng.choice(ENDLESS)(f"/{name}/") for name in names[4:]}
    routes = site_of(**dict(sorted(parts.items())))
    for part in parts.values():
        for path in rng.sample(list(part.pages), len(part.pages) // 10):
            if isinstance(routes[path], str):
                routes[path] += links(*rng.choice(list(parts.values())).entries)
    site = serve(routes)
    user.mirror(site.url, CONCURRENT_REQUESTS=rng.choice([1, 8, 64]))
    saved = {url for (url,) in user.query("SELECT url FROM urls JOIN files USING (id)")}
    real = {site.origin + path for part in parts.values() for path in part.pages}
    assert not real - saved
    assert len(site.paths) < len(real) + 1_500


def test_traps_off(user, serve):
    site = serve({"*": links("shop/")})
    user.mirror(site.url, traps="off", DEPTH_LIMIT=30)
    assert len(site.paths) == 31
