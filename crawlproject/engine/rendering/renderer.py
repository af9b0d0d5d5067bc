"""Decides for each page whether it goes to the browser, and makes the result part of its attempt."""

import asyncio
import os
from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from pathlib import Path

from crawlproject.engine.attempt import Attempt
from crawlproject.engine.classifier import Outcome
from crawlproject.engine.control import Control
from crawlproject.engine.rendering.features import ScriptReader
from crawlproject.engine.rendering.findings import Findings
from crawlproject.engine.rendering.resources import Resources
from crawlproject.engine.rendering.tabs import Tabs
from crawlproject.engine.site import Site
from crawlproject.engine.traps import is_unlisted
from crawlproject.errors import LimitError
from crawlproject.fetch.browser.messages import BrowserRequest, Job, RefusedError, Rendering, Resource
from crawlproject.fetch.content import Content, Purpose, content_of, with_staged_copy
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.parse import charsets, rendered
from crawlproject.parse.page import PageFacts
from crawlproject.parse.parser import restore
from crawlproject.parse.pool import Pool, WorkerLostError
from crawlproject.parse.signs import Scripting
from crawlproject.parse.slots import slots_in
from crawlproject.parse.text import added_passages
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Role, State
from crawlproject.policy.sampling import Sampler
from crawlproject.store import renderings
from crawlproject.store.database import Database
from crawlproject.store.frontier import Frontier
from crawlproject.store.renderings import StoredRendering

_STOP_SECONDS = 0.25


class Renderer:
    def __init__(
        self,
        control: Control,
        site: Site,
        db: Database,
        frontier: Frontier,
        pool: Pool,
        resources: Resources,
        scripts: ScriptReader,
        tabs: Tabs,
        *,
        mode: str,
        drops_scripts: bool,
    ) -> None:
        """`mode` is the value of `-a render=`."""
        self._control, self._site, self._db, self._frontier, self._pool = control, site, db, frontier, pool
        self._resources, self._scripts, self._tabs = resources, scripts, tabs
        self._mode, self._drops_scripts = mode, drops_scripts
        self._findings = Findings(site, frontier)
        self._samplers: defaultdict[str, Sampler] = defaultdict(Sampler)  # by origin
        self._searched: set[frozenset[Hashable]] = set()

    async def review(self, attempt: Attempt, exchange: Exchange) -> None:
        content = attempt.content
        if content is None or content.media_type != media.HTML or attempt.state != State.DONE:
            return
        scripting = content.parsed.page.scripting if self._mode != "off" else None
        if not self._drops_scripts:
            if scripting is None:
                return
            if self._scripts.known(attempt.url, scripting, content.parsed) == [] and self._mode != "all":
                return  # the common case, which must cost next to nothing
        work = asyncio.create_task(self._process(attempt, exchange, content, scripting))
        while not (await asyncio.wait([work], timeout=_STOP_SECONDS))[0] and not self._control.stopping:
            pass
        if self._control.stopping:
            work.cancel()
            attempt.outcome = Outcome(State.QUEUED)
        else:
            work.result()

    async def close(self) -> None:
        self._scripts.close()
        await self._tabs.close()

    async def _process(
        self, attempt: Attempt, exchange: Exchange, content: Content, scripting: Scripting | None
    ) -> None:
        lease, rendering = attempt.lease, None
        try:
            document = Resource(200, content.content_type, await self._body_of(attempt, exchange, content))
            self._resources.waiting_pages[lease.id] = document
            if scripting and (lease.page or self._frontier.entry(lease.id).page):
                rendering = await self._render_if_wanted(attempt, document, scripting)
            if self._drops_scripts:
                await self._drop_scripts(attempt, content, document, rendering)
        except (LimitError, WorkerLostError, RefusedError) as error:
            self._tabs.failed(attempt.url, str(error))
        finally:
            self._resources.waiting_pages.pop(lease.id, None)

    async def _body_of(self, attempt: Attempt, exchange: Exchange, content: Content) -> bytes:
        """A cluster's worker, or a 304, leaves the body out."""
        if exchange.body or not content.size:
            return exchange.body
        if content.staged:
            return restore(
                Path(content.staged.path).read_bytes(), content.parsed.encoding, content.parsed.undo
            )
        return (await self._resources.get(attempt.url, BrowserRequest(attempt.url, {}), anew=True)).body

    async def _render_if_wanted(
        self, attempt: Attempt, document: Resource, scripting: Scripting
    ) -> Rendering | None:
        url, lease, page = attempt.url, attempt.lease, attempt.parsed.page
        scripts = await self._scripts.telling_scripts(url, scripting, attempt.parsed)
        renders_all = self._mode == "all" or self._drops_scripts
        if not (scripts or renders_all):
            return None
        earlier = renderings.get(self._db, lease.id)
        is_vital = scripting.is_empty and bool(scripts)
        sampler, slots = self._samplers[lease.origin], slots_in(document.body)
        sampler.count([*scripts, *slots])
        is_certain = renders_all or is_vital or earlier is not None
        # A wiki's edit and login pages load hundreds of files that none of its content needs.
        if not (is_certain or lease.roles & Role.START) and is_unlisted(self._db, page.evidence):
            return None
        if not (is_certain or self._findings.is_shell(page) or sampler.open_among(scripts, slots)):
            return None
        async with self._tabs.free:
            # The pages before it may have shown meanwhile that there is nothing more to find.
            features = sampler.open_among(scripts, slots)
            if not (is_certain or features or self._findings.is_shell(page)):
                return None
            kind = frozenset(scripts)
            search = self._site.config.mirror and not self._drops_scripts and kind not in self._searched
            search = search and not self._scripts.lists_index(scripting)
            source = partial(self._resources.get, url)
            press_links = not self._frontier.admission.logged_in
            job = Job(url, document, source, search, press_links, self._resources.delay_of(lease.origin))
            is_start = bool(lease.roles & Role.START)
            rendering = await self._tabs.render(job, is_empty=is_vital, is_start=is_start)
            if rendering.searched:
                self._searched.add(kind)
            if rendering.html is None and earlier:
                # What the page was last seen to need is better than nothing.
                rendering.html, rendering.routes = earlier.html, earlier.routes
                rendering.loaded = renderings.loaded_by(self._db, lease.id) | rendering.loaded
            found = await self._take(attempt, rendering, is_built=is_vital or bool(earlier and earlier.built))
            is_built = bool(attempt.rendering and attempt.rendering.built)
            pays = found or (is_built and (is_vital or await self._has_own_content(attempt, document, page)))
            if self._tabs.has_browser:
                sampler.record(features, scripts, found=pays)
        if attempt.rendering or found or rendering.problem or not self._tabs.has_browser:
            # A 304 for the page says nothing of the data that its scripts load.
            attempt.etag = attempt.modified = None
        return rendering

    async def _take(self, attempt: Attempt, rendering: Rendering, *, is_built: bool) -> bool:
        """Returns whether the rendering has brought a link or a file that reading had not."""
        parsed, findings = attempt.parsed, self._findings
        html = rendered.as_seen(rendering.html or "")
        shown = (await self._parse(attempt, html.encode(), Purpose())).parsed
        gathered = (
            await self._parse(attempt, rendered.link_list(rendering.links).encode(), Purpose())
        ).parsed
        shown.links = gathered.links | shown.links
        found = findings.add_links(attempt.lease, parsed, shown)
        if self._site.config.mirror and not self._drops_scripts:
            found |= findings.add_files(parsed, shown, rendering)
        if rendering.html is None:
            return found
        parsed.page.notes = parsed.page.notes._replace(anchors=shown.page.notes.anchors)
        if is_built := findings.is_built(parsed.page, shown.page) or is_built:
            shown.page.scripting = parsed.page.scripting
            parsed.page = shown.page
        if found or is_built:
            routes = {route: rendered.as_seen(it) for route, it in rendering.routes.items()}
            attempt.rendering = StoredRendering(html, is_built, routes)
        return found

    async def _has_own_content(self, attempt: Attempt, document: Resource, static: PageFacts) -> bool:
        assert attempt.rendering
        sent, shown = charsets.Charset(attempt.parsed.encoding).decode(document.body), attempt.rendering.html
        added = await self._pool.run(added_passages, (sent, shown), len(sent) + len(shown))
        return self._findings.is_own_content(static, added)

    async def _drop_scripts(
        self, attempt: Attempt, content: Content, document: Resource, rendering: Rendering | None
    ) -> None:
        """The mirror gets the page as it was rendered, or else as it was sent, and in either case inert."""
        shown = rendering and rendering.html
        if rendering and rendering.routes:
            self._control.notes.append(
                f"Not saved: the #/ routes of {attempt.url}, since they need -a scripts=run."
            )
        if not (content.staged and (shown or rendered.may_run_scripts(document.body))):
            return
        text = shown or charsets.Charset(content.parsed.encoding).decode(document.body).removeprefix(
            charsets.BOM
        )
        body, lease = rendered.without_scripts(text, is_rendered=bool(shown)), attempt.lease
        inert = await self._parse(attempt, body, Purpose(urls.identity(lease.url), lease.file, lease.wanted))
        inert = with_staged_copy(inert, body, os.path.dirname(content.staged.path))
        os.unlink(content.staged.path)
        inert.parsed.links = content.parsed.links | inert.parsed.links
        attempt.content = inert._replace(size=content.size, digest=content.digest)
        # The mirror no longer holds the server's bytes, so a 304 could not stand for them.
        attempt.etag = attempt.modified = None

    async def _parse(self, attempt: Attempt, body: bytes, purpose: Purpose) -> Content:
        headers = ((b"Content-Type", rendered.HTML_IN_UTF8.encode()),)
        return await content_of(Exchange(HttpRequest(attempt.url), 200, headers, body), purpose, self._pool)
