"""Finds the installed Chrome, Edge or Chromium, and says how to start it."""

import os
import shutil
from typing import Any, NamedTuple

from scrapy.settings import BaseSettings

from crawlproject.errors import UserError

HOW_TO_GET_ONE = "install Chrome, Edge or Chromium, or name one with -s BROWSER_PATH="

_NAMES = "google-chrome google-chrome-stable chromium chromium-browser microsoft-edge chrome msedge".split()
_MAC_APPS = ("Google Chrome", "Chromium", "Microsoft Edge")
_WINDOWS_PROGRAMS = (r"Google\Chrome\Application\chrome.exe", r"Microsoft\Edge\Application\msedge.exe")
_FEATURES_OFF = [
    # Even without a display, each tab's window would load its address bar, at the cost of a whole page.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "InitialWebUI"),
    # This list takes the place of Playwright's, of which these bear on loading and intercepting.
    *("HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "AvoidCorsURLLoaderRestartOnRedirect"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "PaintHolding"),
    *("ThirdPartyStoragePartitioning", "OptimizationHints", "MediaRouter", "Translate"),
]
_ARGUMENTS = [
    # No name or address resolves, so whatever escapes interception, such as a WebSocket, reaches nothing.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC sends UDP without the resolver.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--disable-features=" + ",".join(_FEATURES_OFF),
    "--js-flags=--max-old-space-size=1024",
]


class BrowserOptions(NamedTuple):
    program: str | None
    user_agent: str | None
    timeout: float  # seconds for each step of a page


def browser_options(settings: BaseSettings) -> BrowserOptions:
    """Only a crawl that needs a browser looks for one, but a wrong BROWSER_PATH is refused at once."""
    named = settings["BROWSER_PATH"] and find_program(settings["BROWSER_PATH"])
    return BrowserOptions(named or None, settings["USER_AGENT"], settings.getfloat("RENDER_TIMEOUT"))


def find_program(setting: str | None) -> str | None:
    """The browser that BROWSER_PATH names, else the first that is installed."""
    if setting:
        if program := shutil.which(os.path.expanduser(setting)):
            return program
        raise UserError(f"BROWSER_PATH names no program: {setting}")
    mac = [f"/Applications/{app}.app/Contents/MacOS/{app}" for app in _MAC_APPS]
    folders = filter(None, map(os.getenv, ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")))
    windows = [os.path.join(folder, program) for folder in folders for program in _WINDOWS_PROGRAMS]
    return next(filter(None, map(shutil.which, [*_NAMES, *mac, *windows])), None)


def launch_options(program: str) -> dict[str, Any]:
    """The arguments of Playwright's `launch`."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {
        "executable_path": program,
        "args": _ARGUMENTS,
        "chromium_sandbox": not is_root,  # Chromium's sandbox refuses to run as root
        "handle_sigint": False,
    }


def first_line(error: Exception) -> str:
    """Playwright's message without the name of the call before it and the log after it."""
    return str(error).partition("\n")[0].split(": ", 1)[-1]
