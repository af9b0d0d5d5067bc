"""Runs the checks that were asked for, and tells what they found."""

from collections import Counter
from collections.abc import Iterator

from crawlproject.analysis.broken import Broken, broken_urls
from crawlproject.analysis.command import say
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.analysis.verify.ignoring import IgnoreList
from crawlproject.analysis.verify.mirror import Checkup, check_mirror
from crawlproject.console import counted, size_text
from crawlproject.policy import urls

_MOST_HOSTS = 5
_MOST_MENTIONS = 5


def verify(crawl: StoredCrawl, ignored: IgnoreList | None) -> bool:
    """Whether all is well. With an ignore list, even an empty one, the site's own links are judged too."""
    faults = broken_urls(crawl.db) if ignored else []
    is_whole = True
    if crawl.root or not ignored:
        checkup = check_mirror(crawl, with_anchors=bool(ignored))
        faults += checkup.missing_anchors
        is_whole = not (checkup.damage or checkup.unreadable or (checkup.dangling and crawl.finished))
        say(*_damage_lines(checkup, crawl.finished), *_web_lines(checkup), _mirror_line(checkup, is_whole))
    if ignored is None:
        return is_whole
    left = [rest for fault in faults if (rest := ignored.remainder(fault))]
    say(*(line for fault in left for line in _fault_lines(fault)))
    if crawl.root is None:
        say("Anchors were not checked: they are read from saved files, which -a output=DIR makes.")
    if not crawl.db.get("options")["check_external"]:
        say("Links to other sites were not checked; crawl with -a external=check for that.")
    excused = f" ({len(faults) - len(left):,} ignored)" if len(left) < len(faults) else ""
    say(f"The site has {counted(len(left), 'broken URL') if left else 'no broken links'}{excused}.")
    return is_whole and not left


def _damage_lines(checkup: Checkup, finished: bool) -> Iterator[str]:
    for path, is_there, is_fetchable in checkup.damage:
        remedy = "delete it, and the next crawl" if is_there else "the next crawl"
        note = "" if is_fetchable else f" (the last crawl could not fetch it; {remedy} drops it)"
        yield f"{'changed' if is_there else 'missing'}: {path}{note}"
    for path, cause in checkup.unreadable:
        yield f"unreadable: {path} - {cause}"
    if finished:
        for target, (first, *others) in sorted(checkup.dangling.items()):
            more = f" and {counted(len(others), 'other file')}" if others else ""
            yield f"no such file: {target} (linked from {first}{more})"
    elif checkup.dangling:
        yield f"Links lead to {counted(len(checkup.dangling), 'file')} that the crawl has not saved yet."


def _web_lines(checkup: Checkup) -> Iterator[str]:
    if not checkup.web_urls:
        yield "The copy loads nothing from the web."
        return
    yield (
        f"The copy still loads {counted(len(checkup.web_urls), 'URL')} from the web,"
        f" in {counted(len(checkup.files_using_web), 'file')}:"
    )
    hosts = Counter(sorted(urls.authority_of(urls.bare(url)) for url in checkup.web_urls))
    yield from (f"  {count:,} from {host}" for host, count in hosts.most_common(_MOST_HOSTS))
    if len(hosts) > _MOST_HOSTS:
        yield f"  the rest from {counted(len(hosts) - _MOST_HOSTS, 'other host')}"


def _mirror_line(checkup: Checkup, is_whole: bool) -> str:
    checked = f"Checked {counted(checkup.files, 'file')}, {size_text(checkup.size)}"
    if is_whole:
        return f"{checked}: " + ("none is damaged." if checkup.dangling else "the copy is whole.")
    if checkup.damage:
        return f"{checked}: {len(checkup.damage):,} damaged. Run the same crawl again to repair the copy."
    return f"{checked}: the copy is not whole."


def _fault_lines(fault: Broken) -> Iterator[str]:
    yield f"broken: {fault.url} - {fault.cause}"
    for page, text, via in fault.mentions[:_MOST_MENTIONS]:
        yield f"  from {page}" + (f' "{text}"' if text else "") + (f" by way of {via}" if via else "")
    if len(fault.mentions) > _MOST_MENTIONS:
        yield f"  and {counted(len(fault.mentions) - _MOST_MENTIONS, 'other page')}"
