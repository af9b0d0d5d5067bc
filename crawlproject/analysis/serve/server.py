"""The local server. An address is only ever looked up in the database, never on the disk."""

import asyncio
import hashlib
import os
import signal
import socket
from pathlib import Path

from aiohttp import hdrs, web
from aiohttp.abc import AbstractStreamWriter

from crawlproject.analysis.command import say
from crawlproject.analysis.serve.catalog import Catalog, Copy, Redirect
from crawlproject.analysis.serve.pages import SERVED_RUNTIME, with_local_links
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.errors import UserError
from crawlproject.files import on_disk
from crawlproject.outputs.mirror.runtime.bundle import bundle
from crawlproject.parse.parser import restore
from crawlproject.policy import media
from crawlproject.program import command

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8000
_LONGEST_LINE = 65_536
# Tomorrow the same port may serve another site, so not even a permanent redirect may be remembered.
_UNCACHED = {"Cache-Control": "no-store"}


def serve(crawl: StoredCrawl, port: int | None) -> None:
    """Until Ctrl-C. Without a port it takes the usual one, or else any that is free."""
    site = _Site(crawl.mirror(), Catalog(crawl))
    crawl.let_go()
    with _listen(port) as listener:
        asyncio.run(_run(site, listener))


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UserError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from error


async def _run(site: _Site, listener: socket.socket) -> None:
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    # An interrupt that is raised would land in whichever request is being answered.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: loop.is_closed() or loop.call_soon_threadsafe(stopped.set))
    server = web.Server(site.answer, access_log=None, max_line_size=_LONGEST_LINE)
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        home = site.catalog.home
        local = f"http://{_LOOPBACK}:{listener.getsockname()[1]}{site.catalog.address_of(home)}"
        say(f"Serving {local} (the copy of {home}). Ctrl-C stops it.")
        await stopped.wait()
    finally:
        await runner.cleanup()


class _Site:
    def __init__(self, root: Path, catalog: Catalog) -> None:
        self._root, self.catalog = root, catalog

    async def answer(self, request: web.BaseRequest) -> web.StreamResponse:
        # A web page could point its own name at this machine, and then read a private mirror.
        if request.host.partition(":")[0].lower() not in (_LOOPBACK, "localhost"):
            return _refusal(403, f"This server answers only as {_LOOPBACK} or localhost.")
        if request.method not in (hdrs.METH_GET, hdrs.METH_HEAD):
            return _refusal(405, "A mirror can only be read.", Allow="GET, HEAD")
        address = request.raw_path
        if address == SERVED_RUNTIME:
            script = bundle("served", {"site": self.catalog.site, "isWhole": self.catalog.is_whole})
            return web.Response(text=script, content_type=media.SCRIPT, headers=_UNCACHED)
        found = self.catalog.find(address) if address.startswith("/") else None
        if found is None and address == "/" and self.catalog.address_of(self.catalog.home) != "/":
            found = Redirect(302, self.catalog.home)
        if isinstance(found, Redirect):
            headers = _UNCACHED | {"Location": self.catalog.link_to(found.url)}
            return web.Response(status=found.status, headers=headers)
        if found is None:
            return _refusal(
                404, f"The mirror has no copy of this URL. `{command('why URL')}` tells the reason."
            )
        return self._send(found)

    def _send(self, copy: Copy) -> web.StreamResponse:
        file, path = copy.file, Path(on_disk(self._root, copy.file.path))
        # The crawl makes no symbolic links, so one could only lead to something else.
        if not path.is_file() or path.resolve() != path:
            return _refusal(404, "This file is missing from the mirror. The next crawl restores it.")
        is_fit = file.content_type and file.content_type.isascii() and file.content_type.isprintable()
        headers = _UNCACHED | {"Content-Type": file.content_type if is_fit else file.media_type}
        if file.media_type == media.SCRIPT:
            # A worker takes its policy from its own script, not from its page.
            headers["Content-Security-Policy"] = "default-src 'self' blob: data: 'unsafe-eval'"
        if not copy.has_links:
            return _PlainFile(path, headers=headers)
        saved = path.read_bytes()
        if copy.undo and hashlib.sha256(saved).hexdigest() != copy.sha256:
            return _refusal(500, "This file was changed after it was saved. The next crawl restores it.")
        body = with_local_links(self.catalog, copy, restore(saved, file.encoding, copy.undo))
        return web.Response(body=body, headers=headers)


class _PlainFile(web.FileResponse):
    """To a client that accepts gzip, aiohttp would send any `name.gz` that lies beside the file."""

    async def prepare(self, request: web.BaseRequest) -> AbstractStreamWriter | None:
        headers = request.headers.copy()
        headers.popall(hdrs.ACCEPT_ENCODING, None)
        return await super().prepare(request.clone(headers=headers))


def _refusal(status: int, text: str, **headers: str) -> web.Response:
    return web.Response(status=status, text=text + "\n", headers=_UNCACHED | headers)
