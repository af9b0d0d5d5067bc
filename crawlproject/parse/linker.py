"""Resolves a document's references, and respells them for the mirror."""

import posixpath
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from crawlproject.errors import LimitError
from crawlproject.policy import limits, names, urls
from crawlproject.policy.config import ONLINE, Config
from crawlproject.policy.kinds import Kind
from crawlproject.policy.priority import DEFAULT
from crawlproject.policy.signatures import fingerprint

READ_BY_RUNTIME = "read"  # the text of such a reference
_LINK = Kind.LINK
_CACHED = 12_000
_LONGEST_TEXT = 200
_REWRITTEN = (Kind.LINK, Kind.ASSET, Kind.RELATED, Kind.FORM)
_ABSOLUTE = re.compile(r"\s*https?://", re.IGNORECASE)
_PLAIN_PATH = re.compile(r"(?!.*//)(?!.*%2[fF])[^\s:?\\/][^\t\r\n:?\\]*(?<!/)")
_MAY_HOLD_SECRET = re.compile(r"[?;@]")
_SPACE = "".join(map(chr, range(0x21)))


def tidy(text: str) -> str:
    """A title or a link's text, on one line and fit to be stored."""
    line = " ".join(text[: _LONGEST_TEXT * 10].split())[:_LONGEST_TEXT]
    return line if line.isascii() else line.encode("utf-8", "replace").decode()


def link_digest(config: Config, file: str, overrides: Mapping[str, str]) -> bytes:
    """Sums up how a file was linked. While this stays the same, so does the file."""
    setting = config.scope.summary + (" scripts" if config.runs_scripts else "")
    return fingerprint(setting, file, (f"{key} {target}" for key, target in overrides.items()))


class _Target(NamedTuple):
    url: str
    key: str
    predicted: str
    rules: int  # the priority rules for its host
    matches: int  # those of them that the URL meets


# A target's fields, and the new spelling for its predicted file, without the fragment.
type _Reference = tuple[str, str, str, int, int, str | None]


class LinkCache:
    """What the documents of a crawl share. Pages in one folder repeat nine in ten of their references."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.folders: dict[tuple[str, str | None, str], dict[tuple[str, int], _Reference]] = {}
        self.size = 0
        self._target_at = lru_cache(_CACHED // 2)(self._describe)
        self._shared_target = lru_cache(_CACHED // 2)(self._resolve)
        self.texts: dict[str, tuple[str, int]] = {}

    def folder(self, base: str, saved_in: str | None, codec: str) -> dict[tuple[str, int], _Reference]:
        """`saved_in` is None for a document that is only read, whose references get no new spelling."""
        if self.size + len(self.folders) > _CACHED:
            self.folders.clear()
            self.size = 0
        return self.folders.setdefault((base, saved_in, codec), {})

    def target(self, path: str, base: str, codec: str, kind: int) -> _Target | None:
        """A menu's links stand in every folder. They begin at the root, or climb to a folder above."""
        if path.startswith(("/", "https://", "http://")):
            return self._shared_target(path, urls.origin_of(base), codec, kind)
        if path.startswith("../"):
            folder = urls.folder_of(base)
            while path.startswith("../") and folder.count("/") > 3:
                path, folder = path[3:], folder[: folder.rindex("/", 0, -1) + 1]
            return self._shared_target("./" + path, folder, codec, kind)
        return self._resolve(path, base, codec, kind)

    def _resolve(self, path: str, base: str, codec: str, kind: int) -> _Target | None:
        absolute = urls.resolve(path, base, codec)
        return None if absolute is None else self._target_at(absolute, kind)

    def _describe(self, absolute: str, kind: int) -> _Target:
        config = self.config
        url = config.query.clean(absolute)
        key = urls.identity(url, config.apart)
        predicted = config.predicted_file(key, kind) if config.mirror and kind in _REWRITTEN else ONLINE
        rules = config.priorities.for_host(url)
        return _Target(url, key, predicted, rules, config.priorities.found_in("url", url, rules))

    def read_text(self, text: str) -> tuple[str, int]:
        """A link's text, tidied, and the priority rules that it meets."""
        line = tidy(text)
        found = line, self.config.priorities.found_in("text", line)
        if len(self.texts) >= _CACHED:
            self.texts.clear()
        if len(text) <= _LONGEST_TEXT:
            self.texts[text] = found
        return found


class Linker:
    """The visitor of one document. `known` gives the files of URLs that did not turn out as predicted."""

    def __init__(self, cache: LinkCache, url: str, file: str | None, known: Mapping[str, str]) -> None:
        self._cache, self._file, self._known = cache, file, known
        self._url, self._texts = url, cache.texts
        self.key = urls.identity(cache.config.query.clean(url), cache.config.apart)
        self.own_spellings: set[str] = set()  # in its references to itself
        self.links: dict[str, tuple[int, str]] = {}  # URL: its best priority, and that link's text
        self.others: dict[tuple[int, str], str] = {}  # (kind, URL): text
        self.overrides: dict[str, str] = {}  # the part of `known` that made a difference
        self.respelt: dict[str, str] = {}  # new spelling: the old one, both without their fragment
        # For `parse.notes`:
        self.repeated: list[str] = []  # a link's identity, for each time after the first
        self.unresolved: dict[str, tuple[int, str]] = {}  # spelling: kind and text
        # By identity and fragment, a link's text. Only a link check collects these.
        self.fragments: dict[tuple[str, str], str] | None = {} if cache.config.check_links else None
        self.rebase(None, "utf-8")

    def rebase(self, base: str | None, codec: str) -> None:
        self.base = urls.bare((base and urls.resolve(base, self._url, codec)) or self._url)
        self._codec = codec
        saved_in = posixpath.dirname(self._file) if self._file else None
        self._references = self._cache.folder(urls.folder_of(self.base), saved_in, codec)

    def visit(self, spelling: str, kind: int, text: str) -> str | None:
        """This runs a million times on a large site, so the common case calls nothing."""
        path, mark, fragment = spelling.partition("#")
        if fragment and self.fragments is not None and kind == _LINK:
            if (target := self.link_key(path)) or not path:
                self.fragments.setdefault((target or self.key, fragment), text)
        if not path and self.base == self._url:
            return None
        reference = self._references.get((path, kind)) or self._look_up(path, kind)
        if reference is None:
            self.unresolved.setdefault(spelling, (kind, text))
            return None
        url, key, predicted, rules, matches, respelt = reference
        if key == self.key:
            self.own_spellings.add(url)
            if self._file and self._file != predicted and kind in _REWRITTEN:
                respelt = self._respell(path, self._file)
        elif kind == _LINK:
            text, in_text = self._texts.get(text) or self._cache.read_text(text)
            matches |= rules & in_text
            priority = self._cache.config.priorities.first(matches) if matches else DEFAULT
            best = self.links.get(url)
            if best:
                self.repeated.append(key)
            if best is None or priority < best[0]:
                self.links[url] = priority, text
        elif kind != Kind.LIVE:
            self.others.setdefault((kind, url), text)
        is_override = key in self._known and self._known[key] != predicted and key != self.key
        if is_override and kind in _REWRITTEN and self._file:
            self.overrides[key] = self._known[key]
            file, redirect_mark, redirect_fragment = self._known[key].partition("#")
            respelt = self._respell(path, file)
            if redirect_mark and not mark:
                respelt = (respelt or path) + redirect_mark + redirect_fragment
        if respelt is None:
            return None
        self.respelt.setdefault(respelt, path)
        return respelt + mark + fragment

    def originals(self) -> dict[str, str]:
        """How the site wrote each reference that now leads to a file, but without logins and session ids."""
        found = {}
        for new, old in self.respelt.items():
            if not _ABSOLUTE.match(new):
                url = _MAY_HOLD_SECRET.search(old) and urls.resolve(old, self.base, self._codec)
                cleaned = url and self._cache.config.query.clean(url)
                found[new] = cleaned if cleaned and cleaned != url else old
        return found

    def mark_as_read(self, spelling: str) -> None:
        """Say of an asset that the runtime has to read it."""
        if reference := self._look_up(spelling.partition("#")[0], Kind.ASSET):
            self.others[Kind.ASSET, reference[0]] = READ_BY_RUNTIME

    def link_key(self, spelling: str) -> str | None:
        """The identity of a link's target, unless that is no URL or just a place on this page."""
        path = spelling.partition("#")[0]
        reference = self._references.get((path, _LINK)) or self._look_up(path, _LINK)
        return reference and reference[1]

    def stays_online(self, spelling: str) -> bool:
        path = spelling.partition("#")[0]
        reference = self._references.get((path, Kind.ASSET)) or self._look_up(path, Kind.ASSET)
        if reference is None:
            return False
        _, key, predicted, *_ = reference
        return self._known.get(key, predicted) == ONLINE

    def _look_up(self, path: str, kind: int) -> _Reference | None:
        if len(self.links) + len(self.others) > limits.REFERENCES:
            raise LimitError(f"more than {limits.REFERENCES:,} links")
        trimmed = path.strip(_SPACE)
        if not trimmed and (kind != Kind.LINK or self.base == self._url):
            return None
        if trimmed.startswith("data:"):
            return None
        target = self._cache.target(path, self.base, self._codec, kind)
        if target is None:
            return None
        rewritten = self._file and kind != Kind.GUESS
        reference = (*target, self._respell(path, target.predicted) if rewritten else None)
        # Unlike the rest, these depend on more of the base than its folder.
        if trimmed.partition("?")[0].lower() not in ("", "http:", "https:"):
            self._references[path, kind] = reference
            self._cache.size += 1 + len(path) // 200
        return reference

    def _respell(self, path: str, file: str) -> str | None:
        """How to write `path` so that it leads to `file` from disk, or None if it does so already."""
        assert self._file is not None
        if file == ONLINE:
            return None if _ABSOLUTE.match(path) else urls.resolve(path, self.base, self._codec)
        respelt = names.relative_reference(self._file, file)
        if respelt == path:
            return None
        if _PLAIN_PATH.fullmatch(path):
            if posixpath.normpath(posixpath.join(posixpath.dirname(self._file), unquote(path))) == file:
                return None
        return respelt
