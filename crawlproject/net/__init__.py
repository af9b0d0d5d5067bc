"""One HTTP request, within the limits and the address guard. Nothing here imports Scrapy."""
