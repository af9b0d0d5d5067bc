"""Logins work, and go nowhere else."""

from base64 import b64encode

import pytest

from crawlproject.errors import UserError
from crawlproject.parse.cookiefile import parse_cookies
from crawlproject.policy.logout import is_logout_url, says_logout
from tests.running import crawl_words
from tests.server import PNG, Reply, links, redirect

SECRET = "s3cr3t-pw"
BASIC = "Basic " + b64encode(f"ann:{SECRET}".encode()).decode()
COOKIES = f"# Netscape HTTP Cookie File\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tlogin\t{SECRET}\n"


@pytest.mark.parametrize("how", ["url", "settings", "cookies", "header"])
def test_credentials_stay_with_their_origin(user, serve, how):
    others = [serve({"*": PNG}), serve({"*": PNG}, host="127.0.0.2")]
    pages = {
        "/": links("/a") + "".join(f"<img src={it.url}i.png><img src=/to/{it.host}>" for it in others),
        "/a": "a",
    }
    pages |= {f"/to/{it.host}": redirect(it.url + "j.png") for it in others}

    def guarded(hit):
        known = (
            hit.headers["Authorization"] == BASIC
            or SECRET in f"{hit.headers['Cookie']} {hit.headers['X-Key']}"
        )
        return pages.get(hit.path) if known else Reply("", 401)

    site = serve({"*": guarded})
    (user.folder.parent / "cookies.txt").write_text(COOKIES)
    options = {
        "url": {"start": f"http://ann:{SECRET}@{site.host}/"},
        "settings": {"HTTPAUTH_USER": "ann", "HTTPAUTH_PASS": SECRET},
        "cookies": {"cookies": "../cookies.txt"},
        "header": {"DEFAULT_REQUEST_HEADERS": f'{{"X-Key": "{SECRET}"}}'},
    }[how]
    words = crawl_words(
        "mirror", **{"start": site.url, "output": "copy", "assets": "any", "results": "r.txt"} | options
    )
    result = user.run(*words, "-L", "DEBUG", "-o", "items.jsonl")
    assert user.files()["a.html"] == b"a"
    assert [sorted(it.paths) for it in others] == [["/i.png", "/j.png"]] * 2
    written = b"".join(path.read_bytes() for path in user.folder.rglob("*") if path.is_file())
    elsewhere = result.out + result.err + "".join(str(hit.headers) for it in others for hit in it.hits)
    for secret in (SECRET, BASIC[6:]):
        assert secret not in elsewhere
        assert secret.encode() not in written


def test_logout_is_not_followed(user, serve):
    page = '<a href="/bye">Log out</a><a href="/user/signout?x=1">x</a><a href="/go">y</a>' + links(
        "/dialog-output"
    )
    site = serve({"/": page, "/go": redirect("/logout.php"), "*": "page"})
    (user.folder / "cookies.txt").write_text(COOKIES)
    assert "Skipped 3 URLs (logout)" in user.mirror(site.url, cookies="cookies.txt").out
    assert sorted(site.paths) == ["/", "/dialog-output", "/go"]


def test_a_proxy_with_a_password(user, serve):
    proxy = serve(
        {"*": lambda hit: "page" if hit.headers["Proxy-Authorization"] == BASIC else Reply("", 407)}
    )
    site = serve({})
    user.env["http_proxy"] = f"http://ann:{SECRET}@{proxy.host}"
    user.mirror(site.url)
    assert user.files() == {"index.html": b"page"}
    assert site.hits == []


@pytest.mark.parametrize(
    "line",
    [
        ".example.org\tTRUE\t/\tTRUE\t0\tid\ta b\r\n",
        "  example.org  true / TRUE 0.0 id a b ",
        ".example.org\tTRUE\t/\tTRUE\t\tid\ta b",
    ],
)
def test_cookie_files_as_people_save_them(line):
    (cookie,) = parse_cookies(line)
    assert (cookie.domain, cookie.secure, cookie.expires, cookie.name, cookie.value) == (
        ".example.org",
        True,
        None,
        "id",
        "a b",
    )


@pytest.mark.parametrize("start", ["login=", "example.org\tFALSE\t/\tFALSE\t2,000,000,000\tlogin\t"])
def test_a_bad_cookie_line_is_named_and_not_shown(start):
    with pytest.raises(UserError, match="line 2 is not") as error:
        parse_cookies(f"# comment\n{start}{SECRET}")
    assert SECRET not in str(error.value)


@pytest.mark.parametrize(
    "path",
    "logout /account/doLogout Account/LogoutUser dologout.php user_logout ajaxLogout.do sign-out users/sign_out logoff.aspx"
    " signoff wp-login.php?action=logout&_wpnonce=1 ?logout=1 w/index.php?title=Special:UserLogout logout/3f2a"
    " api/logout-all-devices account/logoutSuccess shop-logout auth.logout d%C3%A9connexion ?do=abmelden".split(),
)
def test_urls_that_log_out(path):
    assert is_logout_url("https://example.org/" + path)


@pytest.mark.parametrize(
    "path",
    "wiki/release-sign-off wiki/ReleaseSignOff wiki/Sign-off_procedure blog/how-to-log-out docs/logout-flow"
    " dialog-output catalogoutlet design-office blog/we-fixed-the-logout-today ?title=Logout_procedure".split(),
)
def test_urls_that_do_not_log_out(path):
    assert not is_logout_url("https://logout.example.org/" + path)


def test_link_texts_that_log_out():
    ending = [
        "Log out",
        "LOGOUT [ ann ]",
        "Sign off",
        "Sign out of Acme",
        "Not Ann? Log out",
        "Se déconnecter",
        "(logout)",
    ]
    about = ["Sign-off procedure", "Release sign-off", "How to log out", "Logout errors", "Blog outline"]
    assert [text for text in ending + about if says_logout(text)] == ending


def test_odd_cookies_do_not_spoil_the_file():
    odd = "other.test\tFALSE\t/\tFALSE\t0\t\tlone\nother.test\tFALSE\t/\tFALSE\t0\ta b\tc\nother.test\tFALSE\t/\tFALSE\t0\t\t\n"
    assert [it.name for it in parse_cookies(odd + COOKIES)] == ["lone", "a b", "login"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("127.0.0.1\tFALSE\t/\tFALSE\t1000\ta\tb", "expired"),
        (".other.test\tTRUE\t/\tFALSE\t0\ta\tb", "other hosts"),
    ],
)
def test_cookies_that_cannot_apply(user, serve, line, cause):
    site = serve({"/": "log in"})
    (user.folder / "cookies.txt").write_text(line)
    error = user.mirror(site.url, 2, cookies="cookies.txt").err
    assert "none of its cookies applies to 127.0.0.1" in error and cause in error
    assert site.hits == []


def test_a_cookie_header_is_a_login(user, serve):
    site = serve({"/": links("/account/doLogout", "/wiki/release-sign-off"), "*": "page"})
    user.mirror(site.url, DEFAULT_REQUEST_HEADERS='{"Cookie": "id=1"}')
    assert site.paths == ["/", "/wiki/release-sign-off"]
    assert {hit.headers["Cookie"] for hit in site.hits} == {"id=1"}


def setting(cookie, body="page"):
    return Reply(body, headers={"Set-Cookie": cookie + "; Path=/"})


def needing(cookie, otherwise):
    return lambda hit: "open" if cookie in (hit.headers["Cookie"] or "") else otherwise


def test_an_inner_pages_cookie_changes_no_other_page(user, serve):
    site = serve(
        {
            "/": setting("lang=en; Domain=localhost", links("/?lang=kn", "/switch/fr", "/dark", "/renew")),
            "/?lang=kn": setting("lang=kn"),
            "/switch/fr": redirect("/a", Set_Cookie="l=fr; Path=/"),
            "/dark": setting("d=1"),
            "/renew": setting("sid=2", links("/b")),
            "*": lambda hit: f"{hit.path} {hit.headers['Cookie']}",
        }
    )
    user.mirror(site.url.replace("127.0.0.1", "localhost"), CONCURRENT_REQUESTS=1)
    assert user.files()["a.html"].removesuffix(b"; sid=2") == b"/a lang=en"
    assert user.files()["b.html"] == b"/b lang=en; sid=2"


def test_pages_that_need_an_inner_pages_cookie_open(user, serve):
    site = serve(
        {
            "/": links("/enter", "/get", "/a"),
            "/enter": setting("in=1", links("/members")),
            "/members": needing("in=1", Reply("", 403)),
            "/get": redirect("/file", Set_Cookie="dl=1; Path=/"),
            "/file": needing("dl=1", "closed"),
            "/a": lambda hit: links("/b") if "ok=1" in (hit.headers["Cookie"] or "") else redirect("/gate"),
            "/gate": redirect("/a", Set_Cookie="ok=1; Path=/"),
            "/b": needing("ok=1", "closed"),
        }
    )
    assert not user.mirror(site.url).failures
    assert [user.files()[f"{it}.html"] for it in ("members", "file", "b")] == [b"open"] * 3
