"""What a crawl does to a small server behind an HTTP/2 proxy, as another visitor feels it."""

import statistics
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.bench import Bench
from benchmarks.report import Row, Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers import nginx
from benchmarks.tools import OURS, WGET2, Tool

WORKERS, PAGE_SECONDS, PAGES = 4, 0.05, 600


class _Application(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self) -> None:
        super().__init__((nginx.HOST, 0), _Page)
        self.workers = ThreadPoolExecutor(WORKERS)
        self.crawled: list[float] = []  # when each page was finished


class _Page(BaseHTTPRequestHandler):
    server: _Application

    def do_GET(self) -> None:
        self.server.workers.submit(time.sleep, PAGE_SECONDS).result()
        if self.path.endswith(".html"):
            self.server.crawled.append(time.monotonic())
        names = [f"{first}{second}" for first in "abcdefghijklmnopqrstuvwxy" for second in range(PAGES // 25)]
        body = (
            "".join(f'<a href="/{name}.html">{name}</a>' for name in names) if self.path == "/" else self.path
        )
        self.send_response(404 if self.path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


@scenario()
def small_server(bench: Bench) -> Iterator[Table]:
    """Four workers at 50 ms a page behind nginx with HTTP/2: the crawl's rate, and a visitor's wait."""
    figures = {tool: _measure(bench, tool) for tool in bench.tools(OURS, WGET2)}
    wait_title, share_title = "Visitor's wait / idle", "Per cent of the server's rate"
    rows: list[Row] = [
        {"Tool": tool.title, wait_title: wait, share_title: share} for tool, (wait, share) in figures.items()
    ]
    targets = []
    if OURS in figures:
        wait, share = figures[OURS]
        targets = [Target.at_most(2.5, wait_title, wait), Target.at_least(80, share_title, share)]
    yield Table(f"{PAGES} pages from {WORKERS} workers", rows, targets)


def _measure(bench: Bench, tool: Tool) -> tuple[float, float]:
    with _Application() as application, bench.folder() as folder, bench.folder() as cwd:
        threading.Thread(target=application.serve_forever, daemon=True).start()
        with nginx.proxy(application.server_port, folder) as server, ThreadPoolExecutor(1) as runner:
            idle, waits = server.measure_delay(path="/visit"), []
            crawl = runner.submit(tool.mirror, server.url, cwd, server.ca_file)
            while not crawl.done():
                if application.crawled:
                    waits.append(server.measure_delay(1, "/visit"))
                time.sleep(0.2)
            crawl.result()
        application.shutdown()
    rate = (len(application.crawled) - 1) / (application.crawled[-1] - application.crawled[0])
    return statistics.median(waits) / idle, 100 * rate * PAGE_SECONDS / WORKERS
