"""A reader clicks through the copy of each generator's site, after the site has stopped."""

import shutil
from typing import NamedTuple

import pytest

from tests import firefox, generators
from tests.browsing import Reader, served, static_server
from tests.running import User, require

pytestmark = pytest.mark.xdist_group("generators")


class Controls(NamedTuple):
    """Selectors."""

    search_button: str | None = None
    search_box: str = "input[type=search]"
    result: str = "[role=search] a"
    tab: str | None = "[role=tab]"
    dark_mode: str | None = "header button"


CONTROLS = {
    "vitepress": Controls(
        "#local-search button", "#localsearch-input", "a.result", ".tabs label", ".VPNavBarAppearance button"
    ),
    "docsify": Controls(result="a.matching-post, .matching-post a", tab=None, dark_mode=None),
    "react": Controls(),
    "mkdocs": Controls(
        None,
        ".md-search__input",
        "a.md-search-result__link",
        ".tabbed-labels label",
        ".md-header__option label:not([hidden])",
    ),
    "starlight": Controls(
        "button[data-open-modal]", ".pagefind-ui__search-input", "a.pagefind-ui__result-link", dark_mode=None
    ),
    "docusaurus": Controls(
        None, ".navbar__search-input", "[class*=suggestion_]", dark_mode="button[class*=toggleButton]"
    ),
    "next-export": Controls(),
    "next-server": Controls(),
}
WAYS = ["chromium", "firefox", "web server", "serve"]
THEME = """[document.documentElement, document.body].flatMap(it => [...it.attributes].map(it => it.value)).join()"""


@pytest.fixture(scope="module", params=generators.NAMES)
def mirrored(request, tmp_path_factory):
    require(shutil.which("npm"), "npm")
    user = User(tmp_path_factory.mktemp(request.param))
    with generators.serve(request.param) as url:
        user.mirror(url, assets="host")
    user.run("verify")
    shutil.copytree(user.copy, user.folder / "moved copy", ignore=shutil.ignore_patterns(".crawl"))
    yield user, CONTROLS[request.param]
    user.clean_up()


@pytest.fixture(scope="module")
def firefox_tab(tmp_path_factory):
    with firefox.launch(tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture(params=WAYS)
def reader(request, mirrored):
    user, way = mirrored[0], request.param
    folder = user.folder / "moved copy"
    if way == "firefox":
        yield Reader(request.getfixturevalue("firefox_tab"), folder.as_uri() + "/")
        return
    tab, asked = request.getfixturevalue("tab"), []
    tab.on("request", lambda request: asked.append(request.url))
    with served(user) if way == "serve" else static_server(folder) as url:
        root = folder.as_uri() + "/" if way == "chromium" else url
        yield Reader(tab, root)
    assert [it for it in asked if not it.startswith((root, "blob:", "data:"))] == []


def test_the_copy_works_whole(mirrored, reader):
    controls = mirrored[1]
    reader.open("" if reader.root.startswith("http") else "index.html")
    reader.click("the installation")
    reader.sees("Installing", "h1")
    reader.expect("document.querySelector('img[alt=\"The tower\"]').naturalWidth > 0")
    if controls.tab:
        reader.retry(
            lambda: reader.click("Windows", controls.tab),
            "document.body.innerText.includes('Run the installer')",
        )

    reader.click("how to use it")
    reader.sees("Using the lamp", "h1")
    reader.tab.reload()
    reader.sees("Using the lamp", "h1")
    reader.tab.go_back()
    reader.sees("Installing", "h1")

    if controls.dark_mode:
        reader.retry(lambda: reader.click("", controls.dark_mode), f"/(^|[ ,])(dark|slate)/.test({THEME})")

    def search():
        if controls.search_button and not reader.shows("", controls.search_box):
            reader.click("", controls.search_button)
        reader.type(controls.search_box, "zanzibar")

    reader.retry(search, reader.showing("", controls.result))
    reader.click("", controls.result)
    reader.sees("Glossary", "h1")
    assert reader.tab.url.startswith(reader.root)
