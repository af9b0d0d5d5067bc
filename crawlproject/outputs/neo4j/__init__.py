"""Writes a stored crawl to Neo4j, without Scrapy. Of these modules, only `address` is light to import."""
