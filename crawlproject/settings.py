"""Project settings. The spiders bring their own components and defaults: see `spiders/defaults.py`."""

import sys

BOT_NAME = "crawlproject"
SPIDER_MODULES = ["crawlproject.spiders"]
COMMANDS_MODULE = "crawlproject.commands"

TWISTED_REACTOR_ENABLED = False
# libcurl needs an event loop that can wait for its sockets, which the default one on Windows cannot.
ASYNCIO_EVENT_LOOP = "asyncio.SelectorEventLoop" if sys.platform == "win32" else "uvloop.Loop"

LOG_LEVEL = "ERROR"
FEED_EXPORT_ENCODING = "utf-8"

ROBOTSTXT_OBEY = True
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
