"""Opens a copy in each way that a reader may: in either browser, from disk or from a web server."""

import re
import threading
import time
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from playwright.sync_api import Error

from tests.firefox import FirefoxError

_SHOWN = """[...document.querySelectorAll({selector!r})].filter(it => it.checkVisibility()
    && it.getBoundingClientRect().width > 1 && it.textContent.includes({text!r}))"""


class _QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def static_server(folder):
    """Gives the URL of `folder`, which is not the server's root."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_QuietFiles, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{quote(folder.name)}/"
        finally:
            server.shutdown()


@contextmanager
def served(user):
    """Gives the URL at which `serve` shows the user's mirror."""
    process = user.launch("serve", "--port", 0)
    try:
        yield re.search(r"http://127.0.0.1:\d+/", process.stdout.readline())[0]
    finally:
        process.terminate()
        user.finish(process)


class Reader:
    """Drives a tab of either browser. Each step waits until it can be done."""

    def __init__(self, tab, root):
        self.tab, self.root = tab, root

    def open(self, path="index.html"):
        self.tab.goto(self.root + path)

    def expect(self, expression, wanted=True, seconds=90):
        deadline, found = time.monotonic() + seconds, None
        while time.monotonic() < deadline:
            with suppress(Error, FirefoxError):  # between two pages
                if (found := self.tab.evaluate(expression)) == wanted:
                    return
            time.sleep(0.05)
        raise AssertionError(f"{expression} is {found!r}, not {wanted!r}, at {self.tab.url}")

    def showing(self, text, selector):
        """An expression: whether such an element with this text shows."""
        return (
            f"document.readyState == 'complete' && {_SHOWN.format(text=text, selector=selector)}.length > 0"
        )

    def shows(self, text, selector):
        return self.tab.evaluate(self.showing(text, selector))

    def sees(self, text, selector="body"):
        self.expect(self.showing(text, selector))

    def click(self, text, selector="a"):
        """A real click on the first such element that shows."""
        mark = f"{_SHOWN.format(text=text, selector=selector)}[0].setAttribute('data-next', '')"
        for tries_left in reversed(range(20)):
            self.sees(text, selector)
            try:
                self.tab.evaluate(
                    f"document.querySelector('[data-next]')?.removeAttribute('data-next'); {mark}"
                )
                return self.tab.click("[data-next]", timeout=5000, no_wait_after=True)
            except Error, FirefoxError:  # a framework has drawn the element anew, or still moves it
                if not tries_left:
                    raise
                time.sleep(0.25)

    def type(self, selector, text):
        self.click("", selector)
        self.tab.evaluate("document.querySelector('[data-next]').select()")
        self.tab.type("[data-next]", text)

    def retry(self, action, outcome):
        """A page shows its controls before its scripts have made them work, and does not say when they do."""
        for seconds in (2, 4, 8, 16):
            action()
            with suppress(AssertionError):
                return self.expect(outcome, seconds=seconds)
        action()
        self.expect(outcome)
