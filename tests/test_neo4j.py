"""The graph in a real Neo4j, written by the crawl and by `export --neo4j`."""

import re
import shlex
import shutil
import signal
import socket
import threading

import pytest
from neo4j import GraphDatabase

from scripts.neo4j_server import temporary_server
from tests import reference
from tests.running import PROJECT, crawl_words, require, wait_for
from tests.server import Reply, links, redirect

pytestmark = pytest.mark.xdist_group("neo4j")

WANTED = '[{"priority": 1, "keywords": ["graduate"]}]'


class Graph:
    """What a server holds."""

    def __init__(self, server):
        self.server = server
        self.driver = GraphDatabase.driver(server.uri, auth=server.auth, notifications_min_severity="OFF")

    def ask(self, query, **parameters):
        with self.driver.session() as session:
            return [tuple(row) for row in session.run(query, parameters)]

    def clear(self):
        self.ask("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 500 ROWS")

    def property(self, name, origin=""):
        rows = self.ask("MATCH (p:Page) RETURN p.url, p[$name]", name=name)
        return {url.removeprefix(origin): value for url, value in rows}

    def links(self, origin="", kind="LINKS_TO"):
        """A list, in which a doubled link shows."""
        rows = self.ask(f"MATCH (a:Page)-[:{kind}]->(b:Page) RETURN a.url, b.url")
        return sorted((a.removeprefix(origin), b.removeprefix(origin)) for a, b in rows)

    def assert_equals(self, expected):
        def plain(by_url):
            return sorted((reference.plain(url), value) for url, value in by_url.items())

        assert plain(self.property("depth")) == plain(expected.depths)
        assert plain(self.property("in_degree")) == plain(expected.in_degrees)
        assert sorted(tuple(map(reference.plain, link)) for link in self.links()) == sorted(expected.links)


def started(**options):
    require(shutil.which("java") and shutil.which("mvn"), "Java with Maven")
    with temporary_server(**options) as server:
        graph = Graph(server)
        yield graph
        graph.driver.close()


@pytest.fixture(scope="module")
def shared_server():
    yield from started()


@pytest.fixture
def neo4j(shared_server, user):
    """An empty database, which the user's environment names."""
    shared_server.clear()
    user.env |= shared_server.server.env
    return shared_server


@pytest.fixture
def small_open_server():
    yield from started(auth=False, config="db.memory.transaction.max=3m\n")


@pytest.fixture
def held():
    """A page that is not answered until `held.set()`."""
    event = threading.Event()
    event.page = lambda body: lambda _: event.wait(120) and body
    yield event
    event.set()


@pytest.mark.parametrize(("seed", "limit"), [(1, 0), (2, 3), (3, 2)])
def test_a_random_site_and_its_update_equal_the_reference(serve, user, neo4j, seed, limit):
    site = serve(reference.random_routes(seed))
    for _ in range(2):
        result = user.crawl("graph", site.url, scope="host", DEPTH_LIMIT=limit)
        expected = reference.search(site.url, limit or None)
        neo4j.assert_equals(expected)
        assert f"Wrote {len(expected.depths)} pages and {len(expected.links)} links to Neo4j" in result.out
        assert "not written" not in result.out
        site.routes |= dict(list(reference.random_routes(seed + 100).items())[::2])


def test_the_jdk_docs_equal_the_reference(user, neo4j, jdk_url):
    user.crawl("graph", jdk_url, scope="host", DEPTH_LIMIT=0)
    expected = reference.search(jdk_url)
    assert len(expected.links) > 250_000
    neo4j.assert_equals(expected)
    stored = user.query("SELECT url, depth, in_degree FROM pages")
    assert sorted(stored) == sorted(neo4j.ask("MATCH (p:Page) RETURN p.url, p.depth, p.in_degree"))


def test_pages_carry_their_facts_and_a_second_crawl_doubles_nothing(serve, user, neo4j):
    title = "'}) DETACH DELETE p // \\ $start é"
    site = serve(
        {
            "/": f"<title>{title}</title>"
            + links("/help", "/old", "/gone", "/old", "/", "http://a.invalid/"),
            "/help": links("/") + '<img src="/logo.png">',
            "/old": redirect("/new", 301),
            "/new": links("/help"),
        }
    )
    for _ in range(2):
        user.crawl("graph", site.url, scope="host")
        assert neo4j.property("depth", site.origin) == {"/": 0, "/help": 1, "/old": 1, "/new": 1, "/gone": 1}
        assert neo4j.links(site.origin) == [
            *[("/", "/gone"), ("/", "/help"), ("/", "/old"), ("/help", "/"), ("/new", "/help")]
        ]
        assert neo4j.links(site.origin, "REDIRECTS_TO") == [("/old", "/new")]
    facts = "p.url, p.depth, p.in_degree, p.priority, p.status, p.state, p.media_type, p.size"
    stored = user.query(f"SELECT {facts} FROM pages AS p")
    assert sorted(neo4j.ask(f"MATCH (p:Page) RETURN {facts}")) == sorted(stored)
    assert neo4j.property("title")[site.url] == title
    assert set(neo4j.property("start").values()) == {site.url}


@pytest.mark.parametrize("spider", ["mirror", "levels", "graph"])
def test_each_spider_writes_the_pages_within_the_limit(serve, user, neo4j, spider):
    site = serve({"/": links("/a"), "/a": links("/b"), "/b": links("/c", "/")})
    user.crawl(spider, site.url, scope="host", DEPTH_LIMIT=2)
    assert neo4j.property("depth", site.origin) == {"/": 0, "/a": 1, "/b": 2}
    assert neo4j.property("status", site.origin)["/b"] == (None if spider == "levels" else 200)


def test_links_arrive_during_the_crawl_and_depths_are_lowered_afterwards(serve, user, neo4j, held):
    site = serve(
        {
            "/": links("/slow", "/a"),
            "/a": links("/b"),
            "/b": links("/c/index.html"),
            "/c/index.html": links("/d"),
            "/slow": held.page(links("/c/")),
            "/d": "",
        }
    )
    crawl = user.launch(*crawl_words("graph", site.url, scope="host"))
    wait_for(lambda: neo4j.property("status", site.origin).get("/c/index.html") == 200)
    assert neo4j.property("depth", site.origin)["/c/index.html"] == 3
    held.set()
    user.finish(crawl)
    assert neo4j.property("depth", site.origin) == {"/": 0, "/slow": 1, "/a": 1, "/b": 2, "/c/": 2, "/d": 3}
    assert neo4j.links(site.origin)[-3:] == [("/b", "/c/"), ("/c/", "/d"), ("/slow", "/c/")]


def test_what_is_deleted_during_the_crawl_is_written_again(serve, user, neo4j, held):
    site = serve({"/": links("/a", "/slow"), "/a": links("/"), "/slow": held.page("")})
    crawl = user.launch(*crawl_words("graph", site.url, scope="host"))
    wait_for(lambda: len(neo4j.links()) == 3)
    neo4j.clear()
    held.set()
    user.finish(crawl)
    neo4j.assert_equals(reference.search(site.url))


def test_two_crawls_at_once_double_nothing(serve, user, neo4j):
    paths = [f"/p{number}" for number in range(80)]
    site = serve({"*": links("/", *paths)})
    starts = [site.url, site.origin + "/p0"]
    for crawl in [user.launch(*crawl_words("graph", start, scope="host")) for start in starts]:
        user.finish(crawl)
    assert neo4j.links() == sorted(reference.search(site.url).links)
    assert all(sorted(it) == starts for it in neo4j.property("starts").values())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_resumed_crawl_ends_exact(serve, user, neo4j, held, stop):
    routes = reference.random_routes(4)
    site = serve(routes | {"/": routes["/"].body + links("/slow"), "/slow": held.page(links(*routes))})
    words = crawl_words("graph", site.url, scope="host", DEPTH_LIMIT=0)
    crawl = user.launch(*words)
    wait_for(neo4j.links)
    crawl.send_signal(stop)
    assert user.finish(crawl, status=None).status != 0
    held.set()
    user.run(*words)
    neo4j.assert_equals(reference.search(site.url))


def test_an_update_drops_what_vanished_and_leaves_other_data(serve, user, neo4j):
    site = serve({"/": links("/noted", "/dropped", "/old"), "/old": redirect("/noted"), "*": links("/")})
    user.crawl("graph", site.url, scope="host")
    neo4j.ask(
        "MATCH (home:Page {url: $home}), (noted:Page {url: $home + 'noted'}) SET home.stars = 5"
        " CREATE (:Note)-[:ABOUT]->(noted), (:Note)-[:LINKS_TO]->(home),"
        " (home)-[:LINKS_TO]->(:Page {url: 'x'})",
        home=site.url,
    )
    site.routes |= {"/": links("/old"), "/old": links("/")}
    user.crawl("graph", site.url, scope="host")
    assert neo4j.property("in_degree", site.origin) == {"/": 1, "/old": 1, "/noted": None, "x": None}
    assert neo4j.links(site.origin) == [("/", "/old"), ("/", "x"), ("/old", "/")]
    assert neo4j.links(kind="REDIRECTS_TO") == []
    assert neo4j.ask("MATCH (:Note)-[r]->() RETURN count(r)") == [(2,)]
    assert neo4j.property("stars")[site.url] == 5


def test_what_an_update_holds_back_never_reaches_neo4j(serve, user, neo4j):
    paths = [f"/{number}" for number in range(8)]
    site = serve({"/": links(*paths)} | {it: f"Page {it[1:]} " + links("/", "/0") for it in paths})
    user.crawl("graph", site.url, scope="host")
    before = neo4j.links(site.origin), neo4j.property("state", site.origin)
    site.routes |= dict.fromkeys([*paths, "/help"], Reply("Sign in " + links("/help"), delay=0.6))
    user.crawl("graph", site.url, scope="host", status=1)
    assert (neo4j.links(site.origin), neo4j.property("state", site.origin)) == before


def test_a_page_that_fails_keeps_its_links_and_one_that_is_gone_does_not(serve, user, neo4j):
    site = serve({"/": links("/down", "/gone"), "/down": links("/"), "/gone": links("/")})
    user.crawl("graph", site.url, scope="host", db="first.sqlite")
    site.routes |= {"/down": Reply(status=500), "/gone": None}
    user.crawl("graph", site.url, scope="host", db="second.sqlite", RETRY_TIMES=0)
    assert neo4j.links(site.origin) == [("/", "/down"), ("/", "/gone"), ("/down", "/")]


def test_crawls_from_two_starts_share_pages(serve, user, neo4j):
    site = serve({"/x": links("/x1"), "/x1": links("/both"), "/y": links("/both"), "/both": links("/end")})
    site.routes["/end"] = ""
    x, y = site.origin + "/x", site.origin + "/y"
    both = "MATCH (p:Page) WHERE p.url ENDS WITH '/both' RETURN p.start, p.depth, p.in_degree, p.status"
    user.crawl("graph", x, scope="host")
    for spider in ("levels", "graph"):
        user.crawl(spider, y, scope="host", DEPTH_LIMIT=1)
        assert neo4j.ask(both) == [(y, 1, 2, 200)]
        assert neo4j.links(site.origin) == [
            ("/both", "/end"),
            ("/x", "/x1"),
            ("/x1", "/both"),
            ("/y", "/both"),
        ]
    site.routes["/y"] = "no links now"
    user.crawl("graph", y, scope="host", DEPTH_LIMIT=1)
    assert neo4j.ask(both) == [(x, 2, 1, 200)]


def test_graph_without_neo4j_names_the_command_that_loads_it(serve, user, neo4j):
    site = serve(reference.random_routes(5))
    result = user.crawl("graph", site.url, scope="host", db="my crawl.sqlite", NEO4J_URI="")
    assert neo4j.links() == []
    (line,) = [it for it in result.out.splitlines() if "Neo4j was not written" in it]
    user.run(*shlex.split(line.partition("-m crawlproject ")[2]))
    expected = reference.search(site.url, 3)
    neo4j.assert_equals(expected)
    # A second load mends what was lost, and doubles nothing.
    neo4j.ask("MATCH ()-[link]->() WITH link LIMIT 5 DELETE link")
    user.run("export", "--neo4j")
    neo4j.assert_equals(expected)


def test_loading_an_unfinished_update_removes_no_page(serve, user, neo4j, held):
    site = serve({"/": links("/a"), "/a": links("/b"), "/b": links("/")})
    user.crawl("graph", site.url, scope="host")
    site.routes["/a"] = held.page("")
    user.launch(*crawl_words("graph", site.url, scope="host", NEO4J_URI=""))
    wait_for(lambda: user.query("SELECT 1 FROM urls WHERE state = 'unreached'"))
    assert "unfinished" in user.run("export", "--neo4j").err
    assert neo4j.links(site.origin) == [("/", "/a"), ("/a", "/b"), ("/b", "/")]


def test_each_query_in_the_manual_finds_something(serve, user, neo4j):
    site = serve({"/": links("/old", "/gone"), "/old": redirect("/")})
    user.crawl("graph", site.url, scope="host")
    user.crawl("graph", "https://sample.example/", scope="host", PRIORITY_RULES=WANTED)
    queries = re.findall(r"```cypher\n(.*?)```", (PROJECT / "docs/neo4j.md").read_text(), re.DOTALL)
    assert queries
    assert [query for query in queries if not neo4j.ask(query)] == []


def test_the_longest_url_fits_the_index(serve, user, neo4j):
    site = serve({"*": ""})
    longest = (site.url + "?q=").ljust(8000, "x")
    site.routes["/"] = links(longest, longest + "x")
    user.crawl("graph", site.url, scope="host")
    assert neo4j.links() == [(site.url, longest)]


def test_bad_settings_fail_before_the_first_request(serve, user, neo4j):
    site = serve({"/": ""})
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        for settings, message in [
            ({"NEO4J_PASSWORD": "hunter2hunter2"}, "refused the login"),
            ({"NEO4J_PASSWORD": ""}, "wants a login"),
            ({"NEO4J_DATABASE": "absent"}, "absent"),
            ({"NEO4J_URI": f"bolt://127.0.0.1:{unanswered.getsockname()[1]}"}, "cannot reach Neo4j"),
            ({"NEO4J_URI": f"bolt://neo4j:hunter2hunter2@{site.host}"}, "must not hold a login"),
            ({"NEO4J_URI": site.origin}, "must look like bolt://"),
        ]:
            result = user.crawl("graph", site.url, status=2, scope="host", **settings)
            (line,) = result.err.splitlines()
            assert message in line
            assert "hunter2" not in line + result.out
    assert site.hits == []
    assert list(user.folder.iterdir()) == []


def test_the_password_is_neither_logged_nor_stored(serve, user, neo4j):
    site = serve({"/": links("/a")})
    password = user.env.pop("NEO4J_PASSWORD")
    result = user.crawl("mirror", site.url, NEO4J_PASSWORD=password, LOG_LEVEL="DEBUG", LOG_FILE="log")
    assert neo4j.links(site.origin) == [("/", "/a")]
    assert password not in result.out + result.err
    assert not any(password.encode() in it.read_bytes() for it in user.folder.rglob("*") if it.is_file())


def test_a_small_open_server_is_written_and_its_crash_loses_nothing(
    serve, user, neo4j, small_open_server, held
):
    small = small_open_server
    paths = [f"/p{number}" for number in range(150)]
    site = serve({"/": links(*paths), "*": links(*paths)})
    options = {"scope": "host", "NEO4J_URI": small.server.uri, "NEO4J_PASSWORD": ""}
    user.crawl("graph", site.url, **options)
    small.assert_equals(reference.search(site.url))

    site.routes |= {"/": links(*paths, "/slow"), "/slow": held.page(links("/late"))}
    crawl = user.launch(*crawl_words("graph", site.url, **options))
    wait_for(lambda: "/slow" in site.paths)
    small.server.stop(kill=True)
    held.set()
    result = user.finish(crawl, status=1)
    assert "Updated: 153 URLs" in result.out
    (line,) = result.err.splitlines()
    assert "Neo4j is not up to date" in line
    user.run(*shlex.split(line.partition("-m crawlproject ")[2]))
    neo4j.assert_equals(reference.search(site.url))


def test_the_driver_is_not_imported_without_a_server(user):
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.rpartition("|")[2].strip() for line in user.crawl("graph").err.splitlines()}
    assert "crawlproject.outputs.neo4j.address" in imported
    assert "neo4j" not in imported


def test_export_needs_an_address(user):
    user.crawl("graph")
    assert "set NEO4J_URI" in user.run("export", "--neo4j", status=2).err
