"""Real programs that make their pages on request, where the server is the limit and requests are the cost."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchmarks.bench import Bench
from benchmarks.measure import Run, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import mediawiki, php, wordpress
from benchmarks.tools import OURS, WGET, WGET2, Tool


@scenario()
def dynamic(bench: Bench) -> Iterator[Table]:
    """Requests and seconds to mirror a real MediaWiki and a real WordPress, beside wget and wget2."""
    for title, serve in (("MediaWiki", mediawiki.serve), ("WordPress", wordpress.serve)):
        with bench.folder() as folder, serve(folder) as application:
            yield _compare(bench, title, application)


def _compare(bench: Bench, title: str, application: php.Application) -> Table:
    content = {unquote(urlsplit(url).path) for url in application.content}

    def mirror(tool: Tool, folder: Path) -> tuple[Run, list[str]]:
        return tool.mirror(application.url, folder), application.take_requests()

    with bench.folder() as folder:
        mirror(OURS, folder)  # fills the program's caches, which the first tool would otherwise pay for
    turns = bench.take_turns(bench.tools(OURS, WGET, WGET2), mirror)
    requests = {tool: max(len(paths) for _, paths in runs) for tool, runs in turns.items()}
    missed = {
        tool: max(len(content - set(map(unquote, paths))) for _, paths in runs)
        for tool, runs in turns.items()
    }
    rows: list[Row] = [
        {
            "Tool": tool.title,
            "Requests": requests[tool],
            **median([run for run, _ in runs]).cells(),
            "Pages missed": missed[tool],
        }
        for tool, runs in turns.items()
    ]
    targets = [Target.at_most(0, "Pages missed", missed[OURS])] if OURS in turns else []
    if {OURS, WGET} <= turns.keys():
        targets.append(Target.at_most(0.5, "Requests as a share of wget's", requests[OURS] / requests[WGET]))
    note = (
        f"{len(content)} pages of content, served by {php.WORKERS} PHP workers."
        f" A tool that reaches {php.MAX_REQUESTS:,} requests is cut off there."
    )
    return Table(f"{title} on loopback", rows, targets, note)
