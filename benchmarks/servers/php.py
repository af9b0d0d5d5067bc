"""Serve a PHP program on loopback, unable to call out, with a log of what it was asked for."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import BenchmarkError
from benchmarks.install import need_program

HOST = "127.0.0.1"
WORKERS = 2
MAX_REQUESTS = 1_000  # between two readings of the log; then all is 404, which ends a tool that is caught
OFFLINE = (
    *("-d", "allow_url_fopen=0"),
    *("-d", "disable_functions=fsockopen,pfsockopen,stream_socket_client,curl_exec,curl_multi_exec,mail"),
)
# Files are served as they are, and any other path goes to index.php, as with the usual rewrite rules.
ROUTER = f"""<?php
$log = __DIR__ . '/requests.log';
if (substr_count(file_get_contents($log), "\\n") >= {MAX_REQUESTS}) {{
    http_response_code(404);
    exit;
}}
file_put_contents($log, $_SERVER['REQUEST_URI'] . "\\n", FILE_APPEND);
return false;
"""


@dataclass(frozen=True)
class Application:
    url: str
    log: Path
    content: Sequence[str]  # the URLs of the pages that a copy must have

    def take_requests(self) -> list[str]:
        """The paths that were asked for since the last call."""
        paths = self.log.read_text().splitlines()
        self.log.write_text("")
        return paths


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def link_entries(source: Path, folder: Path, *, but: Sequence[str]) -> None:
    """Make `folder` look like `source`, leaving out the names that the caller fills itself."""
    folder.mkdir(parents=True)
    for entry in source.iterdir():
        if entry.name not in but:
            (folder / entry.name).symlink_to(entry)


def run_script(folder: Path, *words: object, **env: str) -> str:
    command = [need_program("php"), *OFFLINE, *map(str, words)]
    done = subprocess.run(command, cwd=folder, env=_environment(folder, env), capture_output=True, text=True)
    if done.returncode:
        raise BenchmarkError(f"{words[0]} failed: {done.stdout[-1000:]}{done.stderr[-1000:]}")
    return done.stdout


@contextmanager
def running(command: Sequence[object], folder: Path, port: int, **env: str) -> Iterator[None]:
    """Run a server and its children for the length of the block, which begins once `port` is open."""
    log = folder / f"{Path(str(command[0])).name}.log"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [str(word) for word in command],
            env=_environment(folder, env),
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as process,
    ):
        while not _is_open(port):
            if process.poll() is not None:
                raise BenchmarkError(f"{command[0]} did not start: {log.read_text()[-1000:]}")
            time.sleep(0.05)
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def serve(root: Path, folder: Path, port: int, **env: str) -> Iterator[Path]:
    """Serve `root`, keeping the server's own files in `folder`. Yields the log of requests."""
    (folder / "router.php").write_text(ROUTER)
    (folder / "requests.log").touch()
    options = ["-d", "opcache.enable_cli=1", "-d", f"session.save_path={folder}", *OFFLINE]
    command = [need_program("php"), *options, "-S", f"{HOST}:{port}", "-t", root, folder / "router.php"]
    with running(command, folder, port, PHP_CLI_SERVER_WORKERS=str(WORKERS), **env):
        yield folder / "requests.log"


def _environment(folder: Path, env: dict[str, str]) -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), "TMPDIR": str(folder), **env}


def _is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
