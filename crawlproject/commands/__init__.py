"""Scrapy commands. Scrapy imports them all at every start, so each imports its work only when it runs."""
