"""Runs the product as a user does, and reads what it leaves."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]


def require(found, what):
    """A missing program skips a test visibly, and fails it in CI."""
    if not found:
        (pytest.fail if os.getenv("CI") else pytest.skip)(f"{what} is not installed")
    return found


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def failures(self):
        return [line for line in self.err.splitlines() if line.startswith("! ")]


class User:
    """Someone at a terminal in an empty folder. `status=None` accepts any exit status."""

    program = (sys.executable, "-m", "crawlproject")

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.copy = folder / "copy"
        foreign = ("NEO4J_", "START_URL", "SCRAPY_")
        self.env = {
            k: v for k, v in os.environ.items() if not k.startswith(foreign) and "proxy" not in k.lower()
        }
        self.env["PYTHONPATH"] = os.pathsep.join([str(PROJECT), str(folder)])
        self.started = []

    def launch(self, *words, program=None, **popen):
        command = [*(program or self.program), *map(str, words)]
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, cwd=self.folder, env=self.env, **streams | popen))
        return self.started[-1]

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=240)
        assert "Traceback" not in (err or ""), err
        assert status is None or process.returncode == status, f"{out and out[-2000:]}\n{err}"
        return Result(process.returncode, out, err)

    def run(self, *words, status=0):
        return self.finish(self.launch(*words), status)

    def crawl(self, spider, start=None, status=0, **options):
        return self.run(*crawl_words(spider, start, **options), status=status)

    def mirror(self, start, status=0, **options):
        return self.crawl("mirror", start, status, output="copy", **options)

    def files(self):
        """The mirror, as path: bytes."""
        saved = (path for path in self.copy.rglob("*") if path.is_file())
        named = {path.relative_to(self.copy).as_posix(): path for path in saved}
        return {name: path.read_bytes() for name, path in named.items() if not name.startswith(".crawl/")}

    def levels(self, name="results.txt"):
        return [block.splitlines()[1:] for block in (self.folder / name).read_text().split("\n\n")]

    def query(self, sql, *parameters):
        """Asks the one crawl database under this folder."""
        (path,) = self.folder.rglob("*.sqlite")
        with closing(sqlite3.connect(path)) as connection:
            return connection.execute(sql, parameters).fetchall()

    def clean_up(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.communicate()


def crawl_words(spider, start=None, **options):
    """Options in capitals are settings, the others arguments."""
    words = ["crawl", spider]
    for name, value in (({"start": start} if start else {}) | options).items():
        words += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    return words
