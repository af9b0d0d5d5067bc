"""Debian's Firefox, driven through its Marionette port. Playwright drives only a Firefox of its own."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.running import require, wait_for

_PREFERENCES = {
    "marionette.port": 0,
    # No name resolves, so the browser cannot reach beyond this machine.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # Marionette's own choice of settings would relax the rules for `file:`.
    "remote.prefs.recommended": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "focusmanager.testmode": True,
}
_WINDOW = ("--width=1400", "--height=900")
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"


class FirefoxError(Exception):
    pass


class Firefox:
    """One tab, with the few methods of Playwright's page that tests share between the browsers."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self._send("NewSession")

    def _receive(self):
        digits = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(digits)))

    def _send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        if error:
            raise FirefoxError(error["message"])
        return result and result.get("value")

    def goto(self, url):
        self._send("Navigate", url="about:blank")
        self._send("Navigate", url=url)

    def reload(self):
        self._send("Refresh")

    def go_back(self):
        self._send("Back")

    @property
    def url(self):
        return self._send("GetCurrentURL")

    def evaluate(self, expression):
        return self._send("ExecuteScript", script=f"return window.eval({json.dumps(expression)})", args=[])

    def click(self, selector, **_):
        # Marionette's own click scrolls the element under a sticky header.
        element = {_ELEMENT: self._find(selector)}
        centre = "arguments[0].scrollIntoView({block: 'center', behavior: 'instant'})"
        self._send("ExecuteScript", script=centre, args=[element])
        steps = [{"type": "pointerMove", "origin": element, "x": 0, "y": 0}]
        steps += [{"type": it, "button": 0} for it in ("pointerDown", "pointerUp")]
        self._send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": steps}])

    def type(self, selector, text):
        self._send("ElementSendKeys", id=self._find(selector), text=text)

    def _find(self, selector):
        self._send("SetTimeouts", implicit=5000)
        return self._send("FindElement", using="css selector", value=selector)[_ELEMENT]


@contextmanager
def launch(profile):
    program = require(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    settings = (f"user_pref({json.dumps(name)}, {json.dumps(it)});\n" for name, it in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(settings))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile, *_WINDOW]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        port = profile / "MarionetteActivePort"
        wait_for(lambda: port.exists() and port.read_text(), seconds=180)
        with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=180) as connection:
            yield Firefox(connection.makefile("rwb"))
    finally:
        process.terminate()
        process.wait()
