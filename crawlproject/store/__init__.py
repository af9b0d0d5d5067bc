"""The crawl's SQLite database: the one truth that every result is made from."""
