"""The one item: what became of a URL."""

from dataclasses import dataclass, field
from typing import Self

from crawlproject.core.kinds import State
from crawlproject.session.visit import Visit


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
    def of(cls, visit: Visit) -> Self:
        lease = visit.lease
        page = cls(
            url=lease.url,
            state=str(visit.state or State.FAILED),
            reason=str(visit.reason),
            status=visit.status,
            depth=lease.depth,
            priority=lease.priority if lease.page else None,
            media_type=visit.media_type,
            size=visit.size,
            title=lease.title if visit.unchanged else visit.reading.title or None,
            location=visit.location or None,
            unchanged=visit.unchanged,
            links=list(visit.reading.links),
        )
        # Not a field, so that feeds leave it out.
        page.__dict__["visit"] = visit
        return page


def visit_of(item: object) -> Visit | None:
    return item.__dict__.get("visit") if isinstance(item, Page) else None
