"""The state of a mirror folder, in words."""

from collections import defaultdict
from collections.abc import Iterator

from crawlproject.analysis.verify.mirror import Checkup
from crawlproject.console import counted, size_text
from crawlproject.policy import urls

_MAX_HOSTS = 10
_MAX_URLS = 10  # of each host


def mirror_lines(checkup: Checkup, *, in_full: bool) -> Iterator[str]:
    yield from _damage_lines(checkup)
    yield from _web_lines(checkup, in_full)
    checked = f"Checked {counted(checkup.files, 'file')}, {size_text(checkup.size)}"
    if checkup.is_whole:
        yield f"{checked}: " + ("none is damaged." if checkup.dangling else "the copy is whole.")
    elif checkup.damage:
        yield f"{checked}: {len(checkup.damage):,} damaged. Run the same crawl again to repair the copy."
    else:
        yield f"{checked}: the copy is not whole."


def _damage_lines(checkup: Checkup) -> Iterator[str]:
    for path, is_there, is_fetchable in checkup.damage:
        remedy = "delete it, and the next crawl" if is_there else "the next crawl"
        note = "" if is_fetchable else f" (the last crawl could not fetch it; {remedy} drops it)"
        yield f"{'changed' if is_there else 'missing'}: {path}{note}"
    for path, cause in checkup.unreadable:
        yield f"unreadable: {path} - {cause}"
    if checkup.finished:
        for target, sources in sorted(checkup.dangling.items()):
            yield f"no such file: {target} (linked from {_files(sources[0], len(sources))})"
    elif checkup.dangling:
        yield f"Links lead to {counted(len(checkup.dangling), 'file')} that the crawl has not saved yet."


def _web_lines(checkup: Checkup, in_full: bool) -> Iterator[str]:
    if not checkup.web_urls:
        yield "The copy loads nothing from the web."
        return
    yield (
        f"The copy still loads {counted(len(checkup.web_urls), 'URL')} from the web,"
        f" in {counted(len(checkup.files_using_web), 'file')}:"
    )
    by_host = defaultdict(list)
    for url in sorted(checkup.web_urls, key=lambda it: (-checkup.web_urls[it].files, it)):
        by_host[urls.authority_of(urls.bare(url))].append(url)
    hidden = len(checkup.web_urls)
    hosts = sorted(by_host.items(), key=lambda it: (-len(it[1]), it[0]))
    for host, loaded in hosts if in_full else hosts[:_MAX_HOSTS]:
        yield f"  {len(loaded):,} from {host}"
        for url in loaded if in_full else loaded[:_MAX_URLS]:
            yield f"    {url} (in {_files(*checkup.web_urls[url])})"
            hidden -= 1
    if hidden:
        yield f"  and {counted(hidden, 'other URL')}; --all lists them"


def _files(first: str, count: int) -> str:
    return first + (f" and {counted(count - 1, 'other file')}" if count > 1 else "")
