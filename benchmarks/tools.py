"""The tools that mirror a site: link conversion on, throttles off, and confined to the start's host."""

import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.crawler import crawl_command
from benchmarks.install import need_program
from benchmarks.measure import Run, measure

WGET_SAW_BROKEN_LINK = 8  # an exit status; every real site has such links
BOOKKEEPING = {".crawl", "hts-cache", "hts-log.txt", "backblue.gif", "fade.gif"}


@dataclass(frozen=True)
class Job:
    """A site to mirror. Without `connections`, each tool opens as many as it does by default."""

    url: str
    output: Path
    ca_file: Path | None = None
    connections: int | None = None


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    command: Callable[[Job], list[str]]
    ok: tuple[int, ...] = (0,)

    def __str__(self) -> str:
        return self.title

    def mirror(
        self, url: str, folder: Path, ca_file: Path | None = None, connections: int | None = None
    ) -> Run:
        """Mirror `url` into a subfolder of `folder`, the same one each time."""
        job = Job(url, folder / "copy", ca_file, connections)
        env = {"SSL_CERT_FILE": str(ca_file)} if ca_file else {}
        run = measure(self.command(job), folder, env, self.ok)
        return replace(run, files=frozenset(_saved_files(job.output)))


def _saved_files(output: Path) -> Iterator[str]:
    for folder, subfolders, names in os.walk(output):
        subfolders[:] = set(subfolders) - BOOKKEEPING
        prefix = os.path.relpath(folder, output)
        yield from (f"{prefix}/{name}" for name in names if name not in BOOKKEEPING)


def _option(prefix: str, value: object) -> list[str]:
    return [] if value is None else [f"{prefix}{value}"]


def _ours(job: Job) -> list[str]:
    limit = {} if job.connections is None else {"CONCURRENT_REQUESTS_PER_DOMAIN": job.connections}
    return crawl_command("mirror", start=job.url, output=job.output, assets="host", **limit)


def _wget_family(program: str, job: Job, *options: str) -> list[str]:
    recursion = ["-r", "-l", "inf", "-p", "-k"]
    output = ["--quiet", "--no-host-directories", "-P", str(job.output)]
    trust = _option("--ca-certificate=", job.ca_file)
    return [need_program(program), *recursion, *output, *trust, *options, job.url]


def _wget(job: Job) -> list[str]:
    return _wget_family("wget", job, "--compression=auto")


def _wget2(job: Job) -> list[str]:
    return _wget_family("wget2", job, "--no-ocsp", *_option("--max-threads=", job.connections))


def _httrack(job: Job) -> list[str]:
    unthrottled = ["--disable-security-limits", "--max-rate=0", "--connection-per-second=0"]
    output = ["-O", str(job.output), "--quiet", "-I0", "-%i0"]
    one_host = ["-*", f"+{urlsplit(job.url).netloc}/*"]
    sockets = _option("--sockets=", job.connections)
    return [need_program("httrack"), job.url, *output, *unthrottled, *sockets, *one_host]


def _plain(job: Job) -> list[str]:
    limit = _option("--connections=", job.connections)
    return [sys.executable, "-m", "benchmarks.plain_spider", job.url, str(job.output), *limit]


OURS = Tool("ours", "crawlproject", _ours)
WGET2 = Tool("wget2", "wget2", _wget2, ok=(0, WGET_SAW_BROKEN_LINK))
WGET = Tool("wget", "wget", _wget, ok=(0, WGET_SAW_BROKEN_LINK))
HTTRACK = Tool("httrack", "HTTrack", _httrack)
PLAIN = Tool("plain", "plain CrawlSpider", _plain)
TOOLS = {tool.name: tool for tool in (OURS, WGET2, WGET, HTTRACK, PLAIN)}
