"""The `crawlproject` command: `scrapy` with this project's settings, from any folder."""

import gc
import os


def main() -> None:
    gc.set_threshold(20_000)  # imports leave little garbage, and looking for it slows the start
    from scrapy.cmdline import execute

    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawlproject.settings")
    execute()


if __name__ == "__main__":
    main()
