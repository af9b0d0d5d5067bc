"""Opens a sample of a mirror's pages from disk, as a reader would."""

import os
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from playwright.sync_api import Browser, ConsoleMessage, Error, Request, sync_playwright

from crawlproject.analysis.command import say
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.console import counted
from crawlproject.errors import UserError
from crawlproject.fetch.browser.program import HOW_TO_GET_ONE, find_program, first_line, launch_options
from crawlproject.store.queries.samples import pages_of_each_kind

_PAGES_OF_A_KIND = 3
_MAX_KINDS = 20
_MAX_UNSAVED = 10
_UNSAVED = "Not saved: "  # as the runtime warns
_LOAD_MS = 60_000
_CONTENT_MS = 15_000
_LATE_LOADS_MS = 500
_SHOWS_SOMETHING = """() => {
    const shows = (root) => [...root.querySelectorAll("*")].some((it) => it.shadowRoot?.textContent.trim());
    const media = "img, svg, canvas, video, embed, object, frame, iframe, input, meta[http-equiv=refresh i]";
    return Boolean(document.body?.innerText.trim() || document.querySelector(media) || shows(document));
}"""


def verify_in_browser(crawl: StoredCrawl, program_setting: str | None) -> bool:
    """Whether each sampled page shows something, and finds every local file that it loads."""
    root, program = crawl.mirror(), find_program(program_setting)
    if program is None:
        raise UserError(f"--browser needs a browser; {HOW_TO_GET_ONE}")
    paths, failed = pages_of_each_kind(crawl.db, _PAGES_OF_A_KIND, _MAX_KINDS), 0
    unsaved: dict[str, str] = {}
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(**launch_options(program))
        except Error as error:
            raise UserError(f"{program} does not start ({first_line(error)})") from error
        for path in paths:
            faults = _faults_of(browser, root, path, unsaved)
            say(*(f"{path}: {fault}" for fault in faults))
            failed += bool(faults)
    # These are no faults: a router prefetches, and scripts try for files that the site lacks too.
    say(
        *(f"Asked for and not saved: {url} (by {path})" for url, path in list(unsaved.items())[:_MAX_UNSAVED])
    )
    if len(unsaved) > _MAX_UNSAVED:
        say(f"  and {len(unsaved) - _MAX_UNSAVED:,} more")
    outcome = f"{failed:,} did not work" if failed else "none is blank, and no load fails"
    say(f"Opened {counted(len(paths), 'page')} in a browser: {outcome}.")
    return not failed


def _faults_of(browser: Browser, root: Path, path: str, unsaved: dict[str, str]) -> list[str]:
    """Adds to `unsaved` the URLs that the page's scripts ask the runtime for in vain."""
    faults: dict[str, None] = {}

    def note_failure(request: Request) -> None:
        # What the copy leaves online cannot load here, and the check of the files has listed it.
        if request.url.startswith("file:") and request.failure != "net::ERR_ABORTED":
            file = url2pathname(urlsplit(request.url).path)
            faults[f"cannot load {os.path.relpath(file, root) if file.startswith(str(root)) else file}"] = (
                None
            )

    def note_message(message: ConsoleMessage) -> None:
        if message.text.startswith(_UNSAVED):
            unsaved.setdefault(message.text.removeprefix(_UNSAVED), path)

    page = browser.new_page()
    page.on("console", note_message)
    page.on("requestfailed", note_failure)
    fault = "it does not finish loading"
    try:
        page.goto((root / path).as_uri(), timeout=_LOAD_MS, wait_until="commit")
        page.wait_for_load_state(timeout=_LOAD_MS)
        fault = "it is blank"
        page.wait_for_function(_SHOWS_SOMETHING, timeout=_CONTENT_MS, polling=100)
        page.wait_for_timeout(_LATE_LOADS_MS)
    except Error:
        faults[fault] = None
    page.context.close()
    return list(faults)
