"""What a crawl writes: the mirror, the level file, Neo4j and WARC."""
