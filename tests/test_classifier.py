"""The classifier by itself: an exchange, what the store knows, and the outcome."""

import pytest
from scrapy.exceptions import IgnoreRequest

from crawlproject.engine.classifier import Classifier, Fault, Tries
from crawlproject.engine.retries import RetryPolicy
from crawlproject.fetch.errors import FetchError, NetworkError, PrivateAddressError, UnreachableError
from crawlproject.fetch.exchange import Exchange, HttpRequest
from crawlproject.policy.kinds import Role, State
from crawlproject.policy.urls import QueryPolicy
from crawlproject.store.queue import Lease

ORIGIN = "https://example.org"
classifier = Classifier(RetryPolicy(times=2), QueryPolicy(ignored=("utm_*",)))


def outcome(status, headers=None, path="/a", tries=Tries(), **known):
    pairs = tuple((name.encode(), value.encode()) for name, value in (headers or {}).items())
    exchange = Exchange(HttpRequest(ORIGIN + path), status, pairs, b"<p>body")
    return classifier.response(exchange, Lease(1, ORIGIN + path, ORIGIN, **known), tries)


@pytest.mark.parametrize(
    ("found", "state", "fault"),
    [
        (outcome(200), State.DONE, None),
        (outcome(200, check_only=True), State.CHECKED, None),
        (outcome(200, page=False, roles=Role.GUESS), State.SKIPPED, None),
        (outcome(202), State.FAILED, Fault.NO_CONTENT),
        (outcome(206, {"Content-Range": "bytes 0-6/900"}), State.FAILED, Fault.NO_CONTENT),
        (outcome(206, {"Content-Range": "bytes 0-6/7"}), State.DONE, None),
        (outcome(304, media_type="text/html"), State.DONE, None),
        (outcome(304), State.FAILED, None),
        (outcome(301, {"Location": "/b"}), State.REDIRECT, None),
        (outcome(301, {"Location": "mailto:a@example.org"}), State.FAILED, None),
        (outcome(302, {"Location": "/a?utm_source=x"}), State.QUEUED, None),
        (outcome(302, {"Location": "/a"}, tries=Tries(self_redirects=3)), State.FAILED, None),
        (outcome(403, {"cf-mitigated": "challenge"}), State.FAILED, Fault.CHALLENGE),
        (outcome(404), State.FAILED, None),
        (outcome(500), State.QUEUED, Fault.TRANSIENT),
        (outcome(500, tries=Tries(retries=2)), State.FAILED, Fault.EXHAUSTED),
        (outcome(429, tries=Tries(retries=2)), State.QUEUED, Fault.TRANSIENT),
        (outcome(503, {"Retry-After": "3600"}), State.FAILED, Fault.SENT_AWAY),
    ],
)
def test_responses(found, state, fault):
    assert (found.state, found.fault) == (state, fault)


def test_waits_grow_and_follow_retry_after():
    first = outcome(500)
    assert (first.wait, outcome(500, tries=first.tries).wait, outcome(503, {"Retry-After": "7"}).wait) == (
        0.5,
        1.5,
        7,
    )


def test_a_folder_is_tried_by_its_other_spelling_and_keeps_its_first_failure():
    first = outcome(403, path="/d/")
    assert (first.state, first.tries.url) == (State.QUEUED, ORIGIN + "/d/index.html")
    second = outcome(404, path="/d/", tries=first.tries)
    assert (second.state, second.status) == (State.FAILED, 403)


@pytest.mark.parametrize(
    ("error", "retries", "state", "fault"),
    [
        (NetworkError("cut"), 0, State.QUEUED, Fault.TRANSIENT),
        (NetworkError("cut"), 2, State.FAILED, Fault.EXHAUSTED),
        (UnreachableError("refused"), 2, State.FAILED, Fault.UNREACHABLE),
        (FetchError("bad certificate"), 0, State.FAILED, None),
        (PrivateAddressError(), 0, State.SKIPPED, None),
        (IgnoreRequest(), 0, State.SKIPPED, None),
    ],
)
def test_errors(error, retries, state, fault):
    found = classifier.error(error, Tries(retries=retries))
    assert (found.state, found.fault, found.transient) == (
        state,
        fault,
        fault in (Fault.EXHAUSTED, Fault.UNREACHABLE),
    )
