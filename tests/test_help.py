"""What the command says of itself."""

import subprocess
import sys
from pathlib import Path

import pytest

from crawlproject import __version__


def test_the_version_and_the_commands_are_shown(user):
    assert user.run("--version").out == f"crawlproject {__version__}\n"
    listing = user.run("-h").out
    assert "  linkcheck  Check" in listing and "-m crawlproject crawl mirror -a start=URL" in listing
    assert "leave the scope (default: check)" in " ".join(user.run("linkcheck", "-h").out.split())
    assert "did you mean 'verify'?" in user.run("verfy", status=2).err


@pytest.mark.parametrize("name", ["scrapy", "crawlproject"])
def test_hints_use_the_command_that_was_typed(user, name):
    entry = (
        "scrapy.cmdline import execute as main" if name == "scrapy" else "crawlproject.__main__ import main"
    )
    script = Path(user.folder, "bin", name)
    script.parent.mkdir()
    script.write_text(f"from {entry}\nmain()")
    env = user.env | {"SCRAPY_SETTINGS_MODULE": "crawlproject.settings", "CRAWLPROJECT_RUN": ""}

    def output(*words):
        command = [sys.executable, script, *words]
        return subprocess.run(command, cwd=user.folder, env=env, capture_output=True, text=True).stdout

    assert f"Next: {name} report" in output("crawl", "graph")
    assert f"; {name} linkcheck URL checks them" in output("verify", "--broken-links")
    assert f"  {name} why [options] URL" in output("why", "-h")
