"""Parts of a site, real and endless. Each takes the folder that it lives in, such as `/shop/`."""

import calendar
import datetime
import itertools
import random
import re
import secrets
import string
from dataclasses import dataclass, field
from urllib.parse import parse_qs

from tests.server import PNG, Reply, links

UNLISTED = '<meta name="robots" content="noindex,nofollow">'


@dataclass
class Section:
    entries: list  # the links that lead into it
    pages: dict = field(default_factory=dict)  # what a copy must have
    endless: object = None  # answers every other path in its folder


def site_of(**sections):
    """Routes for a home page and the sections, by the name of their folder."""

    def endless(hit):
        section = sections.get(re.split("[/?]", hit.path)[1])
        return section.endless(hit) if section and section.endless else None

    entries = [entry for section in sections.values() for entry in section.entries]
    pages = {path: page for section in sections.values() for path, page in section.pages.items()}
    return {"/": "<h1>Welcome</h1>" + links(*entries), "*": endless} | pages


def prose(seed):
    letters = random.Random(str(seed))
    return "<p>" + " ".join("".join(letters.choices(string.ascii_lowercase, k=6)) for _ in range(8)) + "</p>"


def link(target, text="next", rel=""):
    return f'<a href="{target}" rel="{rel}">{text}</a>'


def canonical(target):
    return f'<link rel="canonical" href="{target}">'


def chain(paths, body):
    """Each page is reached only through the one before it."""
    pages = {
        path: body(number) + (link(following) if following else "")
        for number, (path, following) in enumerate(itertools.zip_longest(paths, paths[1:]))
    }
    return Section(paths[:1], pages)


def days(folder, count, year=1923):
    return [f"{folder}{datetime.date(year, 1, 1) + datetime.timedelta(it):%Y/%m/%d}" for it in range(count)]


def shop(folder, count, rng, *, scripted=False, mark="", first_sold_out=5):
    """A tenth of the items is sold out, the first ones among them."""
    paths = [f"{folder}item/{rng.getrandbits(48):012x}" for _ in range(count)]
    pages = {folder: "<h1>All items</h1>" + links(*paths)}
    for number, path in enumerate(paths):
        data = f'<script>item = {{"name": "{prose(path)[3:-4]}"}}</script>' if scripted else prose(path)
        sold_out = number < first_sold_out or number % 10 == 0
        pages[path] = (mark + "<h1>No longer available</h1>" if sold_out else data) + link(
            paths[-1], "Featured"
        )
    return Section([folder], pages)


def scans(folder, count, rng):
    section = chain(days(folder, count), lambda it: f'<h1>The Gazette</h1><img src="{folder}scan/{it}.png">')
    section.pages |= {f"{folder}scan/{it}.png": PNG + rng.randbytes(8) for it in range(count)}
    return section


def readings(folder, count, rng, columns=3):
    def table(_):
        cells = "".join(f"<td>{rng.uniform(0, 40):.1f}</td>" for _ in range(columns))
        return f"<h1>Readings</h1><table><tr>{cells}</tr></table>"

    return chain(days(folder, count, 2001), table)


def archive(folder, count, rng):
    """A diary with a long silence in it."""
    silence = range(at := rng.randrange(count // 2), at + count // 3)
    return chain(
        days(folder, count, 2010), lambda it: "No entries." if it in silence else prose((folder, it))
    )


def listing(folder, count, rng, head=""):
    """Pages that hold only links, each to two posts."""
    paths = [f"{folder}?page={it}" for it in range(count // 3)]
    section = chain(paths, lambda it: head + links(f"{folder}post/{it}a", f"{folder}post/{it}b"))
    posts = [f"{folder}post/{it}{half}" for it in range(len(paths)) for half in "ab"]
    section.pages |= {path: prose(path) for path in posts}
    return section


def month_calendar(folder):
    def page(hit):
        year, month = map(int, re.findall(r"\d+", hit.path)[-2:])
        weeks = calendar.monthcalendar(year, month)
        grid = "".join("<tr>" + "".join(f"<td>{day or ''}</td>" for day in week) for week in weeks)
        steps = (divmod(year * 12 + month - 1 + step, 12) for step in (1, -1))
        footer = (
            f"Made at {datetime.datetime.now():%H:%M:%S} in {random.random():.3f} s, id {secrets.token_hex()}"
        )
        return f"<h1>{calendar.month_name[month]} {year}</h1><table>{grid}</table>{footer}" + "".join(
            link(f"{folder}{y}/{m + 1:02}", calendar.month_name[m + 1]) for y, m in steps
        )

    return Section([f"{folder}2026/01"], endless=page)


def counter(folder):
    """The year is on the page, and not in the URL."""

    def page(hit):
        year, month = divmod(number := int(hit.path.partition("=")[2]), 12)
        return f"<h1>{calendar.month_name[month + 1]} {2000 + year}</h1>" + link(f"?m={number + 1}")

    return Section([f"{folder}?m=1"], endless=page)


def growing(folder):
    page = '<img src="logo.png">' + links("shop/", "news/", "about/")
    return Section([folder], endless=lambda hit: PNG if hit.path.endswith(".png") else page)


def sessions(folder):
    def page(hit):
        menu = "".join(
            link(f"{folder}{it}?visit={secrets.token_hex(8)}", it) for it in ("one", "two", "three")
        )
        return prose(hit.path.partition("?")[0]) + menu

    return Section([folder], endless=page)


def filters(folder, *, marked=True):
    """Twelve posts, and twelve filters that combine."""
    posts = {f"{folder}post/{it}": prose((folder, it)) for it in range(12)}
    names = "red green blue small large oak elm new old cheap rare local".split()

    def page(hit):
        chosen = set(parse_qs(hit.path.partition("?")[2]))
        views = ("&".join(f"{it}=1" for it in sorted(chosen ^ {name})) for name in names)
        shown = [path for path, name in zip(posts, names, strict=True) if name not in chosen]
        return (
            f"{canonical(folder) if marked else ''}<h1>{len(shown)} posts: {', '.join(chosen)}</h1>"
            + "".join(link(path, "Read") + posts[path] * marked for path in shown).replace(
                "<p>", "<p>In short: "
            )
            + "".join(link(f"{folder}?{view}", "Filter", "nofollow" * marked) for view in views)
        )

    return Section([folder], posts, page)


def redirects(folder):
    """Each page's link leads through a redirect."""

    def page(hit):
        number = int(hit.path.partition("=")[2])
        if "go" in hit.path:
            return Reply(status=302, headers={"Location": f"{folder}show?n={number}"})
        return "Nothing here." + link(f"{folder}go?n={number + 1}")

    return Section([f"{folder}show?n=1"], endless=page)


def wiki(folder, count=30):
    """Articles, each with an edit page and a history that leads on without end."""
    titles = ["".join(it).title() for it in itertools.product("abcdef", repeat=2)][:count]
    program = f"{folder}index.php?title="
    pages = {
        folder + title: prose(title)
        + links(
            folder + titles[(number + 1) % count], *(f"{program}{title}&do={it}" for it in ("edit", "log"))
        )
        for number, title in enumerate(titles)
    }

    def tool(hit):
        return UNLISTED + prose(hit.path) + links(*(f"{hit.path}&from{it}={it}" for it in "abc"))

    return Section([folder + titles[0]], pages, tool)
