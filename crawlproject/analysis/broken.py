"""The site's own faults: URLs that failed, and where its redirects lead."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from crawlproject.policy.kinds import Kind, Role
from crawlproject.store import graph
from crawlproject.store.database import Database
from crawlproject.store.routes import CURRENT_REFS


class Mention(NamedTuple):
    page: str
    text: str = ""
    via: str = ""  # the URL as linked, where that redirects to the broken one


class Broken(NamedTuple):
    url: str
    cause: str
    is_asset: bool
    mentions: list[Mention]


class Hop(NamedTuple):
    id: int
    url: str
    state: str
    status: int | None
    reason: str


def broken_urls(db: Database) -> list[Broken]:
    """Each with every document that refers to it, directly or through redirects. The most linked first."""
    failed = {
        url_id: Broken(url, reason, bool(roles & Role.ASSET), [])
        for url_id, url, reason, roles in db.execute(
            f"SELECT id, url, reason, roles FROM urls WHERE state = 'failed' AND roles != {Role.GUESS}"
        )
    }
    leads_to = {url_id: (broken, "") for url_id, broken in failed.items()}
    for first, *_, last in redirect_chains(db):
        if last.id in failed:
            leads_to[first.id] = failed[last.id], first.url
    # One question for all, since an unfinished crawl has no index by target.
    for target, page, text in db.execute(
        f"SELECT dst, url, max(text) FROM {CURRENT_REFS} WHERE dst IN (SELECT value FROM json_each(?))"
        f" AND kind NOT IN ({Kind.GUESS}, {Kind.REDIRECT}) GROUP BY url, dst ORDER BY url",
        (json.dumps(list(leads_to)),),
    ):
        broken, via = leads_to[target]
        broken.mentions.append(Mention(page, text, via))
    return sorted(failed.values(), key=lambda it: (-len(it.mentions), it.url))


def redirect_chains(db: Database) -> Iterator[list[Hop]]:
    """From each URL that redirects, to where that ends."""
    hop = f"SELECT {', '.join(Hop._fields)} FROM urls WHERE "
    for first in map(
        Hop._make, db.execute(f"{hop} state = 'redirect' AND roles != {Role.GUESS} ORDER BY url")
    ):
        steps = graph.redirect_chain(db, first.id)
        if steps:
            yield [first, *(Hop._make(db.execute(hop + "id = ?", (it,)).fetchone()) for it, _ in steps)]
