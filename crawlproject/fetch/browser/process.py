"""The browser's process: started when the first page needs it, and again after a crash."""

import asyncio
from contextlib import suppress

from playwright import async_api
from playwright.async_api import Error

from crawlproject.fetch.browser.messages import Job, NoBrowserError, Rendering
from crawlproject.fetch.browser.program import BrowserOptions, first_line, launch_options
from crawlproject.fetch.browser.tab import Tab

_CLOSE_SECONDS = 20


class Browser:
    def __init__(self, options: BrowserOptions) -> None:
        assert options.program
        self._program, self._user_agent, self._timeout = options.program, options.user_agent, options.timeout
        self._playwright: async_api.Playwright | None = None
        self._browser: async_api.Browser | None = None
        self._starting = asyncio.Lock()
        self._failure: NoBrowserError | None = None

    async def render(self, job: Job) -> Rendering:
        browser = await self._running()
        rendering = await self._render_in(browser, job)
        if rendering.problem and not browser.is_connected():
            # Another tab may have been the cause.
            rendering = await self._render_in(await self._running(), job)
        return rendering

    async def close(self) -> None:
        async with self._starting:
            self._failure = NoBrowserError("the crawl has ended")
            if self._playwright:
                await self._playwright.stop()

    async def _running(self) -> async_api.Browser:
        async with self._starting:
            if self._failure:
                raise self._failure
            if self._browser is None or not self._browser.is_connected():
                try:
                    self._playwright = self._playwright or await async_api.async_playwright().start()
                    self._browser = await self._playwright.chromium.launch(**launch_options(self._program))
                except (Error, OSError) as error:
                    self._failure = NoBrowserError(f"{self._program} does not start ({_cause(error)})")
                    raise self._failure from error
            return self._browser

    async def _render_in(self, browser: async_api.Browser, job: Job) -> Rendering:
        """Each page has a context of its own, so that no page changes the next."""
        try:
            context = await browser.new_context(
                user_agent=self._user_agent,
                viewport={"width": 1366, "height": 1024},
                service_workers="block",
                accept_downloads=False,
                bypass_csp=True,
                reduced_motion="reduce",
            )
        except Error as error:
            return Rendering(problem=f"the browser failed ({first_line(error)})")
        try:
            return await Tab(context, job, self._timeout).render()
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(context.close(), _CLOSE_SECONDS)


def _cause(error: Exception) -> str:
    return "its sandbox is not available here" if "sandboxing failed" in str(error) else first_line(error)
