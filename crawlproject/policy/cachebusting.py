"""Query parameters that scripts add only to get past caches."""

import re
import time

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


def _is_buster(name: str, value: str) -> bool:
    if _MEANINGFUL.search(name):
        return False
    moment = _SECONDS_OR_MILLISECONDS.fullmatch(value)
    return abs(int(moment[1]) - time.time()) < _HOUR if moment else bool(_RANDOM.fullmatch(value))
