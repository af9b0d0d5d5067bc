"""A crawl packed for other programs: Markdown, a zip and WACZ."""
