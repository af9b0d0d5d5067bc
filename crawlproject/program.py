"""The command as the user typed it, for hints that can be pasted."""

import argparse
import os
import sys
from pathlib import Path


def program() -> str:
    started = Path(sys.argv[0])
    if started.stem == "__main__":
        name = f"{Path(sys.orig_argv[0]).name} -m {started.parent.name}"
    else:
        name = "scrapy" if started.stem == "scrapy" else "crawlproject"
    # The `run` script names itself, since only it puts the command on the PATH.
    return f"{os.getenv('CRAWLPROJECT_RUN', '')} {name}".lstrip()


def command(words: str) -> str:
    return f"{program()} {words}"


def name_in_usage(parser: argparse.ArgumentParser) -> None:
    """Scrapy begins each command's usage line with its own name."""
    parser.prog = program()
    parser.usage = (parser.usage or "").replace("scrapy", parser.prog.replace("%", "%%"), 1)
