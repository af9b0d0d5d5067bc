"""The same crawl on a Dask cluster: workers fetch and read, and all else stays with the coordinator.

    handler -> extension -> batches -> connection ~ Dask ~ worker -> task

Workers import this package, so it imports neither Scrapy nor Dask itself.
"""

lazy from scrapy.settings import BaseSettings


def use_cluster(settings: BaseSettings) -> None:
    handlers = {
        scheme: f"{__name__}.handler.ClusterHandler"
        for scheme, handler in settings.getdict("DOWNLOAD_HANDLERS").items()
        if handler == "crawlproject.fetch.handler.HttpHandler"
    }
    for name, added in (
        ("DOWNLOAD_HANDLERS", handlers),
        ("EXTENSIONS_BASE", {f"{__name__}.extension.Cluster": 0}),
    ):
        settings.set(name, settings.getdict(name) | added, priority="cmdline")
