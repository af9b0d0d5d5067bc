"""A large script-built site, rendered only while that pays and rendered whole."""

import random
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.crawler import crawl_command
from benchmarks.install import need_program
from benchmarks.measure import Run, measure, median
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from tests import generators

PAGES = 1_000
PAGES_A_CHAPTER = 40
WORDS = "lamp wick lens tower keeper beam fog horn tide reef oil glass stair rail signal ship".split()


@scenario(by_default=False)
def rendering(bench: Bench) -> Iterator[Table]:
    """A VitePress site of 1,000 pages, with render=auto and with render=all."""
    need_program("npm")
    need_program("chromium")
    with generators.serve("vitepress", _manual(PAGES)) as url:
        outcomes = bench.take_turns(("auto", "all"), lambda mode, folder: _mirror(url, mode, folder))
    runs = {mode: median(it) for mode, it in outcomes.items()}
    rows: list[Row] = [{"render": mode, **run.cells(), "Files": len(run.files)} for mode, run in runs.items()]
    targets = [
        Target.at_least(10, "Times as fast as render=all", runs["all"].seconds / runs["auto"].seconds),
        Target.at_most(0, "Files that only render=all saves", len(runs["all"].files - runs["auto"].files)),
    ]
    yield Table(f"VitePress, {PAGES:,} pages", rows, targets)


def _mirror(url: str, mode: str, folder: Path) -> Run:
    copy = folder / "copy"
    run = measure(crawl_command("mirror", start=url, output=copy, assets="host", render=mode), folder)
    saved = (path.relative_to(copy) for path in copy.rglob("*") if path.is_file())
    return replace(run, files=frozenset(path.as_posix() for path in saved if path.parts[0] != ".crawl"))


def _manual(pages: int) -> dict[str, str]:
    """Markdown sources: a home page, a page for each chapter, and the chapters' pages."""
    words, sources, home = random.Random(0), {}, "# Lighthouse\n\n"
    for chapter in range(0, pages, PAGES_A_CHAPTER):
        numbers = range(chapter, min(chapter + PAGES_A_CHAPTER, pages))
        home += f"- [Chapter {chapter}](chapter{chapter}/index.md)\n"
        sources[f"docs/chapter{chapter}/index.md"] = f"# Chapter {chapter}\n\n" + "".join(
            f"- [Page {number}](page{number}.md)\n" for number in numbers
        )
        for number in numbers:
            sections = (f"## Part {part}\n\n{' '.join(words.choices(WORDS, k=80))}\n\n" for part in range(3))
            sources[f"docs/chapter{chapter}/page{number}.md"] = f"# Page {number}\n\n" + "".join(sections)
    return sources | {"docs/index.md": home}
