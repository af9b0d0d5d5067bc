"""Keyword priority: the lowest number is fetched first, and the first matching rule wins."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from crawlproject.errors import UserError
from crawlproject.policy.urls import host_of, origin_of, typed_url

DEFAULT = 5
PLACES = ("url", "text", "title", "content")
_KEYS = ("name", "priority", "hosts", "keywords", "where")
_REMEMBERED = 1_000
_LETTER = r"[^\W\d_]"


@dataclass(frozen=True)
class PriorityRule:
    priority: int
    hosts: tuple[str, ...] = ()  # each with its subdomains; none means any host
    keywords: tuple[str, ...] = ()  # whole words; none means any page
    where: tuple[str, ...] = PLACES

    @cached_property
    def words(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_keyword_pattern, self.keywords)))

    @cached_property
    def _endings(self) -> tuple[str, ...]:
        return tuple("." + host for host in self.hosts)

    def covers(self, host: str) -> bool:
        return not self.hosts or ("." + host).endswith(self._endings)

    def finds(self, place: str, text: str) -> bool:
        if not self.keywords:
            return True
        return place in self.where and self.words.search(text) is not None


def _keyword_pattern(keyword: str) -> str:
    first, *rest = (re.escape(word) for word in re.split(r"[\s_-]+", keyword.rstrip("*")))
    # The test for a letter in front comes after the word, so that the search can skip ahead to it.
    pattern = rf"{first}(?<!{_LETTER}{first})" + "".join(rf"[\W_]+{word}" for word in rest)
    return pattern if keyword.endswith("*") else rf"{pattern}(?!{_LETTER})"


@dataclass(frozen=True)
class Priorities:
    """Sets of rules are bit masks, so that a URL or a text is searched once for all its links."""

    rules: tuple[PriorityRule, ...] = ()
    _by_origin: dict[str, int] = field(default_factory=dict, init=False, repr=False, compare=False)

    @cached_property
    def _any_keyword(self) -> re.Pattern[str]:
        return re.compile("|".join(rule.words.pattern for rule in self.rules))

    def for_host(self, url: str) -> int:
        origin, known = origin_of(url), self._by_origin
        if origin not in known:
            if len(known) >= _REMEMBERED:
                known.clear()
            host = host_of(url)
            known[origin] = sum(1 << index for index, rule in enumerate(self.rules) if rule.covers(host))
        return known[origin]

    def found_in(self, place: str, text: str, among: int = -1) -> int:
        text = (unquote(text) if place == "url" else text).casefold()
        if not self._any_keyword.search(text):
            return 0
        rules = enumerate(self.rules)
        return sum(1 << index for index, rule in rules if among >> index & 1 and rule.finds(place, text))

    def first(self, matches: int) -> int:
        return self.rules[(matches & -matches).bit_length() - 1].priority if matches else DEFAULT

    def of_link(self, url: str, text: str = "") -> int:
        among = self.for_host(url)
        return self.first(self.found_in("url", url, among) | self.found_in("text", text, among))

    def of_page(self, url: str, title: str, content: Callable[[], str]) -> int:
        among = self.for_host(url)
        matches = self.found_in("url", url, among) | self.found_in("title", title, among)
        if any(among >> index & 1 and "content" in rule.where for index, rule in enumerate(self.rules)):
            matches |= self.found_in("content", content(), among)
        return self.first(matches)


def parse_rules(data: object) -> Priorities:
    """Rules from their JSON form. A bad rule is an error that names it."""
    if not isinstance(data, list | tuple):
        raise UserError("PRIORITY_RULES must be a list of rules")
    rules = []
    for number, entry in enumerate(data, 1):
        try:
            rules.append(_parse_rule(entry))
        except UserError as error:
            name = entry.get("name") if isinstance(entry, Mapping) else None
            raise UserError(f"PRIORITY_RULES: rule {number} ({name or entry!r}): {error}") from error
    return Priorities(tuple(rules))


def _parse_rule(entry: object) -> PriorityRule:
    if not isinstance(entry, Mapping):
        raise UserError('a rule is an object such as {"priority": 1, "keywords": ["graduate"]}')
    for key in entry:
        if key not in _KEYS:
            raise UserError(f"unknown key {key!r}; the keys are {', '.join(_KEYS)}")
    priority = entry.get("priority")
    if type(priority) not in (int, float) or not abs(priority) < 1e9 or priority % 1:  # type: ignore[arg-type,operator]
        raise UserError('"priority" must be a whole number')
    hosts = tuple(host_of(typed_url(host.lstrip("*."))) for host in _words(entry, "hosts"))
    where = _words(entry, "where") or PLACES
    if not set(where) <= set(PLACES):
        raise UserError(f'"where" takes {", ".join(PLACES)}')
    return PriorityRule(int(entry["priority"]), hosts, _words(entry, "keywords"), where)


def _words(entry: Mapping[str, Any], key: str) -> tuple[str, ...]:
    value = entry.get(key, ())
    words = value.split(",") if isinstance(value, str) else value
    if not isinstance(words, list | tuple) or not all(isinstance(it, str) and it.strip("* ") for it in words):
        raise UserError(f'"{key}" must be a list of words')
    return tuple(word.strip().casefold() for word in words)
