#!/usr/bin/env python3
"""Run a Neo4j Community server on loopback, fetching it from Maven Central the first time.

Needs Java 17 or later, and Maven for the download. From Python:

    with temporary_server() as server:
        driver = GraphDatabase.driver(server.uri, auth=server.auth)
"""

import argparse
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

VERSION = "5.26.30"
USER = "neo4j"
LOOPBACK = "127.0.0.1"
MIN_JAVA = 17
MIN_PASSWORD_LENGTH = 8  # Neo4j's own rule
START_SECONDS = 180
STOP_SECONDS = 60

POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>neo4j-server</artifactId><version>1</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{VERSION}</version>
  </dependency></dependencies>
</project>
"""

# The usage report is off, so that the server calls no one. The quiet period would add 10 s to each stop.
CONFIG = """\
server.bolt.listen_address={address}
server.bolt.advertised_address={address}
server.http.enabled=false
dbms.security.auth_enabled={auth}
dbms.usage_report.enabled=false
client.allow_telemetry=false
internal.dbms.bolt.netty_server_shutdown_quiet_period=0
db.tx_log.preallocate=false
"""


class Neo4jError(Exception):
    """The server could not be fetched or started. The message says what to mend."""


def cache_folder() -> Path:
    """Where the jars are kept. They are GPL, so they stay out of the project."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "crawlproject"


def fetch() -> Path:
    """Return the folder of Neo4j's jars, downloading them unless they are cached."""
    jars = cache_folder() / f"neo4j-{VERSION}"
    if jars.is_dir():
        return jars
    mvn = _program("mvn", "Maven", "maven")
    _java()
    print(f"Fetching Neo4j {VERSION} into {jars}", file=sys.stderr)
    jars.parent.mkdir(parents=True, exist_ok=True)
    # Download aside, then rename: an interrupted download must not look complete.
    with tempfile.TemporaryDirectory(dir=jars.parent) as work:
        Path(work, "pom.xml").write_text(POM)
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=lib"]
        _run([mvn, "--batch-mode", "--quiet", *goal], Path(work), "Maven could not fetch Neo4j")
        try:
            Path(work, "lib").rename(jars)
        except OSError:
            if not jars.is_dir():  # else another process fetched it meanwhile
                raise
    return jars


class Neo4jServer:
    """A server whose data and logs live in `folder`. A `password` of None turns authentication off.

    `config` holds further lines for neo4j.conf.
    """

    user = USER

    def __init__(self, folder: Path, port: int, password: str | None, config: str = "") -> None:
        if password is not None and len(password) < MIN_PASSWORD_LENGTH:
            raise Neo4jError(f"the password needs at least {MIN_PASSWORD_LENGTH} characters")
        self.folder = folder.resolve()
        self.port = port
        self.password = password
        self.uri = f"bolt://{LOOPBACK}:{port}"
        self._config = config
        self._console = self.folder / "console.log"
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def auth(self) -> tuple[str, str] | None:
        """The `auth` argument for the driver."""
        return None if self.password is None else (USER, self.password)

    @property
    def env(self) -> dict[str, str]:
        """The environment variables that point a crawl at this server."""
        login = {} if self.password is None else {"NEO4J_USER": USER, "NEO4J_PASSWORD": self.password}
        return {"NEO4J_URI": self.uri, **login}

    @property
    def has_data(self) -> bool:
        """Whether a server has run in this folder before, which fixes its password."""
        return (self.folder / "data" / "databases" / "system").exists()

    def start(self) -> None:
        """Return once the server answers queries. After `stop`, it comes back with its port and data."""
        if self._process is not None:
            return
        opens = [
            f"--add-opens=java.base/{name}=ALL-UNNAMED" for name in ("java.nio", "java.io", "sun.nio.ch")
        ]
        java = [_java(), "-cp", str(fetch() / "*"), *opens]
        _claim_port(self.port)
        self._configure(java)
        folders = [f"--home-dir={self.folder}", f"--config-dir={self.folder / 'conf'}"]
        with self._console.open("wb") as console:
            self._process = subprocess.Popen(
                [*java, "org.neo4j.server.CommunityEntryPoint", *folders, "--console-mode"],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=subprocess.STDOUT,
            )
        try:
            self._await_start(self._process)
        except BaseException:
            self.stop(kill=True)
            raise

    def stop(self, *, kill: bool = False) -> None:
        """Shut the server down cleanly, or with `kill` at once, as a crash would."""
        if self._process is None:
            return
        if not kill:
            self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(STOP_SECONDS)
        self._process.kill()
        self._process.wait()
        self._process = None

    def wait(self) -> None:
        """Block while the server runs. Its ending unasked is an error."""
        if self._process is not None:
            self._process.wait()
            raise self._failure("Neo4j stopped")

    def _configure(self, java: list[str]) -> None:
        config = self.folder / "conf" / "neo4j.conf"
        config.parent.mkdir(parents=True, exist_ok=True)
        auth = str(self.password is not None).lower()
        config.write_text(CONFIG.format(address=f"{LOOPBACK}:{self.port}", auth=auth) + self._config)
        if self.password is not None and not self.has_data:
            admin = [*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", "--", self.password]
            env = {"NEO4J_HOME": str(self.folder), "NEO4J_CONF": str(config.parent)}
            _run(admin, self.folder, "Neo4j did not take the password", env)

    def _await_start(self, process: subprocess.Popen[bytes]) -> None:
        # The port opens before the database is online, so the log is the better sign.
        deadline = time.monotonic() + START_SECONDS
        while b" Started." not in self._console.read_bytes():
            if process.poll() is not None or time.monotonic() > deadline:
                raise self._failure("Neo4j did not start")
            time.sleep(0.1)

    def _failure(self, what: str) -> Neo4jError:
        return Neo4jError(f"{what}; see {self._console}\n{_gist(self._console.read_text(errors='replace'))}")


@contextmanager
def temporary_server(*, auth: bool = True, config: str = "") -> Iterator[Neo4jServer]:
    """Yield a running, empty server on a free port, and delete its data afterwards."""
    with tempfile.TemporaryDirectory(prefix="neo4j-") as folder:
        server = Neo4jServer(Path(folder), _claim_port(0), secrets.token_hex(12) if auth else None, config)
        server.start()
        try:
            yield server
        finally:
            server.stop(kill=True)  # the data is about to go, so a clean shutdown would only cost time


def _claim_port(port: int) -> int:
    """Check that `port` is free and return it; 0 picks one."""
    try:
        with socket.create_server((LOOPBACK, port)) as probe:
            return int(probe.getsockname()[1])
    except (OSError, OverflowError) as error:
        raise Neo4jError(f"cannot listen on port {port}; choose another with --port ({error})") from error


def _program(name: str, product: str, debian_package: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise Neo4jError(f"{name} was not found: install {product} (on Debian: apt install {debian_package})")
    return path


def _java() -> str:
    java = _program("java", f"Java {MIN_JAVA} or later", "default-jre-headless")
    version = re.search(r'version "(\d+)', _run([java, "-version"], None, "java does not run"))
    if version and int(version[1]) < MIN_JAVA:
        raise Neo4jError(f"Neo4j needs Java {MIN_JAVA} or later, and {java} is older")
    return java


def _run(command: list[str], cwd: Path | None, failure: str, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, cwd=cwd, env=os.environ | (env or {}), capture_output=True, check=False)
    output = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        raise Neo4jError(f"{failure}:\n{_gist(output)}")
    return output


def _gist(output: str) -> str:
    """The last lines of a Java program's output, without its stack frames."""
    return "\n".join([line for line in output.splitlines() if not line.startswith("\t")][-12:])


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--port", type=int, default=7687, help="Bolt port (default: %(default)s)")
    parser.add_argument(
        "--data", type=Path, default=Path(".crawl/neo4j"), help="data folder (default: %(default)s)"
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument(
        "--password",
        default=os.environ.get("NEO4J_PASSWORD") or None,
        help=f"password of the user {USER}, set when the data folder is new (default: $NEO4J_PASSWORD)",
    )
    choice.add_argument("--no-auth", action="store_true", help="let every local user in without a password")
    choice.add_argument("--fetch", action="store_true", help="only download the server, and print its folder")
    return parser


def _serve(server: Neo4jServer) -> None:
    if server.password is not None and server.has_data:
        print(f"{server.folder} keeps the password that it was first started with.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.start()
        print(f"Neo4j {VERSION} is running, with its data in {server.folder}. Ctrl-C stops it.")
        login = "" if server.password is None else f" NEO4J_USER={USER} NEO4J_PASSWORD=..."
        print(f"To crawl into it, set NEO4J_URI={server.uri}{login}", flush=True)
        server.wait()
    except KeyboardInterrupt:
        pass
    finally:
        server.stop()


def main() -> None:
    parser = _parser()
    args = parser.parse_args()
    try:
        if args.fetch:
            print(fetch())
        elif args.no_auth or args.password is not None:
            _serve(Neo4jServer(args.data, args.port, None if args.no_auth else args.password))
        else:
            parser.error("give --password, set NEO4J_PASSWORD, or choose --no-auth")
    except (Neo4jError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
