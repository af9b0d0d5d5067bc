"""`scrapy crawl`, with plain errors, a true exit status and a prompt Ctrl-C."""

import argparse
import asyncio
import gc
import signal
import sys
from contextlib import suppress
from dataclasses import asdict
lazy import ctypes
lazy import resource

from scrapy.commands import crawl
from scrapy.crawler import Crawler
from scrapy.exceptions import UsageError
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.project import get_project_settings

from crawlproject import console
from crawlproject.errors import UserError
from crawlproject.program import name_in_usage
lazy from crawlproject.engine.arguments import check_repeats, help_text
lazy from crawlproject.spiders.base import SiteSpider

_OPEN_FILES = 10_240
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from <malloc.h>


class _Help(argparse.Action):
    """Adds the arguments of the spiders, with the defaults of the one that is named."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        loader = get_spider_loader(get_project_settings())
        spiders = {
            name: it for name in sorted(loader.list()) if issubclass(it := loader.load(name), SiteSpider)
        }
        # A command may bear its spider's name, and Scrapy has taken the command out of `argv`.
        words = [*sys.argv, *(parser.usage or "").split()]
        named = next((spiders[word] for word in words if word in spiders), None)
        lines = [f"{parser.format_help()}\nSpiders\n======="]
        for name, spider in spiders.items():
            lines.append(f"  {name:<11}{(spider.__doc__ or '').strip().partition(chr(10))[0]}")
        lines.append(f"\nArguments\n=========\n{help_text(asdict(named.preset) if named else {})}")
        console.write(sys.stdout, "\n".join([*lines, "", "The depth is a setting: -s DEPTH_LIMIT=3", ""]))
        parser.exit()


class Command(crawl.Command):
    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        name_in_usage(parser)
        parser.add_argument("-h", "--help", action=_Help, nargs=0, help="show this help and exit")

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self._pairs = list(opts.spargs)
        super().process_options(args, opts)
        assert self.settings is not None
        if self.settings["LOG_FILE"] and self.settings.getpriority("LOG_LEVEL") != 40:
            self.settings.set("LOG_LEVEL", "INFO", priority="cmdline")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process
        spiders = process.spider_loader.list()
        if len(args) != 1 or args[0] not in spiders:
            raise UsageError(
                f"name one spider ({', '.join(sorted(spiders))}), and give its start as -a start=URL"
            )
        if not issubclass(process.spider_loader.load(args[0]), SiteSpider):
            super().run(args, opts)
            return
        try:
            check_repeats(self._pairs)
        except UserError as mistake:
            console.error(str(mistake))
            self.exitcode = 2
            return
        _prepare_process()
        crawler = process.create_crawler(args[0])
        task = process.crawl(crawler, **opts.spargs)
        assert isinstance(task, asyncio.Task)
        _stop_on_signals(crawler, task.get_loop())
        process.start(install_signal_handlers=False)
        if isinstance(error := task.exception(), UserError):
            console.error(str(error))
            self.exitcode = 2
        elif error:
            raise error
        else:
            assert isinstance(crawler.spider, SiteSpider)
            self.spider = crawler.spider
            self.exitcode = crawler.spider.exit_status or int(
                crawler.stats.get_value("finish_reason_error", 0)
            )


def _prepare_process() -> None:
    # What has been imported lives to the end, and the collector need not look at it again and again.
    gc.freeze()
    gc.set_threshold(20_000)
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        # Left to itself, glibc keeps to the end all that a burst of large pages once took.
        mallopt(_M_MMAP_THRESHOLD, 400_000)
        mallopt(_M_TRIM_THRESHOLD, 4_000_000)
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (max(soft, _OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard)), hard)
            )


def _stop_on_signals(crawler: Crawler, loop: asyncio.AbstractEventLoop) -> None:
    """Downloads are dropped and not waited for. A second signal ends the process, and loses nothing."""
    tasks = []

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        if not loop.is_closed():
            loop.call_soon_threadsafe(lambda: tasks.append(loop.create_task(stop_when_running())))

    async def stop_when_running() -> None:
        await asyncio.sleep(0)
        await crawler.stop_async(mode="fast")

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stop)
