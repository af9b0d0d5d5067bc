"""The one item: what became of a URL."""

from dataclasses import dataclass, field
from typing import Self

from crawlproject.engine.attempt import Attempt
from crawlproject.policy.kinds import State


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

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        lease = attempt.lease
        page = cls(
            url=lease.url,
            state=str(attempt.state or State.FAILED),
            reason=str(attempt.reason),
            status=attempt.status,
            depth=lease.depth,
            priority=lease.priority if lease.page else None,
            media_type=attempt.media_type,
            size=attempt.size,
            title=lease.title if attempt.unchanged else attempt.parsed.page.title or None,
            location=attempt.location or None,
            unchanged=attempt.unchanged,
            links=list(attempt.parsed.links),
        )
        # Not a field, so that feeds leave it out.
        page.__dict__["attempt"] = attempt
        return page


def attempt_of(item: object) -> Attempt | None:
    return item.__dict__.get("attempt") if isinstance(item, Page) else None
