"""One running crawl: its options, its hosts, what it makes of each answer, and what it tells the user."""
