"""URLs that want one file name, or a name that no disk takes."""

import re
from urllib.parse import quote

import pytest

from tests.looking import headings_behind_links
from tests.server import Reply, links

LONG = "/" + quote("한" * 99)
RIVALS = {
    "page-and-folder": ["/guide", "/guide/x.html", "/v1.2/y.html", "/v1.2", "/a.html", "/a.html/b"],
    "query-pages": ["/list?p=1", "/list?p=2", "/list", "/list@p=1.html", "/list?p=/", "/list?p=:"],
    "long-name": [
        LONG + quote("가"),
        LONG + quote("나"),
        "/" + "deep/" * 4 + "/".join(c * 190 for c in "abcde"),
    ],
    "windows-names": [
        "/wiki/Help:Top",
        "/wiki/Help_Top",
        "/aux",
        "/nul/com1.txt",
        "/dot./x",
        "/a%22b%2A",
        "/sp%20/x",
    ],
    "letter-case": ["/Java.html", "/JAVA.html", "/Dir/x", "/dir/x", "/%C3%A9", "/e%CC%81"],
    "extensions": [
        "/p",
        "/p.html",
        "/p.php",
        "/p/",
        "/photo.png",
        "/x//y",
        "/x/y",
        "/%FF",
        "/a%23b",
        "/100%25",
    ],
    "stays-inside": [
        "/a/..%2f..%2f..%2fescaped.html",
        "/a/..%5c..%5cb",
        "/.crawl/crawl.sqlite",
        "/.git/config",
    ],
}


@pytest.mark.parametrize("case", RIVALS)
def test_rival_names(user, other_user, serve, copy_of, tab, case):
    paths = RIVALS[case]
    pages = {
        path: Reply(f"<h1>{index}</h1>" + links("/"), type="text/html") for index, path in enumerate(paths)
    }
    site = serve({"/": links(*paths)} | pages)
    site.routes["/"] = links(*reversed(paths))
    other_user.mirror(site.url, CONCURRENT_REQUESTS=1)
    site.routes["/"] = links(*paths)
    copy_of(site, CONCURRENT_REQUESTS=1)
    assert headings_behind_links(tab) == [str(index) for index in range(len(paths))]
    files = user.files()
    assert len({name.casefold() for name in files}) == len(paths) + 1
    for name in files:
        assert not re.search(r'[<>:"\\|?*]|[. ](/|$)|(^|/)(aux|nul|com1|\.git)([./]|$)', name)
        assert max(len(part.encode()) for part in name.split("/")) <= 255
    assert {path.name for path in user.folder.iterdir()} == {"copy", ".crawl"}
    # The order of arrival decides nothing.
    assert other_user.files() | {"index.html": b""} == files | {"index.html": b""}
