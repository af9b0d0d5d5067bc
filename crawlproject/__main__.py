"""The `crawlproject` command: `scrapy` with this project's settings, from any folder."""

import gc
import os
import sys

from crawlproject import __version__


def main() -> None:
    gc.set_threshold(20_000)  # imports leave little garbage, and looking for it slows the start
    words = sys.argv[1:]
    if words[:1] in (["--version"], ["-V"]):
        print(f"crawlproject {__version__}")
        return
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawlproject.settings")
    from crawlproject.usage import answer_without_command

    if (status := answer_without_command(words)) is not None:
        sys.exit(status)
    from scrapy.cmdline import execute

    execute()


if __name__ == "__main__":
    main()
