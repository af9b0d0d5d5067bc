"""Pages that may be a bot check standing in for the real one."""

import re
from typing import NamedTuple

from crawlproject.policy.signatures import fingerprint

MOST_LINKS = 5
MOST_BYTES = 300_000
_MOST_TEXT = 2_000
_LEAST_TEXT = 30
_WORDS = re.compile(
    r"checking (?:your browser|if the site connection)|just a moment|making sure you.re not a bot"
    r"|verif(?:y|ying) (?:that )?you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)|are you a robot"
    r"|enable javascript and cookies|ddos.(?:guard|protection)|unusual traffic|pardon our interruption"
    r"|complete the (?:security check|captcha)",
    re.IGNORECASE,
)
_REQUEST_ID = re.compile(r"\b(?=[\w-]*\d)[\w-]{8,}")


class Wall(NamedTuple):
    fingerprint: bytes
    worded: bool  # it uses the words of a bot check


def as_wall(text: str, scripted: bool) -> Wall | None:
    """Describe a page with few links if it is short enough to be a bot check. Many real pages are too."""
    words = " ".join(text.split())
    worded = _WORDS.search(words) is not None
    if len(words) > _MOST_TEXT or not (worded or scripted or len(words) >= _LEAST_TEXT):
        return None
    return Wall(fingerprint(_REQUEST_ID.sub("", words)), worded)
