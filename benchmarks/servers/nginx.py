"""Serve a real site with nginx, optionally with a delay, TLS, HTTP/2, gzip and a capped link."""

import gzip
import os
import shutil
import socket
import ssl
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.install import need_file, need_program
from benchmarks.servers import certificates, link
from benchmarks.sites import Site

HOST = "127.0.0.1"
ECHO_MODULE = Path("/usr/lib/nginx/modules/ngx_http_echo_module.so")
COMPRESSIBLE = (".html", ".css", ".js", ".svg", ".txt")

# One process, which keeps the caller's rights and so can read a private scratch folder.
# `rewrite` stands in for `index`, whose internal redirect would be delayed a second time.
CONFIG = """
{modules}
daemon off;
master_process off;
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    include /etc/nginx/mime.types;
    default_type application/octet-stream;
    log_format status $status;
    access_log statuses.log status;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    log_not_found off;
    sendfile on;
    keepalive_requests 1000000;
    server {{
        listen {host}:{port} {tls};
        {content}
    }}
}}
"""
FILES = 'root "{root}"; gzip_static {gzip}; rewrite ^(.*)/$ $1/index.html; {delay}'
TLS = "; ssl_protocols TLSv1.2 TLSv1.3; ssl_certificate server.pem; ssl_certificate_key server.key"
# Handing over to the static module keeps ETag, 304 and sendfile working.
DELAY = "location / {{ echo_sleep {seconds}; echo_exec @files; }} location @files {{ }}"


@dataclass(frozen=True)
class Serving:
    delay_ms: int = 0
    tls: bool = False
    gzip: bool = False
    http2: bool = False  # offered over TLS
    mbits: int = 0  # the link's speed; 0 means no cap

    def __str__(self) -> str:
        features = {
            "TLS": self.tls,
            "HTTP/2": self.http2,
            "gzip": self.gzip,
            f"{self.mbits} Mbit/s": self.mbits,
        }
        extras = ", ".join(name for name, used in features.items() if used)
        return (f"at {self.delay_ms} ms" if self.delay_ms else "on loopback") + (extras and f", {extras}")


LOOPBACK = Serving()
NETWORK = Serving(delay_ms=30)
PUBLIC = Serving(delay_ms=100, tls=True, gzip=True, http2=True)


@dataclass(frozen=True)
class Server:
    port: int
    ca_file: Path | None
    log: Path

    @property
    def url(self) -> str:
        return f"{'https' if self.ca_file else 'http'}://{HOST}:{self.port}/"

    def take_statuses(self) -> Counter[int]:
        """Count the answers since the last call, by status."""
        statuses = Counter(map(int, self.log.read_text().split()))
        self.log.write_text("")
        return statuses

    def measure_delay(self, requests: int = 20, path: str = "/") -> float:
        """The median seconds that an answer takes on an open connection."""
        connection = (
            HTTPSConnection(HOST, self.port, context=ssl.create_default_context(cafile=self.ca_file))
            if self.ca_file
            else HTTPConnection(HOST, self.port)
        )
        times = []
        with closing(connection):
            connection.connect()
            for _ in range(requests):
                started = time.perf_counter()
                connection.request("GET", path)
                connection.getresponse().read()
                times.append(time.perf_counter() - started)
        return statistics.median(times)


@contextmanager
def serve(site: Site, folder: Path, serving: Serving = LOOPBACK) -> Iterator[Server]:
    """Serve `site` on a free port, keeping nginx's own files in the empty `folder`."""
    root = site.install()
    if serving.gzip:
        root = Path(shutil.copytree(root, folder / "site", copy_function=_link_and_compress))
    else:
        _warm_cache(root)
    delay = DELAY.format(seconds=serving.delay_ms / 1000) if serving.delay_ms else ""
    content = FILES.format(root=root, gzip="on" if serving.gzip else "off", delay=delay)
    with _running(content, folder, serving) as server:
        if serving.mbits:
            with link.capped(HOST, server.port, serving.mbits * 1_000_000) as port:
                yield replace(server, port=port)
        else:
            yield server


def proxy(port: int, folder: Path) -> AbstractContextManager[Server]:
    """Stand in front of the server at `port`, with TLS and HTTP/2."""
    return _running(
        f"location / {{ proxy_pass http://{HOST}:{port}; }}", folder, Serving(tls=True, http2=True)
    )


@contextmanager
def _running(content: str, folder: Path, serving: Serving) -> Iterator[Server]:
    nginx = need_program("nginx")
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    ca_file = certificates.issue(folder, HOST) if serving.tls else None
    (folder / "nginx.conf").write_text(_config(content, port, serving))
    errors = folder / "errors.log"
    with subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf", "-e", errors]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # written once the port is open
                if process.poll() is not None:
                    raise BenchmarkError(f"nginx did not start: {errors.read_text()}")
                time.sleep(0.01)
            yield Server(port, ca_file, folder / "statuses.log")
        finally:
            process.kill()


def _config(content: str, port: int, serving: Serving) -> str:
    modules = f"load_module {need_file(ECHO_MODULE, 'libnginx-mod-http-echo')};" if serving.delay_ms else ""
    tls = f"ssl{' http2' if serving.http2 else ''}{TLS}" if serving.tls else ""
    return CONFIG.format(modules=modules, host=HOST, port=port, tls=tls, content=content)


def _link_and_compress(source: str, copy: str) -> None:
    """Compress ahead of time, so that the server takes no CPU from the tool being timed."""
    os.symlink(source, copy)
    if source.endswith(COMPRESSIBLE):
        Path(f"{copy}.gz").write_bytes(gzip.compress(Path(source).read_bytes(), compresslevel=6))


def _warm_cache(root: Path) -> None:
    """Read every file, so that the first tool does not pay for the disk on behalf of the others."""
    for path in root.rglob("*"):
        if path.is_file():
            path.read_bytes()
