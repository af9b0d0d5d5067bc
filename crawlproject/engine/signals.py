"""The crawl's own Scrapy signals."""

crawl_opened = object()  # sent with `crawl`, before the first request
