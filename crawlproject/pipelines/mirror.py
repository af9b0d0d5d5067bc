"""Puts each page's copy into the mirror, and at the end makes all names and links final."""

import asyncio
from itertools import islice
from typing import Any

from scrapy.exceptions import NotConfigured

from crawlproject.component import Component
from crawlproject.engine.crawl import Crawl
from crawlproject.items import attempt_of
from crawlproject.outputs.mirror.tree import Tree
from crawlproject.parse import jobs
from crawlproject.parse.parser import Document
from crawlproject.policy import media, urls
from crawlproject.policy.kinds import Role, State
from crawlproject.spiders.base import SiteSpider

_RELINKED_AT_ONCE = 64


class MirrorPipeline(Component):
    def __init__(self, spider: SiteSpider) -> None:
        if not spider.options.output:
            raise NotConfigured
        super().__init__(spider)

    def process_item(self, item: Any) -> Any:
        crawl, attempt = self.spider.crawl, attempt_of(item)
        if not (crawl and crawl.tree and attempt and attempt.state == State.DONE):
            return item
        lease = attempt.lease
        with crawl.guarded():
            if attempt.staged and attempt.wanted:
                key = urls.identity(lease.url)
                attempt.file = crawl.tree.keep(
                    lease.id, key, attempt.wanted, attempt.staged, attempt.content_type, attempt.parsed
                )
            item.file = attempt.file or crawl.tree.path_of(lease.id)
        return item

    async def close_spider(self) -> None:
        crawl = self.spider.crawl
        if not (crawl and crawl.tree and crawl.complete):
            return
        with crawl.guarded():
            crawl.tree.forget_missing()
            crawl.tree.naming.settle(urls.origin_of(crawl.config.scope.home))
            crawl.commit()
            await _relink(crawl, crawl.tree)
            start = "SELECT path, url FROM urls JOIN files USING (id) WHERE roles & ? AND state = 'done'"
            if row := crawl.db.execute(start, (Role.START,)).fetchone():
                crawl.closing_notes.append(f"Open {crawl.tree.root / crawl.tree.add_landing_page(*row)}")
            crawl.commit()


async def _relink(crawl: Crawl, tree: Tree) -> None:
    """Run the same rewriter again on the documents whose targets did not turn out as predicted."""
    assert crawl.targets
    waiting = crawl.targets.wrongly_linked(crawl.config)
    while crawl.complete and (batch := list(islice(waiting, _RELINKED_AT_ONCE))):
        await asyncio.gather(*(_relink_file(crawl, tree, url_id, known) for url_id, known in batch))
        crawl.commit()


async def _relink_file(crawl: Crawl, tree: Tree, url_id: int, known: dict[str, str]) -> None:
    url, key, path, wanted, size, content_type, *original = crawl.db.execute(
        "SELECT url, key, path, wanted, files.size, content_type, sha256, encoding, undo"
        " FROM files JOIN urls USING (id) WHERE id = ?",
        (url_id,),
    ).fetchone()
    # A saved document's name always ends as its type demands.
    document = Document(url, b"", content_type, media.BY_EXTENSION[path.rpartition(".")[2].lower()], path)
    saved = jobs.Saved(document, f"{tree.root}/{path}", known, *original)
    result = await crawl.pool.run(jobs.relink, saved, size)
    if result and result[1]:
        tree.keep(url_id, key, wanted, result[1], content_type, result[0])
