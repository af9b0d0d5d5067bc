"""Reading a stored crawl. Each command builds on `command.InspectionCommand` and `stored.StoredCrawl`."""
