"""Project settings. The spiders bring their own components and defaults: see `spiders/defaults.py`."""

import sys

BOT_NAME = "crawlproject"
SPIDER_MODULES = ["crawlproject.spiders"]
COMMANDS_MODULE = "crawlproject.commands"

TWISTED_REACTOR_ENABLED = False
ASYNCIO_EVENT_LOOP = None if sys.platform == "win32" else "uvloop.Loop"

LOG_LEVEL = "ERROR"
FEED_EXPORT_ENCODING = "utf-8"

ROBOTSTXT_OBEY = True
DOWNLOAD_VERIFY_CERTIFICATES = True
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
