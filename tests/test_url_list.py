"""Lists of URLs as people save them."""

import pytest

from crawlproject.errors import UserError
from crawlproject.parse.urllist import parse_url_list

A, B = "https://a.test/", "https://b.test/w_1,h_2;x/c?d=1"
LISTS = {
    "plain": f"{A}\n{B}",
    "untidy": f"\r\n  {A} \xa0\r\n\r\n\t{B}\r\n\x1a",
    "remarks": f"# mine\n{A}  # home\n{B} - the other",
    "title": f"My pages, 2024\n\nurl\n{A}\n{B}",
    "bare-host": f"A.test\n{B}",
    "quoted": f'"{A}",\n\u201c{B}\u201d',
    "one-line": f"{A}, {B}",
    "bullets": f"- <{A}>\n2. [b]({B})",
    "csv": f'url,title\n{A},Home\n"{B}",More\n,,',
    "semicolons": f'sep=;\nName;Address\nHome;{A}\n"a;b";"{B}"',
    "tabs": f"{A}\tHome\n{B}\tMore",
    "two-columns": f'source,URL\nhttps://c.test/,{A}\nhttps://c.test/,"{B}"',
    "no-header": f'{A},The home page\n"{B}",More',
}


@pytest.mark.parametrize("case", LISTS)
def test_forms(case):
    assert parse_url_list(LISTS[case]) == [A, B]


def test_a_file_name_may_hold_spaces():
    assert parse_url_list(f"{A}my plan, final.pdf\n{A}b") == [A + "my%20plan,%20final.pdf", A + "b"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no URL"),
        ("url\n# none", "no URL"),
        (f"htp://a.test/\n{A}", "line 1: 'htp://a.test/' is not an http"),
        (f"{A}\n\n/about", "line 3: it does not begin with a URL"),
        (f"{A}wiki/New York", "line 1: there is a space"),
        (f"from,to\n{A},{A}", "several of its columns"),
    ],
)
def test_what_is_unclear_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        parse_url_list(text)
