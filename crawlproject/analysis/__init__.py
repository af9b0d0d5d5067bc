"""Reading a stored crawl. Each command builds on `command.AnalysisCommand` and `stored.StoredCrawl`."""
