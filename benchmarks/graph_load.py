"""Ways to put a crawl's graph into Neo4j, each timed."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from neo4j import GraphDatabase

from benchmarks import BenchmarkError
from benchmarks.crawler import CRAWLPROJECT, store
from benchmarks.install import need_program
from benchmarks.measure import Run, measure
from scripts.neo4j_server import Neo4jError, Neo4jServer, temporary_server

# A label of its own keeps the baseline from finding its work already done.
BASELINE_INDEX = "CREATE CONSTRAINT IF NOT EXISTS FOR (page:Baseline) REQUIRE page.url IS UNIQUE"
BASELINE_LINK = """
    MERGE (source:Baseline {url: $source}) MERGE (target:Baseline {url: $target})
    MERGE (source)-[:LINKS_TO]->(target)
"""


@contextmanager
def empty_neo4j() -> Iterator[Neo4jServer]:
    need_program("mvn", "maven")  # which brings Java
    try:
        with temporary_server() as server:
            yield server
    except Neo4jError as error:
        raise BenchmarkError(str(error)) from error


def export(folder: Path, server: Neo4jServer) -> Run:
    """Load the crawl that `crawl_graph` left in `folder`."""
    return measure([*CRAWLPROJECT, "export", "--neo4j", str(store(folder))], folder, server.env)


def count_links(server: Neo4jServer) -> int:
    with GraphDatabase.driver(server.uri, auth=server.auth) as driver:
        return int(driver.execute_query("MATCH (:Page)-[l:LINKS_TO]->(:Page) RETURN count(l)").records[0][0])


def seconds_per_single_link(folder: Path, server: Neo4jServer, sample: int) -> float:
    """Time one query a link on a random sample of the crawl's links, after as many to warm the server."""
    with closing(sqlite3.connect(store(folder))) as db:
        links = db.execute(
            "SELECT source, target FROM links ORDER BY random() LIMIT ?", [2 * sample]
        ).fetchall()
    with GraphDatabase.driver(server.uri, auth=server.auth) as driver, driver.session() as session:
        session.run(BASELINE_INDEX).consume()
        for half in (links[0::2], links[1::2]):
            started = time.perf_counter()
            for source, target in half:
                session.run(BASELINE_LINK, source=source, target=target).consume()
        return (time.perf_counter() - started) / len(half)
