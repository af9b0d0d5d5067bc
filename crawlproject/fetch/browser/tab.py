"""Takes one page through what a reader would do: wait, scroll, open its tabs and routes, and search."""

import asyncio
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Page

from crawlproject.fetch.browser.messages import Job, Rendering
from crawlproject.fetch.browser.program import first_line
from crawlproject.fetch.browser.traffic import Traffic

_TICK = 0.25
_MAX_ROUNDS = 30  # of requests that each lead to the next
_ROUNDS_IF_RESTLESS = 2
_WAITING_SHARE = 0.25
_LAST_LOOK_SECONDS = 3
_LETTERS = "scptdmraiefgblhnouvwkjqxyz_~0123456789"
_TRIAL_LETTERS = 3
_MAX_SCROLLS = 10  # to the end of a page that keeps growing
_MAX_ROUTES = 1_000
_EMPTY_ROUNDS = 10


@cache
def _page_script() -> str:
    folder = Path(__file__).with_name("page")
    parts = [(folder / f"{name}.js").read_text(encoding="utf-8") for name in ("watch", "explore", "snapshot")]
    return "if (window === top) (() => {\n" + "\n".join(parts) + "\n})();"


class Tab:
    _page: Page

    def __init__(self, context: BrowserContext, job: Job, timeout: float) -> None:
        self._context, self._job, self._timeout = context, job, timeout
        self._rendering = Rendering()
        self._traffic = Traffic(job, self._rendering)
        self._seconds_spent = 0.0
        self._rounds = _MAX_ROUNDS

    async def render(self) -> Rendering:
        """What was found before a failure is kept."""
        try:
            await self._open_tab()
            visit = asyncio.create_task(self._visit())
            try:
                await self._supervise(visit)
            finally:
                visit.cancel()
                self._traffic.close()
        except Error as error:
            crashed = "crashed" in str(error) or "has been closed" in str(error)
            self._rendering.problem = "it crashes the browser" if crashed else first_line(error)
        return self._rendering

    async def _open_tab(self) -> None:
        context = self._context
        context.set_default_timeout(0)
        await context.add_init_script(_page_script())
        self._page = await context.new_page()
        await context.route("**/*", self._traffic.handle)

    async def _supervise(self, visit: asyncio.Task[None]) -> None:
        """The clock runs slowly while the page waits for a response, and the crawl's own delays are free."""
        while not (await asyncio.wait([visit], timeout=_TICK))[0]:
            self._seconds_spent += _TICK * (_WAITING_SHARE if self._traffic.pending else 1)
            if self._seconds_spent > self._timeout + self._job.delay * self._traffic.count:
                self._rendering.problem = f"it is still busy after {self._timeout:g} s (RENDER_TIMEOUT)"
                visit.cancel()
                if self._rendering.html is None:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._take_page(), _LAST_LOOK_SECONDS)
                return
        visit.result()

    async def _visit(self) -> None:
        await self._page.goto(self._job.url, wait_until="commit")
        await self._settle()
        for _ in range(_EMPTY_ROUNDS):
            if not await self._call("isEmpty"):
                break
            await self._settle()
        await self._take_page()
        if await self._scroll():
            await self._take_page()
        if await self._call("unfold", self._job.press_links):
            await self._settle()
            await self._take_links()
        await self._visit_routes()
        if self._job.search:
            await self._search()

    async def _call(self, name: str, argument: object = None) -> Any:
        return await self._page.evaluate(f"it => window[Symbol.for('crawl')].{name}(it)", argument)

    async def _settle(self) -> None:
        """Wait until the page neither loads nor changes."""
        self._seconds_spent = 0
        for _ in range(self._rounds):
            while pending := self._traffic.pending:
                await asyncio.wait(pending)
            count = self._traffic.count
            for worker in self._page.workers:
                with suppress(Error):  # it has ended
                    await worker.evaluate("new Promise(done => setTimeout(done))")
            await self._call("quiet")
            if self._traffic.count == count and not await self._call("skipTimers"):
                return
        self._rounds = _ROUNDS_IF_RESTLESS

    async def _scroll(self) -> bool:
        """Returns whether the page is longer than the window."""
        for scrolls in range(_MAX_SCROLLS):
            if not await self._call("scroll"):
                return scrolls > 0
            await self._settle()
        if await self._call("scroll"):
            self._rendering.problem = f"it still grows after {_MAX_SCROLLS} scrolls to its end"
        return True

    async def _take_page(self) -> None:
        self._rendering.html = await self._call("snapshot")
        self._rendering.is_empty = await self._call("isEmpty")
        await self._take_links()

    async def _take_links(self) -> None:
        found = await self._call("takeLinks")
        for url, text in found["links"]:
            self._rendering.links.setdefault(url, text)
        for url in found["images"]:
            self._rendering.loaded.setdefault(url, "image")

    async def _visit_routes(self) -> None:
        """Routes such as #/guide are one URL to the crawl, so this tab must load what each needs."""
        for _ in range(_MAX_ROUTES):
            if not (route := await self._call("nextRoute")):
                return
            await self._settle()
            await self._take_links()
            self._rendering.routes[route] = await self._call("snapshot")
        self._rendering.problem = f"it has more than {_MAX_ROUTES:,} #/ routes"

    async def _search(self) -> None:
        """A search index and its worker load only when someone searches."""
        if not await self._open_search():
            return
        self._rendering.searched = True
        await self._settle()
        scripts = await self._type(await self._call("commonWord"))
        # An index in one script for each first letter shows by loading another for another letter.
        for number, letter in enumerate(_LETTERS if scripts else ""):
            await self._call("focusSearch")
            scripts += await self._type(letter)
            if number == _TRIAL_LETTERS and scripts < _TRIAL_LETTERS:
                break

    async def _type(self, word: str) -> int:
        """Returns 1 if that made the page load a script, else 0."""
        loaded = self._rendering.loaded
        before = len(loaded)
        self._traffic.typed |= {word[:-1], word}
        if word[:-1]:
            await self._page.keyboard.insert_text(word[:-1])
        await self._page.keyboard.type(word[-1])  # some boxes listen for keys, and not for input
        await self._settle()
        return int("script" in list(loaded.values())[before:])

    async def _open_search(self) -> bool:
        if await self._call("focusSearch"):
            return True
        if not await self._call("pressSearch"):
            return False
        await self._settle()
        return bool(await self._call("focusSearch"))
