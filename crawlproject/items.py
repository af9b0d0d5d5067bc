"""The one item: what became of a URL."""

from dataclasses import dataclass, field
from typing import Self

from crawlproject.engine.attempt import Attempt
from crawlproject.policy.urls import QueryPolicy


@dataclass
class Page:
    url: str
    state: str  # done, redirect, failed, checked or skipped
    reason: str
    status: int | None
    depth: int | None  # the shortest route known so far; None for an asset or an orphan
    priority: int | None
    media_type: str | None
    size: int | None
    title: str | None
    location: str | None  # where a redirect leads
    unchanged: bool  # an update found it as it was, so it comes without links
    links: list[str] = field(repr=False)
    file: str | None = None  # its path in the mirror
    id: int | None = None  # its row in the store, by which the pipelines find its copy and its links

    @classmethod
    def of(cls, attempt: Attempt, query: QueryPolicy) -> Self:
        lease, outcome = attempt.lease, attempt.outcome
        assert outcome
        known = lease if outcome.unchanged else attempt.content
        location, mark, fragment = outcome.location.partition("#")
        return cls(
            url=lease.url,
            state=str(outcome.state),
            reason=str(outcome.reason),
            status=outcome.status,
            depth=lease.depth,
            priority=lease.priority if lease.page else None,
            media_type=known.media_type if known else None,
            size=known.size if known else None,
            title=lease.title if outcome.unchanged else attempt.parsed.page.title or None,
            location=query.clean(location) + mark + fragment if location else None,
            unchanged=outcome.unchanged,
            links=[] if outcome.unchanged else list(attempt.parsed.links),
            id=lease.id,
        )
