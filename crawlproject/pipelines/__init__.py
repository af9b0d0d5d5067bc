"""The three results: mirror tree, level file and Neo4j."""
