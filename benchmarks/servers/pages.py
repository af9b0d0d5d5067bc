"""Sites whose pages are computed on request, the same ones every time."""

import random
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol

Link = tuple[str, str]  # URL and text
FAN_OUT = 10
CROSS_LINKS = 10


@dataclass(frozen=True, slots=True)
class Page:
    html: bytes
    wanted: bool = False  # counted by the server, to show what a crawl's budget was spent on
    stalls: bool = False  # never answered


class GeneratedSite(Protocol):
    @property
    def addresses(self) -> Sequence[str]:
        """Where to listen. The start page is `/` at the first address."""

    def page(self, address: str, port: int, path: str) -> Page | None:
        """None means 404."""


@dataclass(frozen=True)
class Web:
    """`pages` pages with distinct text and about 20 links each, dealt out over `hosts` addresses.

    A tree makes every page reachable, and the other links go anywhere. The last `stalling` hosts
    answer robots.txt and then nothing.
    """

    pages: int
    hosts: int = 1
    stalling: int = 0

    @property
    def addresses(self) -> list[str]:
        return [self._address(host) for host in range(self.hosts)]

    def page(self, address: str, port: int, path: str) -> Page | None:
        digits = path.rpartition("-")[2].removesuffix(".html")
        number = int(digits) if digits.isdecimal() else 0
        if number >= self.pages or (address, path) != (self._address(number), _path(number)):
            return None
        children = range(number * FAN_OUT + 1, min((number + 1) * FAN_OUT + 1, self.pages))
        others = [_mix(number, salt) % self.pages for salt in range(FAN_OUT + CROSS_LINKS - len(children))]
        links = [(self._url(target, port), f"Page {target}") for target in (*children, *others)]
        stalls = number % self.hosts >= self.hosts - self.stalling
        return Page(render(f"Page {number}", number, links), stalls=stalls)

    def _address(self, number: int) -> str:
        return f"127.0.0.{1 + number % self.hosts}"

    def _url(self, number: int, port: int) -> str:
        origin = f"http://{self._address(number)}:{port}" if self.hosts > 1 else ""
        return origin + _path(number)


def render(title: str, seed: int, links: Iterable[Link], menu: Iterable[Link] = ()) -> bytes:
    """A page with about 1 kB of text that no other `seed` gives."""
    prose = _prose()
    starts = (_mix(seed, -salt) % (len(prose) - 250) for salt in range(1, 5))
    text = "".join(f"<p>{prose[start : start + 250]}</p>" for start in starts)
    return (
        f'<!doctype html><html><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><nav>{_list(menu)}</nav><main><h1>{title}</h1>{text}{_list(links)}</main></body></html>"
    ).encode()


def _list(links: Iterable[Link]) -> str:
    return "<ul>" + "".join([f'<li><a href="{url}">{text}</a></li>' for url, text in links]) + "</ul>"


def _path(number: int) -> str:
    return f"/part{number // 1000}/page-{number}.html" if number else "/"


def _mix(number: int, salt: int) -> int:
    """Scatter two numbers, far more cheaply than seeding a generator. Hashes of integers never vary."""
    return hash((number, salt)) >> 16


@cache
def _prose() -> str:
    choose = random.Random(0)
    words = ["".join(choose.choices(string.ascii_lowercase, k=choose.randint(5, 9))) for _ in range(5000)]
    return " ".join(choose.choices(words, k=100_000))
