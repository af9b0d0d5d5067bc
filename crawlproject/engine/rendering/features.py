"""The scripts of a page that show signs of needing a browser. Each script file is read once."""

import asyncio
from collections.abc import Hashable
from contextlib import suppress

from crawlproject.engine.rendering.resources import Resources
from crawlproject.engine.requests import Requester
from crawlproject.engine.site import Site
from crawlproject.fetch.browser.messages import BrowserRequest, RefusedError
from crawlproject.parse.parser import ParseResult
from crawlproject.parse.signs import SHORT_PAGE, Scripting, Sign, imports_of, signs_in

_ACTS = Sign.LOADS | Sign.LINKS
_MAX_IMPORTS = 30
_OTHER_SITE_SECONDS = 10  # a widget's dead host must not hold up the site


class ScriptReader:
    def __init__(self, site: Site, resources: Resources, requester: Requester) -> None:
        self._site, self._resources, self._requester = site, resources, requester
        self._signs: dict[str, int] = {}
        self._reading: dict[str, asyncio.Task[None]] = {}

    def known(self, url: str, scripting: Scripting, parsed: ParseResult) -> list[Hashable] | None:
        """The page's scripts whose signs matter, or None while one of its scripts is unread."""
        wanted, sources = self._what_matters(url, scripting, parsed)
        if not all(it in self._signs for it in sources):
            return None
        found: list[Hashable] = [key for key, signs in scripting.inline.items() if signs & wanted]
        return found + [it.partition("?")[0] for it in sources if self._signs[it] & wanted]

    async def telling_scripts(self, url: str, scripting: Scripting, parsed: ParseResult) -> list[Hashable]:
        _, sources = self._what_matters(url, scripting, parsed)
        if unread := [self._read_once(url, it) for it in sources if it not in self._signs]:
            await asyncio.shield(asyncio.gather(*unread))
        return self.known(url, scripting, parsed) or []

    def lists_index(self, scripting: Scripting) -> bool:
        return any(self._signs.get(it, Sign.NONE) & Sign.LISTS_INDEX for it in scripting.sources)

    def _what_matters(
        self, url: str, scripting: Scripting, parsed: ParseResult
    ) -> tuple[int, tuple[str, ...]]:
        """Levels and graphs need only links, so they skip the script files of a page with many."""
        if scripting.is_empty:
            return _ACTS | Sign.WRITES, scripting.sources
        if self._site.config.mirror:
            return _ACTS, scripting.sources
        if not self._site.is_home(url):
            return Sign.NONE, ()
        return (_ACTS, scripting.sources) if len(parsed.links) <= SHORT_PAGE else (Sign.LINKS, ())

    def close(self) -> None:
        for task in self._reading.values():
            task.cancel()

    def _read_once(self, page: str, script: str) -> asyncio.Task[None]:
        if script not in self._reading:
            self._reading[script] = asyncio.create_task(self._read(page, script))
        return self._reading[script]

    async def _read(self, page: str, script: str) -> None:
        """A script's signs include those of the modules that it imports."""
        signs: int = Sign.WRITES  # of a script that cannot be had, so that an empty page's failure is told
        with suppress(RefusedError, TimeoutError):
            async with asyncio.timeout(None if self._site.is_home(script) else _OTHER_SITE_SECONDS):
                modules = [script]
                signs, imports = await self._signs_of(page, script)
                while imports and not signs & Sign.LOADS and len(modules) < _MAX_IMPORTS:
                    if (module := imports.pop()) not in modules:
                        modules.append(module)
                        more, further = await self._signs_of(page, module)
                        signs, imports = signs | more, further + imports
        self._signs[script] = signs
        del self._reading[script]

    async def _signs_of(self, page: str, script: str) -> tuple[int, list[str]]:
        referrer = self._requester.referrer(page, script)
        headers = {"accept": "*/*"} | ({"referer": referrer} if referrer else {})
        resource = await self._resources.get(page, BrowserRequest(script, headers))
        is_script = resource.status == 200 and "html" not in resource.content_type
        text = resource.body.decode("latin-1") if is_script else ""
        return signs_in(text), imports_of(text, script)
