"""Endless sites end by themselves, and long real ones stay whole."""

import calendar
import itertools
import re
import secrets

import pytest

from tests.server import Reply, links


def number_in(hit):
    return int(re.findall(r"-?\d+", hit.path)[-1])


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


def month_page(hit):
    year, month = map(int, re.findall(r"\d+", hit.path)[:2])
    steps = (divmod(year * 12 + month - 1 + step, 12) for step in (1, -1))
    return f"<h1>{calendar.month_name[month]} {year}</h1><pre>{calendar.month(year, month)}</pre>" + "".join(
        f'<a href="/events/{y}/{m + 1:02}">{calendar.month_name[m + 1]}</a>' for y, m in steps
    )


def test_a_calendar_ends_and_is_named(user, serve):
    site = serve({"/": links("/events/2026/01", "/about"), "/about": "us", "*": month_page})
    result = user.mirror(site.url)
    assert len(site.paths) < 200
    assert f"  {site.url}events/*/*" in result.out.splitlines()


def test_a_calendar_that_only_counts(user, serve):
    site = serve(
        {"*": lambda hit: f'<h1>{number_in(hit)}</h1><a href="?m={number_in(hit) + 1}">Next month</a>'}
    )
    assert "?m=*" in user.mirror(site.url + "c?m=1").out
    assert len(site.paths) < 100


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
    assert "?v=*" in user.crawl("graph", site.url, DEPTH_LIMIT=0, scope="host").out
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
    assert "trap" not in user.mirror(site.url).out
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


def test_traps_off(user, serve):
    site = serve({"*": links("shop/")})
    user.mirror(site.url, traps="off", DEPTH_LIMIT=30)
    assert len(site.paths) == 31
