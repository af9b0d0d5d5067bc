"""A real Dask scheduler and its workers, each a process on loopback, and a crawl to try on them."""

import json
import os
import re
import subprocess
import sys

from tests.reference import random_routes
from tests.running import PROJECT, crawl_words, wait_for
from tests.server import PNG, Reply, links, redirect


class Dask:
    """`config` is Dask's, as environment variables."""

    def __init__(self, folder, protocol="tcp", **config):
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._protocol, self._config = folder, protocol, config
        self.processes = {}
        contact = folder / "scheduler.json"
        # The scheduler does without the project.
        self.scheduler = self._start(
            "scheduler", "", "dask_scheduler", "--port=0", "--dashboard-address=127.0.0.1:0",
            f"--scheduler-file={contact}",
        )  # fmt: skip
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        self.address = json.loads(contact.read_text())["address"]

    def add_workers(self, *names, project=PROJECT):
        for name in names:
            self._start(
                name, project, "dask_worker", self.address, f"--name={name}", "--nthreads=1", "--no-nanny",
                "--dashboard-address=127.0.0.1:0", f"--local-directory={self._folder}",
            )  # fmt: skip
        wait_for(lambda: all("Registered to" in self.log(name) for name in names))
        return self

    def log(self, name):
        return (self._folder / f"{name}.log").read_text()

    def kill(self, *names):
        for name in names:
            self.processes[name].kill()
            self.processes[name].wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill(*self.processes)

    def _start(self, name, project, program, *words):
        command = [sys.executable, "-m", f"distributed.cli.{program}", *words]
        command += ["--host=127.0.0.1", f"--protocol={self._protocol}", "--no-dashboard"]
        env = os.environ | {"PYTHONPATH": str(project)} | self._config
        with (self._folder / f"{name}.log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                command, cwd=self._folder, env=env, stdout=log, stderr=log
            )
        return self.processes[name]


def varied_routes():
    """Random pages, and one of each kind of answer."""
    routes = random_routes(seed=7, pages=80)
    extras = {
        "/moved": redirect("/latin.html#top", 301),
        "/latin.html": Reply("<a href='/café'>café</a>".encode("latin-1"), type="text/html; charset=latin1"),
        "/untyped": Reply("<html>" + links("/A.html", "/a.html"), type=""),
        "/A.html": links("/a.html"),
        "/a.html": links("/A.html"),
        "/empty.html": "",
        "/data.csv": "a,b",
        "/styled.html": '<link rel=stylesheet href="/s.css"><script src="/s.js"></script>',
    }
    routes["/"].body += links(*extras)
    return routes | extras | {"/s.css": "a { background: url(/dot.png) }", "/s.js": "go()", "/dot.png": PNG}


def crawl_all(user, start, wait=True, **options):
    """One crawl that gives all three results."""
    crawl = user.launch(*crawl_words("mirror", start, output="copy", results="results.txt", **options))
    return user.finish(crawl) if wait else crawl


def all_results(user):
    """The mirror, the levels, and the graph as the store has it."""
    nodes = user.query(
        "SELECT url, state, reason, status, depth, title, media_type, size FROM urls ORDER BY url"
    )
    edges = user.query(
        "SELECT a.url, b.url, kind FROM refs JOIN urls a ON a.id = src JOIN urls b ON b.id = dst"
        " ORDER BY 1, 2, 3"
    )
    return {"mirror": user.files(), "levels": user.levels(), "nodes": nodes, "edges": edges}


def stat(user, name):
    """One of the statistics that end the file `log`."""
    log = (user.folder / "log").read_text()
    assert "Dumping Scrapy stats" in log
    found = re.search(rf"'cluster/{name}': (\d+)", log)
    return int(found[1]) if found else 0
