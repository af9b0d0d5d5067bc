"""Admission by itself: a URL, why it is wanted, and the verdict."""

import pytest

from crawlproject.policy.admission import Admission
from crawlproject.policy.kinds import Role, Skip, State
from crawlproject.policy.scope import Scope

HOME = "https://example.org/docs/"
LINK = Role.PAGE | Role.LINKED
FETCHED = ""


def verdict(url, roles=LINK, depth=1, hops=0, scope=None, **options):
    admission = Admission(Scope(HOME, HOME, **scope or {}), **options)
    return admission.judge(url if "://" in url else HOME + url, roles, depth, hops)


@pytest.mark.parametrize(
    ("url", "circumstances", "reason"),
    [
        ("a", {}, FETCHED),
        ("http://www.example.org/a", {}, FETCHED),
        ("https://blog.example.org/", {}, Skip.SCOPE),
        ("https://blog.example.org/", {"scope": {"pages": "domain"}}, FETCHED),
        ("https://example.org/shop", {"scope": {"pages": "path"}}, Skip.SCOPE),
        ("https://a.other.org/", {"scope": {"pages": "any", "allowed_domains": ("other.org",)}}, FETCHED),
        ("https://another.org/", {"scope": {"pages": "any", "allowed_domains": ("other.org",)}}, Skip.SCOPE),
        ("a", {"scope": {"deny": "/a"}}, Skip.DENIED),
        ("a", {"scope": {"deny": "/a"}, "roles": Role.START}, FETCHED),
        ("a", {"scope": {"allow": "/b"}}, Skip.NOT_ALLOWED),
        ("a.png", {"scope": {"allow": "/b"}, "roles": Role.ASSET, "mirror": True}, FETCHED),
        ("a", {"depth": 3, "depth_limit": 3}, FETCHED),
        ("a", {"depth": 4, "depth_limit": 3}, Skip.TOO_DEEP),
        ("a", {"depth": 3, "depth_limit": 3, "fetch_last_level": False}, Skip.LAST_LEVEL),
        ("a", {"depth": None, "depth_limit": 3, "roles": Role.PAGE | Role.LISTED}, FETCHED),
        ("a.png", {"roles": Role.ASSET, "depth": None}, Skip.ASSET),
        ("https://cdn.net/a.png", {"roles": Role.ASSET, "mirror": True}, FETCHED),
        (
            "https://cdn.net/a.png",
            {"roles": Role.ASSET, "mirror": True, "scope": {"assets": "host"}},
            Skip.OFFSITE_ASSET,
        ),
        ("logout", {}, FETCHED),
        ("logout", {"logged_in": True}, Skip.LOGOUT),
        ("a", {"roles": 0}, Skip.UNFOLLOWED),
    ],
)
def test_reasons(url, circumstances, reason):
    found = verdict(url, **circumstances)
    assert (found.state, found.reason) == (State.SKIPPED if reason else State.QUEUED, reason)


def test_limits_are_failures_that_name_them():
    assert verdict("a" * 100, max_url_length=100)[:2] == (
        State.FAILED,
        "the URL is longer than 100 characters",
    )
    assert verdict("a", hops=3, max_redirects=2)[:2] == (State.FAILED, "more than 2 redirects")


def test_only_pages_count_against_the_budget_and_for_the_graph():
    page, asset = verdict("a", mirror=True), verdict("a.css", Role.ASSET, None, mirror=True)
    assert (page.node, page.page, bool(page.budgeted)) == (True, True, True)
    assert (asset.node, asset.page, bool(asset.budgeted)) == (False, False, False)


def test_a_link_to_another_site_is_only_checked():
    found = verdict("https://other.org/", check_external=True)
    assert (found.state, found.check, found.node) == (State.QUEUED, True, False)
