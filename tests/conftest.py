import shutil
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from benchmarks.servers import nginx
from benchmarks.sites import JDK
from tests.http2 import Http2Site
from tests.running import User, require
from tests.server import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Starts a Site for this test."""
    sites = []

    def start(routes, kind=Site, **options):
        sites.append(kind(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def serve_http2(serve):
    return partial(serve, kind=Http2Site)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "home")
    yield user
    user.clean_up()


@pytest.fixture
def other_user(tmp_path):
    """For the crawl to compare with."""
    user = User(tmp_path / "other")
    yield user
    user.clean_up()


@pytest.fixture(scope="module")
def browser():
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        # No name resolves, so the browser cannot reach beyond this machine.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*"
        browser = playwright.chromium.launch(executable_path=program, args=[offline])
        yield browser
        browser.close()


@pytest.fixture
def tab(browser):
    page = browser.new_page()
    page.set_default_timeout(30_000)
    yield page
    page.close()


@pytest.fixture(scope="session")
def jdk_url(tmp_path_factory):
    """The JDK 17 API docs behind nginx."""
    require(shutil.which("nginx"), "nginx")
    require(Path("/usr/share/doc/openjdk-17-doc/api/index.html").exists(), "openjdk-17-doc")
    with nginx.serve(JDK, tmp_path_factory.mktemp("nginx")) as server:
        yield server.url


@pytest.fixture
def copy_of(user, serve, tab):
    """Mirrors a site, stops it and opens the copy. `tab.loaded` and `tab.missed` tell what it asked for."""
    tab.loaded, tab.missed = [], []
    tab.on("requestfinished", lambda request: tab.loaded.append(request.url))
    tab.on("requestfailed", lambda request: tab.missed.append(request.url))

    def mirror(routes, **options):
        site = routes if hasattr(routes, "url") else serve(routes)
        site.result = user.mirror(site.url, **options)
        site.stop()
        tab.goto((user.copy / "index.html").as_uri())
        return site

    return mirror
