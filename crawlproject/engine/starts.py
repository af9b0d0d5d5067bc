"""Where a crawl begins: one URL, or a list of them."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from scrapy.settings import BaseSettings

from crawlproject.fetch import sample
from crawlproject.policy import urls
from crawlproject.store import location


class Starts(NamedTuple):
    urls: tuple[str, ...]
    logins: dict[str, tuple[str, str]]  # by origin
    note: str | None  # where the start came from, if the user did not give it


def read_starts(typed: Sequence[str], query: urls.QueryPolicy, settings: BaseSettings) -> Starts:
    note = None
    if not typed:
        default, note = _default_start(settings)
        typed = [default]
    starts: dict[str, str] = {}
    logins = {}
    for text in typed:
        url, login = urls.split_login(urls.typed_url(text))
        url = query.clean(url)
        starts.setdefault(urls.identity(url), url)
        if login:
            logins[urls.origin_of(url)] = login
    if settings["HTTPAUTH_USER"] or settings["HTTPAUTH_PASS"]:
        first = next(iter(starts.values()))
        logins[urls.origin_of(first)] = settings["HTTPAUTH_USER"], settings["HTTPAUTH_PASS"]
    return Starts(tuple(starts.values()), logins, note)


def _default_start(settings: BaseSettings) -> tuple[str, str | None]:
    if typed := settings["START_URL"] or os.getenv("START_URL"):
        return typed, None
    last = location.last_crawl()
    if last and last.start != sample.START:
        return last.start, f"the last crawl's start, {last.start}"
    return sample.START, "the built-in sample site"
