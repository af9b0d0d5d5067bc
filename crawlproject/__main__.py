"""The `crawlproject` command: `scrapy` with this project's settings, from any folder."""

import gc
import os
import sys

lazy from scrapy import cmdline

from crawlproject import __version__
lazy from crawlproject.commands.crawl import Command
lazy from crawlproject.usage import answer_without_command


def main() -> None:
    gc.set_threshold(20_000)  # imports leave little garbage, and looking for it slows the start
    words = sys.argv[1:]
    if words[:1] in (["--version"], ["-V"]):
        print(f"crawlproject {__version__}")
        return
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawlproject.settings")
    if (status := answer_without_command(words)) is not None:
        sys.exit(status)
    if words[:1] == ["crawl"] and os.environ["SCRAPY_SETTINGS_MODULE"] == "crawlproject.settings":
        # Scrapy would import every command to find this one, and with them a web server and a test runner.
        cmdline._get_commands_dict = lambda settings, inproject: {"crawl": Command()}
    cmdline.execute()


if __name__ == "__main__":
    main()
