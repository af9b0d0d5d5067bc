"""Writes the link graph to Neo4j."""


class Neo4jPipeline:
    pass
