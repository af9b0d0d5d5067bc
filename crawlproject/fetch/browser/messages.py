"""What goes into a rendering and what comes out. Importing this does not import Playwright."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple


class BrowserRequest(NamedTuple):
    url: str
    headers: dict[str, str]
    method: str = "GET"
    is_data: bool = False  # a script will read the response, as it cannot read a style or another script


class Resource(NamedTuple):
    """The end of a request's redirects."""

    status: int
    content_type: str = ""
    body: bytes = b""
    allow_origin: str = ""  # the Access-Control-Allow-Origin header


class RefusedError(Exception):
    """The crawl may not fetch this URL, or could not. The message says why."""


class NoBrowserError(Exception):
    """None is installed, or it does not start."""


type Source = Callable[[BrowserRequest], Awaitable[Resource]]


class Job(NamedTuple):
    url: str
    document: Resource
    source: Source
    search: bool = False  # also open the search box and type in it
    press_links: bool = True  # also press the elements that stand in for links
    delay: float = 0.0  # the seconds that the crawl leaves between two requests to the page's host


@dataclass(slots=True)
class Rendering:
    html: str | None = None  # None if it failed before the page was built
    links: dict[str, str] = field(default_factory=dict)  # URL: text, from every state of the page
    loaded: dict[str, str] = field(default_factory=dict)  # URL: resource type
    refused: dict[str, str] = field(default_factory=dict)  # the scripts and data that it did not get, and why
    routes: dict[str, str] = field(default_factory=dict)  # a hash such as #/guide: its HTML
    is_empty: bool = True  # it shows nothing, even with its scripts
    searched: bool = False
    problem: str = ""  # why it is not complete
