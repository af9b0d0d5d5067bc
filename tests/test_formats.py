"""What the first release stored opens, updates and resumes. That release itself writes the stores here."""

import hashlib
import io
import os
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import pytest

from crawlproject.store import migrations
from crawlproject.store.database import Database
from tests.running import PROJECT, User, crawl_words, require, wait_for
from tests.server import PNG, Reply, links, redirect

FORMAT_1 = "28792bc"
PAGES = [f"/p/{n}" for n in range(60)]
READERS = (["verify"], ["why", "/p/1"], ["report"], ["export", "pages.csv"], ["diff"])


def routes():
    pages = {
        it: f"<title>Page {n}</title><img src=/i.png>" + links("/", "/old") for n, it in enumerate(PAGES)
    }
    return {"/": links(*PAGES, "/missing"), "/old": redirect("/p/0", 301), "/i.png": PNG} | pages


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    archive = subprocess.run(["git", "archive", FORMAT_1, "crawlproject"], cwd=PROJECT, capture_output=True)
    require(archive.returncode == 0, "the project's git history")
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    return folder


@pytest.fixture
def earlier(user, release):
    """The same user in the same folder, with the first release."""
    earlier = User(user.folder)
    earlier.env["PYTHONPATH"] = str(release)
    yield earlier
    earlier.clean_up()


def views(user):
    return [sorted(user.query(f"SELECT * FROM {it}"), key=str) for it in ("pages", "links", "redirects")]


def stored_bytes(user):
    return {
        it.name: hashlib.sha256(it.read_bytes()).digest()
        for it in user.copy.glob(".crawl/crawl.sqlite*")
        if "shm" not in it.name
    }


def test_a_finished_mirror(user, earlier, serve):
    site = serve(routes())
    earlier.mirror(site.url)
    files, rows, stored = user.files(), views(user), stored_bytes(user)
    for words in READERS:
        user.run(*words)
    assert stored_bytes(user) == stored
    site.hits.clear()
    assert "Changes: none" in user.mirror(site.url).out
    assert [hit.path for hit in site.hits if hit.status == 200] == []
    assert (user.files(), views(user)) == (files, rows)
    assert user.query("PRAGMA user_version") == [(migrations.FORMAT,)]
    assert user.query("SELECT count(*) FROM urls WHERE signature NOT NULL AND title NOT NULL") == [(61,)]


def test_the_first_update_of_an_old_mirror_is_guarded_and_can_be_restored(user, earlier, serve):
    site = serve(routes())
    earlier.mirror(site.url)
    files = user.files()
    site.routes = {"/": routes()["/"], "/missing": None, "*": Reply("<p>Please sign in", type="text/html")}
    user.mirror(site.url, status=1)
    assert user.files() == files
    site.routes = routes() | {"/p/3": "<title>Edited</title>"}
    assert "Changes: 1 changed" in user.mirror(site.url).out
    user.run("restore")
    assert user.files() == files


def test_a_killed_mirror_resumes(user, other_user, earlier, serve):
    site = serve(routes())
    process = earlier.launch(*crawl_words("mirror", site.url, output="copy", DOWNLOAD_DELAY=0.05))
    wait_for(lambda: len(user.files()) >= 10)
    process.kill()
    process.communicate()
    saved, stored = user.files(), stored_bytes(user)
    assert "unfinished" in user.run("why", "/p/1").err
    assert stored_bytes(user) == stored
    site.hits.clear()
    assert "Done:" in user.mirror(site.url).out
    assert not {"/", "/p/0", "/p/1"} & set(site.paths)
    other_user.mirror(site.url)
    assert len(saved) < 62
    assert (user.files(), views(user)) == (other_user.files(), views(other_user))


def test_a_graph(user, earlier, serve):
    site = serve(routes())
    earlier.crawl("graph", site.url)
    rows = views(user)
    user.run("export", "links.csv")
    site.hits.clear()
    assert "Changes: none" in user.crawl("graph", site.url).out
    assert [hit.path for hit in site.hits if hit.status == 200] == []
    assert views(user) == rows


def test_a_migration_that_fails_leaves_format_1(user, earlier, monkeypatch):
    earlier.crawl("graph")
    (path,) = user.folder.rglob("*.sqlite")

    def dump():
        with closing(sqlite3.connect(path)) as connection:
            return list(connection.iterdump()), connection.execute("PRAGMA user_version").fetchone()

    before = dump()
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "_describe_format_1_run", lambda connection: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            Database(path, write=True)
    assert dump() == before
    with closing(Database(path, write=True)) as migrated, closing(Database(None)) as fresh:
        for table in fresh.column("SELECT name FROM sqlite_master WHERE type != 'index'"):
            columns = f"SELECT name FROM pragma_table_info('{table}')"
            assert set(fresh.column(columns)) <= set(migrated.column(columns)), table


@pytest.mark.parametrize("killed", [False, True])
def test_a_read_only_mirror(user, serve, killed):
    site = serve(routes())
    process = user.launch(*crawl_words("mirror", site.url, output="copy", DOWNLOAD_DELAY=0.05 * killed))
    if killed:
        wait_for(lambda: len(user.files()) >= 10)
        process.kill()
    process.communicate()
    for path in (user.copy, *user.copy.rglob("*")):
        path.chmod(0o555 if path.is_dir() else 0o444)
    # Root may write anywhere, unless it gives that right up.
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for words in READERS:
        user.finish(user.launch(*words, program=[*bound, *user.program]))
