"""A copy of Doxygen's output has its whole tree and search index, whichever pages were rendered."""

import shutil
import subprocess

import pytest

from tests.browsing import Reader, static_server
from tests.running import require
from tests.test_guesses import guessed

_CONFIG = "EXTRACT_ALL=YES GENERATE_TREEVIEW=YES GENERATE_LATEX=NO HAVE_DOT=NO QUIET=YES".split()


@pytest.fixture
def manual(request, tmp_path):
    """Enough members for several parts of the tree's index, and an index page for each letter."""
    program = require(shutil.which("doxygen"), "Doxygen")
    members = "".join(f"void {letter}_step{it}();" for letter in "abcdefghijklmnopqrs" for it in range(5))
    classes = "".join(f"struct {name} {{ {members} }};" for name in ("Lamp", "Lens", "Tower"))
    (tmp_path / "light.hpp").write_text(f"namespace coast {{ {classes} int zanzibar(); }}")
    config = "\n".join([*_CONFIG, f"CREATE_SUBDIRS={request.param}"])
    subprocess.run([program, "-"], input=config, text=True, cwd=tmp_path, check=True)
    return tmp_path / "html"


@pytest.mark.parametrize(("manual", "render"), [("NO", "off"), ("YES", "auto")], indirect=["manual"])
def test_the_tree_and_the_search_work_from_disk(user, manual, render, tab):
    with static_server(manual) as url:
        user.mirror(url, render=render)
        first = user.files()
        user.mirror(url, render=render)
    assert user.files() == first
    user.run("verify", "copy")
    (copy,) = (it.parent for it in user.copy.rglob("navtreedata.js"))
    wanted = {it.relative_to(manual) for it in manual.rglob("*") if it.suffix in (".js", ".html")}
    if render == "off":  # only scripts lead on from the start, and the tree names none of these
        wanted = {it for it in wanted if not it.stem.endswith(("-members", "_source"))}
    assert {"navtreeindex1.js", "functions_s.html"} <= {it.name for it in wanted}
    assert not {it for it in wanted if not (copy / it).exists()}

    reader = Reader(tab, copy.as_uri() + "/")
    reader.open()
    reader.click("Classes", "#nav-tree .label a")
    reader.click("Tower", ".contents a")
    reader.sees("Tower", "#nav-tree .selected")
    reader.type("#MSearchField", "zanz")
    tab.frame_locator("#MSearchResults").get_by_text("zanzibar").first.wait_for()


@pytest.mark.parametrize(
    "script",
    [
        'var sizes =\n[\n    [ "small", "s", "narrow" ]\n]; ',
        'var sizes = [["small", "s.html", "narrow"]];',
        'var rows =\n[\n    [ "a", "b" ]\n];',
    ],
)
def test_other_tables_name_no_scripts(script):
    assert not guessed("/a.js", script)
