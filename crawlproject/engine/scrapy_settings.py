"""Checks Scrapy's own settings before the first request: each one works, or is refused by name."""

import math

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings
from scrapy.spidermiddlewares.referer import RefererMiddleware
from scrapy.utils.misc import load_object

from crawlproject.errors import UserError
from crawlproject.fetch.handler import client_options

_FRONTIER_ORDER = "the frontier orders requests; use -a order= and PRIORITY_RULES"
_FRONTIER_REDIRECTS = "the frontier records and follows every redirect, up to REDIRECT_MAX_TIMES"
# These cannot take effect here, so any value but Scrapy's default is refused.
REFUSED = {
    "JOBDIR": "the same command resumes a crawl from its database",
    "DEPTH_PRIORITY": _FRONTIER_ORDER,
    "REDIRECT_PRIORITY_ADJUST": _FRONTIER_ORDER,
    "RETRY_PRIORITY_ADJUST": _FRONTIER_ORDER,
    "SCHEDULER_DISK_QUEUE": _FRONTIER_ORDER,
    "SCHEDULER_MEMORY_QUEUE": _FRONTIER_ORDER,
    "SCHEDULER_PRIORITY_QUEUE": _FRONTIER_ORDER,
    "DUPEFILTER_CLASS": "the frontier fetches each URL once; use -a query= and IGNORED_PARAMS",
    "REDIRECT_ENABLED": _FRONTIER_REDIRECTS,
    "REDIRECT_HTTP_CODES": _FRONTIER_REDIRECTS,
    "METAREFRESH_ENABLED": "a refresh counts as a link; use -a deny= or a rule",
}
_LEAST = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "CONCURRENT_REQUESTS": 0,
    "RETRY_TIMES": 0,
    "DOWNLOAD_MAXSIZE": 0,
}
_SECONDS = ("DOWNLOAD_DELAY", "DOWNLOAD_TIMEOUT", "OUTAGE_PATIENCE", "RENDER_TIMEOUT")


def check_settings(settings: BaseSettings) -> None:
    for name in settings:
        if isinstance(name, str) and settings.getpriority(name):
            _check_type(settings, name)
    for name, why in REFUSED.items():
        is_users = (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["command"]
        if is_users and not _is_default(settings, name):
            raise UserError(f"{name} is not supported: {why}")
    client_options(settings, allow_private=False)
    try:
        RefererMiddleware(settings)
    except (RuntimeError, ValueError, ImportError, NameError) as error:
        raise UserError(f"REFERRER_POLICY names no policy: {settings['REFERRER_POLICY']!r}") from error
    try:
        load_object(settings["ROBOTSTXT_PARSER"]).from_crawler(None, b"")
    except (ValueError, ImportError, NameError) as error:
        raise UserError(f"ROBOTSTXT_PARSER cannot be loaded: {error}") from error
    except AttributeError:
        pass  # a parser of the user's own needs the crawler


def _check_type(settings: BaseSettings, name: str) -> None:
    default, value = getattr(default_settings, name, None), settings[name]
    try:
        if isinstance(default, bool) or name == "ALLOW_PRIVATE_ADDRESSES":
            wanted = "True or False"
            settings.getbool(name)
        elif name in _SECONDS:
            wanted = "a number of seconds"
            _at_least(settings.getfloat(name), 0)
        elif name in _LEAST:
            wanted = f"a whole number from {_LEAST[name]} up"
            _at_least(settings.getint(name), _LEAST[name])
        elif isinstance(default, int | float) and name != "DEPTH_LIMIT" and value is not None:
            wanted = "a number"
            settings.getfloat(name)
    except (ValueError, TypeError) as error:
        raise UserError(f"{name} must be {wanted}, not {value!r}") from error


def _at_least(number: float, least: int) -> None:
    if not least <= number < math.inf:
        raise ValueError(number)


def _is_default(settings: BaseSettings, name: str) -> bool:
    default = getattr(default_settings, name)
    if isinstance(default, bool):
        return settings.getbool(name) == default
    if isinstance(default, list):
        return sorted(map(str, settings.getlist(name))) == sorted(map(str, default))
    return str(settings[name] or "") == str(default or "") or str(settings[name]) == str(default)
