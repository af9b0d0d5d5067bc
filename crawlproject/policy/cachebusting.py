"""Query parameters that scripts fill with the time or a random number."""

import re
import time
from urllib.parse import parse_qsl

_HOUR = 3_600
_MEANINGFUL = re.compile(
    r"^(?:[xyz]|lat|lon|lng|from|to|start|end|since|until|before|after)$|latitude|longitude"
)
_RANDOM = re.compile(r"0\.\d{9,}")
_SECONDS_OR_MILLISECONDS = re.compile(r"(\d{10})(?:\d{3})?")


def without_cache_buster(url: str) -> str:
    """Drops each parameter whose value is the present time or a result of `Math.random()`.

    >>> without_cache_buster(f"https://example.org/a.json?id=1234567890&_={time.time_ns() // 10**6}")
    'https://example.org/a.json?id=1234567890'
    >>> without_cache_buster("https://example.org/a.json?0.7316290472113")
    'https://example.org/a.json'
    >>> without_cache_buster("https://example.org/map?lat=0.7316290472113")
    'https://example.org/map?lat=0.7316290472113'
    """
    address, _, query = url.partition("?")
    parameters = query.split("&")
    kept = [it for it in parameters if not _is_buster(*it.rpartition("=")[::2])]
    if len(kept) == len(parameters):
        return url
    return f"{address}?{'&'.join(kept)}" if kept else address


def asks_for_news(url: str) -> bool:
    """Whether the query holds the present time, so that no later visit will ask for this URL again.

    >>> asks_for_news(time.strftime("https://example.org/changes?from=%Y%m%d%H%M%S", time.gmtime()))
    True
    >>> asks_for_news("https://example.org/changes?from=2001-01-15T19:27:13Z&id=1234567890")
    False
    """
    now = time.time()
    hours = {
        time.strftime("%Y%m%d%H", zone(now - it)) for zone in (time.gmtime, time.localtime) for it in (0, 600)
    }
    values = [value for _, value in parse_qsl(url.partition("?")[2])]
    return any(_is_now(it) or re.sub("[-T: ]", "", it)[:10] in hours for it in values)


def _is_now(value: str) -> bool:
    moment = _SECONDS_OR_MILLISECONDS.fullmatch(value)
    return moment is not None and abs(int(moment[1]) - time.time()) < _HOUR


def _is_buster(name: str, value: str) -> bool:
    return not _MEANINGFUL.search(name) and (_is_now(value) or _RANDOM.fullmatch(value) is not None)
