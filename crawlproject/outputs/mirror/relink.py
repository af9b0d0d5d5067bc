"""Runs the rewriter again on saved documents whose targets did not turn out as predicted."""

import asyncio
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice

from crawlproject.files import on_disk
from crawlproject.outputs.mirror.targets import Targets
from crawlproject.outputs.mirror.tree import Copy, Tree
from crawlproject.parse import jobs
from crawlproject.parse.parser import Document
from crawlproject.parse.pool import Pool
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import PARSER_VERSION
from crawlproject.store import files, graph
from crawlproject.store.database import Database

_AT_ONCE = 64


class Relinker:
    def __init__(self, db: Database, tree: Tree, targets: Targets, pool: Pool) -> None:
        self._db, self._tree, self._targets, self._pool = db, tree, targets, pool

    async def relink(self, commit: Callable[[], bool]) -> None:
        """`commit` is called after each batch, and tells whether to go on."""
        waiting = self._targets.wrongly_linked(self._pool.context.config)
        while batch := list(islice(waiting, _AT_ONCE)):
            await asyncio.gather(*(self._relink_file(url_id, known) for url_id, known in batch))
            if not commit():
                return

    async def _relink_file(self, url_id: int, known: Mapping[str, str]) -> None:
        file = files.get(self._db, url_id)
        assert file
        url, key, parser = graph.parsed_as(self._db, url_id)
        # A saved document's name always ends as its type demands.
        media_type = media.BY_EXTENSION[file.path.rpartition(".")[2].lower()]
        document = Document(url, b"", file.content_type, media_type, file.path)
        if parser != PARSER_VERSION:
            known = await self._look_up_targets(url_id, document)
        saved = jobs.Saved(
            document, on_disk(self._tree.root, file.path), known, file.sha256, file.encoding, file.undo
        )
        result = await self._pool.run(jobs.relink, saved, file.size)
        if result and result[1]:
            with suppress(OSError):  # it keeps the server's time, where the disk allows
                shutil.copystat(saved.path, result[1].path)
            self._tree.keep(url_id, key, Copy.of(file.wanted, result[1], file.content_type, result[0]))

    async def _look_up_targets(self, url_id: int, document: Document) -> dict[str, str]:
        """For a file that was parsed with other options, and may now refer to URLs that the store lacks."""
        if (original := self._tree.original(url_id)) is None:
            return {}
        whole = Document(document.url, original[0], document.content_type, document.media_type, document.file)
        parsed, staged = await self._pool.run(jobs.parse, whole, len(whole.body))
        if staged:
            os.unlink(staged.path)
        referred = [*parsed.links, *(url for _, url in parsed.others)]
        return {
            urls.identity(url, self._pool.context.config.apart): self._targets.target_at(url)
            for url in referred
        }
