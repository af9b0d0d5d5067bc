"""Find the programs and sites that a scenario needs, installing Debian's packages where allowed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import BenchmarkError

# Debian keeps nginx in /usr/sbin, which is not on an ordinary user's path.
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/sbin"])


def need_program(name: str, package: str | None = None) -> str:
    """Return the path of a program from `package`, which by default has the program's name."""
    if not shutil.which(name, path=SEARCH_PATH):
        _install(package or name)
    path = shutil.which(name, path=SEARCH_PATH)
    if path is None:
        raise BenchmarkError(f"{name} is missing, although its package is installed")
    return path


def need_file(path: Path, package: str) -> Path:
    if not path.exists():
        _install(package)
    if not path.exists():
        raise BenchmarkError(f"{package} is installed without {path}: does dpkg exclude that folder?")
    return path


def _install(package: str) -> None:
    advice = f"{package} is missing: install it with `sudo apt-get install {package}`"
    sudo = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    print(f"Installing {package}", file=sys.stderr)
    try:
        for action in (["update"], ["install", "--yes", "--no-install-recommends", package]):
            command = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", *action]
            subprocess.run(command, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise BenchmarkError(advice) from error
