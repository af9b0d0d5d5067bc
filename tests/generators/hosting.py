"""Serves a built site on loopback, as its usual host would."""

import os
import re
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from tests.generators.building import QUIET, build
from tests.generators.recipes import RECIPES


@contextmanager
def serve(name: str, more: Mapping[str, str] | None = None) -> Iterator[str]:
    """Builds the site if need be, and gives the URL of its home page."""
    folder, host = build(name, more), RECIPES[name].host
    with _next_start(folder) if host == "next" else _static_host(folder, host == "app") as url:
        yield url


class _Files(SimpleHTTPRequestHandler):
    """Like GitHub Pages or Netlify: /a is also a.html, and a folder has no listing."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, *arguments: Any, is_app: bool, directory: str) -> None:
        self._is_app = is_app
        super().__init__(*arguments, directory=directory)

    def translate_path(self, path: str) -> str:
        file = super().translate_path(path)
        for candidate in (file, file + ".html"):
            if os.path.isfile(candidate):
                return candidate
        if os.path.isfile(os.path.join(file, "index.html")):
            return file
        return os.path.join(self.directory, "index.html" if self._is_app else "no such file")

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_: Any) -> None:
        """Browsers hang up on what they no longer need."""


@contextmanager
def _static_host(folder: Path, is_app: bool) -> Iterator[str]:
    with _Server(("127.0.0.1", 0), partial(_Files, is_app=is_app, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def _next_start(folder: Path) -> Iterator[str]:
    command = ["node", "node_modules/next/dist/bin/next", "start", "--hostname", "127.0.0.1", "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, env=os.environ | QUIET, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stdout
            announced = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stdout)
            yield next(filter(None, announced))[0] + "/"
        finally:
            server.kill()
