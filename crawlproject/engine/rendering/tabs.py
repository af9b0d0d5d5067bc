"""The browser as one run uses it: a few pages at a time, and a word on each that it could not render."""

import asyncio
import os
from collections.abc import Iterator
from typing import Protocol

from crawlproject.console import Console, counted
from crawlproject.engine.control import Control
from crawlproject.fetch.browser.messages import Job, NoBrowserError, Rendering
from crawlproject.fetch.browser.program import HOW_TO_GET_ONE, BrowserOptions, find_program
lazy from crawlproject.fetch.browser.process import Browser

_TABS = min(max(os.cpu_count() or 1, 3), 8)  # a tab spends much of its time waiting


class _Browser(Protocol):
    async def render(self, job: Job) -> Rendering: ...

    async def close(self) -> None: ...


class Tabs:
    def __init__(self, options: BrowserOptions, control: Control, console: Console) -> None:
        self._options, self._control, self._console = options, control, console
        self.free = asyncio.Semaphore(_TABS)
        self._browser: _Browser | None = None
        self._lack = ""  # why there is no browser
        self._rendered = self._failed = self._missed = self._missed_empty = 0

    @property
    def has_browser(self) -> bool:
        return not self._lack

    async def render(self, job: Job, *, is_empty: bool, is_start: bool) -> Rendering:
        """`is_empty` is for a page that shows nothing without its scripts."""
        try:
            rendering = await self._started().render(job)
        except NoBrowserError as error:
            self._lack = str(error)
            self._missed += 1
            self._missed_empty += is_empty
            if is_empty and is_start:
                self._lose_start(f"{error}; {HOW_TO_GET_ONE}")
            return Rendering()
        if is_empty and rendering.is_empty and rendering.refused and not rendering.problem:
            url, cause = next(iter(rendering.refused.items()))
            rendering.problem = f"it stays empty without {url} ({cause})"
        if rendering.problem:
            self.failed(job.url, rendering.problem)
            if is_empty and is_start and rendering.is_empty:
                self._lose_start(rendering.problem)
        else:
            self._rendered += 1
        return rendering

    def failed(self, url: str, cause: str) -> None:
        self._failed += 1
        self._console.failure(url, f"not fully rendered: {cause}", None)

    def _summary(self) -> Iterator[str]:
        if self._rendered or self._failed:
            partly = f", and {self._failed:,} not fully" if self._failed else ""
            yield f"Rendered {counted(self._rendered, 'page')} in a browser{partly}."
        if self._missed:
            empty = f", {self._missed_empty:,} of them empty without" if self._missed_empty else ""
            yield (
                f"Not rendered: {counted(self._missed, 'page')} with scripts{empty}, since {self._lack}."
                " Links that scripts make and files that they load, such as a search index, may be missing;"
                f" {HOW_TO_GET_ONE}."
            )

    async def close(self) -> None:
        self._control.notes[:0] = self._summary()
        if self._browser:
            await self._browser.close()

    def _started(self) -> _Browser:
        if self._browser is None:
            if self._lack or (program := find_program(self._options.program)) is None:
                raise NoBrowserError("no browser was found")
            self._browser = Browser(self._options._replace(program=program))
        return self._browser

    def _lose_start(self, cause: str) -> None:
        self._control.problems.append(f"the start page is empty without its scripts, and {cause}")
