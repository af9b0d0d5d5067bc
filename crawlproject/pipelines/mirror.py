"""Puts each page's copy into the mirror, and at the end makes all names and links final."""

from typing import Any

from scrapy.exceptions import NotConfigured

from crawlproject.component import Component, attempt_of
from crawlproject.console import counted
from crawlproject.engine.crawl import Crawl
from crawlproject.files import set_modified
from crawlproject.outputs.mirror.relink import Relinker
from crawlproject.outputs.mirror.runtime.generate import write_runtime
from crawlproject.outputs.mirror.tree import Copy, Tree
from crawlproject.policy import urls
from crawlproject.policy.kinds import State
from crawlproject.spiders.base import SiteSpider
from crawlproject.store import files


class MirrorPipeline(Component):
    def __init__(self, spider: SiteSpider) -> None:
        if not spider.options.output:
            raise NotConfigured
        super().__init__(spider)

    def process_item(self, item: Any) -> Any:
        crawl, attempt = self.spider.crawl, attempt_of(item, self.spider)
        if not (crawl and crawl.tree and attempt and attempt.state == State.DONE):
            return item
        lease, content = attempt.lease, attempt.content
        if content and content.staged and content.wanted:
            copy = Copy.of(content.wanted, content.staged, content.content_type, content.parsed)
            with crawl.control.guarded():
                set_modified(content.staged.path, attempt.modified)
                attempt.file = crawl.tree.keep(lease.id, urls.identity(lease.url), copy)
        item.file = attempt.file or lease.file
        return item

    async def close_spider(self) -> None:
        """A crawl that was stopped leaves a copy that works too. Its links to the rest lead to the site."""
        crawl = self.spider.crawl
        if not (crawl and crawl.tree and crawl.targets):
            return
        crawl.take_back()
        if not crawl.commit():
            return
        tree = crawl.tree
        with crawl.control.guarded():
            if crawl.complete:
                _finish_names(crawl, tree)
            await Relinker(crawl.db, tree, crawl.targets, crawl.pool).relink(crawl.commit)
            await crawl.pool.close()  # the runtime's largest files need the workers' memory
            crawl.control.notes += write_runtime(crawl.db, tree, crawl.pool.context.config, crawl.targets)
            if opening := tree.add_landing_page():
                crawl.control.notes.append(f"Open {tree.root / opening}")
            crawl.commit()


def _finish_names(crawl: Crawl, tree: Tree) -> None:
    tree.forget_missing()
    if crawl.options.prune and not crawl.control.problems and (unwanted := files.unwanted(crawl.db)):
        for url_id in unwanted:
            tree.drop(url_id)
        crawl.control.notes.append(f"Pruned {counted(len(unwanted), 'file')}.")
        crawl.commit()
    tree.naming.settle(urls.origin_of(crawl.site.home))
    crawl.commit()
