"""All three results from one crawl of a large real site."""

import pytest

from benchmarks.sites import JDK
from tests import reference
from tests.running import User
from tests.test_levels import stored_graph

pytestmark = pytest.mark.xdist_group("jdk")


@pytest.fixture(scope="module")
def crawled(jdk_url, tmp_path_factory):
    user = User(tmp_path_factory.mktemp("jdk"))
    user.mirror(jdk_url, results="results.txt", assets="host")
    return user


def test_levels_links_and_in_degrees_equal_a_plain_search(crawled, jdk_url):
    expected = reference.search(jdk_url)
    assert [sorted(map(reference.plain, level)) for level in crawled.levels()] == expected.levels
    assert stored_graph(crawled) == (expected, expected.in_degrees)


def test_the_copy_navigates_and_its_search_box_works(crawled, tab):
    index = "type-search-index.js"
    assert (crawled.copy / index).read_bytes() == (JDK.folder / index).read_bytes()
    tab.goto((crawled.copy / "index.html").as_uri())
    tab.wait_for_function("window.typeSearchIndex && window.memberSearchIndex")
    tab.locator("#search-input").press_sequentially("ArrayList")
    tab.click("li.result-item:has-text('java.util.ArrayList')")
    assert tab.inner_text("h1") == "Class ArrayList<E>"
    tab.click("a[href='AbstractList.html']")
    assert tab.inner_text("h1") == "Class AbstractList<E>"
