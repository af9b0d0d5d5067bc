"""A plain breadth-first search that shares no code with the product, to check it against."""

import random
from collections import Counter
from dataclasses import dataclass
from urllib.error import HTTPError
from urllib.parse import urldefrag, urljoin
from urllib.request import ProxyHandler, build_opener

import lxml.html

from tests.server import Reply, links


@dataclass
class Graph:
    depths: dict
    links: set

    @property
    def in_degrees(self):
        counted = Counter(target for _, target in self.links)
        return {url: counted[url] for url in self.depths}

    @property
    def levels(self):
        deepest = max(self.depths.values())
        return [sorted(url for url, at in self.depths.items() if at == depth) for depth in range(deepest + 1)]


def plain(url):
    return url.removesuffix("index.html") if url.endswith("/index.html") else url


def search(start, limit=None):
    """The graph of one site without redirects. `/a/index.html` is spelt `/a/`: compare through `plain`."""
    opener = build_opener(ProxyHandler({}))
    depths, found, queue = {start: 0}, set(), [start]
    for url in queue:
        try:
            with opener.open(url) as response:
                body = response.read() if response.headers.get_content_type() == "text/html" else b""
        except HTTPError:
            continue
        hrefs = lxml.html.fromstring(b"<p>" + body).xpath("//a/@href | //area/@href | //iframe/@src")
        for href in {href.partition("#")[0] for href in hrefs}:
            target = plain(urldefrag(urljoin(url, href.strip())).url)
            if target.startswith(start) and target != url:
                found.add((url, target))
                if target not in depths and (limit is None or depths[url] < limit):
                    depths[target] = depths[url] + 1
                    queue.append(target)
    return Graph(depths, {link for link in found if link[1] in depths})


def random_routes(seed, pages=60, most_delay=0.03):
    """A site with random links, some of them broken, repeated or to self, and random delays."""
    chance = random.Random(seed)
    paths = ["/", *(f"/{chance.choice(['a', 'b', 'help'])}/p{number}.html" for number in range(1, pages))]
    routes = {}
    for number, path in enumerate(paths):
        targets = chance.choices([*paths, f"/gone{number}"], k=chance.randint(2 if number < 3 else 0, 5))
        body = f"<title>Page {number}</title>" + links(
            *(it + chance.choice(["", "", "#part"]) for it in targets)
        )
        routes[path] = Reply(body, delay=chance.choice([0, 0, chance.random() * most_delay]))
    return routes
