"""Runs the checks that were asked for, and tells what they found."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from crawlproject.analysis.broken import Fault, FaultRow, LinkCheck, check_links, fault_rows
from crawlproject.analysis.command import say
from crawlproject.analysis.output import standard_output
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.table_formats import write_json
from crawlproject.analysis.verify.ignoring import IgnoreList
from crawlproject.analysis.verify.mirror import Checkup, check_mirror
from crawlproject.analysis.verify.mirror_lines import mirror_lines
from crawlproject.console import counted
from crawlproject.policy.verdicts import Verdict
from crawlproject.program import command

_MAX_MENTIONS = 5


def verify_mirror(crawl: StoredCrawl, *, in_full: bool) -> bool:
    """Whether the copy is whole."""
    checkup = check_mirror(crawl, with_anchors=False)
    say(*mirror_lines(checkup, in_full=in_full))
    return checkup.is_whole


def verify_site(crawl: StoredCrawl, ignored: IgnoreList, *, in_full: bool, as_json: bool) -> bool:
    """Whether the site's links hold, and its copy is whole if there is one."""
    links, checkup = check_site(crawl)
    left = [rest for fault in links.faults if (rest := ignored.remainder(fault))]
    lines = list(mirror_lines(checkup, in_full=in_full)) if checkup else []
    if as_json:
        with standard_output() as file:
            write_json(file, FaultRow._fields, fault_rows(left))
    else:
        lines += (line for it in Verdict for line in _fault_lines(left, it, in_full))
    lines += _unchecked_lines(links)
    lines.append(_last_line(replace(links, faults=left), len(links.faults) - len(left)))
    say(*lines, stream=sys.stderr if as_json else sys.stdout)
    return (checkup is None or checkup.is_whole) and all(it.verdict == Verdict.NOT_CHECKABLE for it in left)


def check_site(crawl: StoredCrawl) -> tuple[LinkCheck, Checkup | None]:
    """A mirror's anchors are read from its files, which are checked on the way."""
    links = check_links(crawl)
    if crawl.root is None:
        return links, None
    checkup = check_mirror(crawl, with_anchors=not links.has_anchors)
    links.add_anchors(checkup.missing_anchors)
    return links, checkup


def caveats(links: LinkCheck) -> Iterator[str]:
    if unchecked := sum(it.total for it in links.unchecked):
        yield f"{counted(unchecked, 'URL')} not checked"
    if not links.has_anchors:
        yield "anchors not checked"


def _fault_lines(faults: list[Fault], verdict: Verdict, in_full: bool) -> Iterator[str]:
    for fault in faults:
        if fault.verdict != verdict:
            continue
        yield f"{verdict}: {fault.url} - {fault.cause}"
        shown = fault.mentions if in_full else fault.mentions[:_MAX_MENTIONS]
        for it in shown:
            text, via = it.text and f' "{it.text}"', it.via and f" by way of {it.via}"
            yield f"  from {it.page}{text}{via}" + (f", {it.times:,} times" if it.times > 1 else "")
        if hidden := len(fault.mentions) - len(shown):
            yield f"  and {counted(hidden, 'other page')}; --all lists them"


def _unchecked_lines(links: LinkCheck) -> Iterator[str]:
    for reason, count, remedy in links.unchecked:
        yield f"Not checked: {counted(count, 'URL')} ({reason})" + (f"; try {remedy}" if remedy else "")
    if not links.has_anchors:
        yield f"Anchors were not checked; {command('linkcheck URL')} checks them."


def _last_line(links: LinkCheck, ignored: int) -> str:
    broken, missing, unknown = (sum(it.verdict == verdict for it in links.faults) for verdict in Verdict)
    found = [counted(broken, "broken URL")] if broken else []
    found += [f"{missing:,} probably missing"] if missing else []
    line = f"Checked {counted(links.checked, 'URL')}: {' and '.join(found) or 'no broken links'}"
    unchecked = sum(it.total for it in links.unchecked)
    open_ends = [f"{unknown:,} not checkable"] if unknown else []
    open_ends += [f"{unchecked:,} more not checked"] if unchecked else []
    line += " among them" if unchecked and not found else ""
    line += f" ({ignored:,} ignored)" if ignored else ""
    return "; ".join([line, *open_ends]) + "."
