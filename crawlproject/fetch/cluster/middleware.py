"""A worker reads a page before the downloader middlewares have seen it."""

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawlproject.component import Component
from crawlproject.spiders.base import SiteSpider


class ChangedResponseMiddleware(Component):
    """Has a page read again if a user's middleware has changed it."""

    def __init__(self, spider: SiteSpider) -> None:
        if not spider.settings["DOWNLOADER_MIDDLEWARES"]:
            raise NotConfigured
        super().__init__(spider)

    def process_response(self, request: Request, response: Response) -> Response:
        if request.meta.pop("read_from", None) != (response.url, response.body):
            request.meta.pop("parsed_ahead", None)
        return response
