"""Command lines for this project's crawler."""

import sys
from collections.abc import Mapping
from pathlib import Path

from benchmarks.measure import Run, measure

CRAWLPROJECT = (sys.executable, "-m", "crawlproject")


def crawl_command(spider: str, **options: object) -> list[str]:
    """Options in capitals are settings (`-s`), and the others are spider arguments (`-a`)."""
    command = [*CRAWLPROJECT, "crawl", spider]
    for name, value in options.items():
        command += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    return command


def store(folder: Path) -> Path:
    """Where `crawl_graph` keeps its crawl."""
    return folder / "graph.sqlite"


def crawl_graph(url: str, folder: Path, env: Mapping[str, str] | None = None, **options: object) -> Run:
    """Run `graph`, by default over the whole of one host: the real sites link to the public web."""
    defaults = {"start": url, "db": store(folder), "scope": "host", "DEPTH_LIMIT": 0}
    return measure(crawl_command("graph", **defaults | options), folder, env)


def crawl_levels(url: str, folder: Path) -> Run:
    """Run `levels` over the whole of one host."""
    results = folder / "results.txt"
    return measure(crawl_command("levels", start=url, results=results, scope="host", DEPTH_LIMIT=0), folder)
