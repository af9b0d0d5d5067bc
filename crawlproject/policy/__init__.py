"""Pure decisions about URLs. Nothing here imports Scrapy or does I/O, so it runs in any process."""
