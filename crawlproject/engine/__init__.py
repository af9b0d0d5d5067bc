"""One run of a crawl: its options, its hosts, what it makes of each response, and what it tells the user."""
