"""Describe the hardware and software behind a set of figures."""

import os
import platform
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks import ROOT
from benchmarks.install import SEARCH_PATH

VERSION_FLAGS = {"wget2": "--version", "wget": "--version", "httrack": "-#h", "nginx": "-v"}


def describe() -> dict[str, str]:
    cores, memory = len(os.sched_getaffinity(0)), psutil.virtual_memory().total / 2**30
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    versions = {"Python": platform.python_version(), "Scrapy": version("scrapy")}
    for program, flag in VERSION_FLAGS.items():
        if found := re.search(r"\d+\.\d+[\d.-]*", _output(program, flag)):
            versions[program] = found[0]
    return {
        "Hardware": f"{model[1] if model else platform.machine()}, {cores} cores, {memory:.0f} GiB",
        "System": f"{platform.system()} {platform.release()}",
        "Versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
        "Commit": _output("git", "describe", "--always", "--dirty").strip() or "unknown",
    }


def _output(*command: str) -> str:
    """What a command prints, or nothing if it is missing or fails."""
    try:
        env = os.environ | {"PATH": SEARCH_PATH}
        return subprocess.check_output(command, cwd=ROOT, env=env, stderr=subprocess.STDOUT, text=True)
    except OSError, subprocess.CalledProcessError:
        return ""
