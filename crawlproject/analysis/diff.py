"""What the last update changed, in words or as JSON."""

import difflib
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from crawlproject import console
from crawlproject.analysis import why_lookup
from crawlproject.analysis.command import say
from crawlproject.analysis.documents import SavedDocument, SavedFile
from crawlproject.analysis.stored import StoredCrawl
from crawlproject.errors import UserError
from crawlproject.files import sha256_of
from crawlproject.outputs.history import snapshots_of
from crawlproject.outputs.mirror.journal import history_of
from crawlproject.parse.parser import restore
from crawlproject.policy import limits, media
from crawlproject.program import command
from crawlproject.store import changes, files, history, runs
from crawlproject.store.changes import Change, ChangeKind
from crawlproject.store.database import Database
from crawlproject.store.location import database_of
from crawlproject.store.runs import RunKind

_SHOWN = 20
_KEYS = {
    ChangeKind.NEW: "new",
    ChangeKind.CHANGED: "changed",
    ChangeKind.GONE: "gone",
    ChangeKind.MOVED: "moved",
    ChangeKind.BROKEN: "broken",
    ChangeKind.MENDED: "mended",
    ChangeKind.LINK_WON: "links_won",
    ChangeKind.LINK_LOST: "links_lost",
}


def names_a_crawl(argument: str) -> bool:
    """As against a URL, a path on the site or a file of the mirror."""
    path = Path(argument).expanduser()
    try:
        with (database_of(path) if path.is_dir() else path).open("rb") as file:
            return file.read(6) == b"SQLite"
    except OSError, ValueError:
        return False


def show_update(crawl: StoredCrawl, *, as_json: bool, every: bool) -> None:
    db, held = crawl.db, history.held(crawl.db)
    obstacle = _obstacle(crawl)
    if as_json:
        held_back = [{"url": it.url, "cause": it.cause} for it in held]
        _write_json({"compared": obstacle is None, **_grouped(changes.listed(db)), "held_back": held_back})
        return
    counts = changes.counts(db)
    say(
        obstacle
        or f"The update of {db.get('ended')} changed{': ' + changes.told(counts) if counts else ' nothing'}."
    )
    for kind, group in groupby(changes.listed(db), key=lambda it: it.kind):
        say("", *_section(_KEYS[kind].replace("_", " ").capitalize(), map(_line, group), counts[kind], every))
    if held:
        say("", *_section("Held back", (f"{it.url} - {it.cause}" for it in held), len(held), every))
    if ChangeKind.CHANGED in counts:
        say("", f"{command('diff URL')} shows the change in a page's text.")


def show_page(crawl: StoredCrawl, pasted: str, *, as_json: bool) -> None:
    url, url_id = why_lookup.look_up(crawl, pasted)
    if url_id is None:
        raise UserError(f"the crawl has not seen {url}")
    found = list(changes.listed(crawl.db, url_id))
    lines, note = (
        _text_change(crawl, url_id) if any(it.kind is ChangeKind.CHANGED for it in found) else ([], "")
    )
    if as_json:
        _write_json({"url": url, **_grouped(found), "text": lines, "note": note or None})
    elif not found:
        say(_obstacle(crawl) or f"The last update did not change {url}")
    else:
        say(*(f"{it.kind}: {it.other if it.kind.startswith('link') else _line(it)}" for it in found))
        say(*lines, *filter(None, [note]))


def _obstacle(crawl: StoredCrawl) -> str | None:
    run = runs.last_run(crawl.db)
    if run is None or run.kind is RunKind.FIRST:
        return "There is nothing to compare yet: run the same crawl again to update it."
    return None if crawl.finished else "The update is unfinished, and its changes are counted when it ends."


def _section(title: str, lines: Iterable[str], count: int, every: bool) -> Iterator[str]:
    yield f"{title} ({count:,}):"
    yield from (f"  {line}" for line in islice(lines, None if every else _SHOWN))
    if count > _SHOWN and not every:
        yield f"  ... and {count - _SHOWN:,} more; --all lists them"


def _line(change: Change) -> str:
    if change.other:
        return f"{change.url} -> {change.other}"
    if change.kind in (ChangeKind.BROKEN, ChangeKind.GONE):
        return f"{change.url} - {change.reason or 'no longer linked'}"
    return change.url + (f' "{change.title}"' if change.title else "")


def _grouped(found: Iterable[Change]) -> dict[str, list[dict[str, Any]]]:
    groups: dict[str, list[dict[str, Any]]] = {key: [] for key in _KEYS.values()}
    for it in found:
        if it.kind in (ChangeKind.LINK_WON, ChangeKind.LINK_LOST):
            row: dict[str, Any] = {"source": it.url, "target": it.other}
        else:
            row = {"url": it.url, "title": it.title or None}
            row |= {"to": it.other} if it.other else {}
            row |= {"reason": it.reason or None} if it.kind in (ChangeKind.BROKEN, ChangeKind.GONE) else {}
        groups[_KEYS[it.kind]].append(row)
    return groups


def _write_json(value: object) -> None:
    console.write(sys.stdout, json.dumps(value, indent=1) + "\n")


def _text_change(crawl: StoredCrawl, url_id: int) -> tuple[list[str], str]:
    """A unified diff, and what the reader should know about it."""
    run = runs.last_run(crawl.db)
    snapshot = snapshots_of(crawl.db.path).get(run.id if run else 0)
    if snapshot is None:
        return [], "The earlier version is not in the history, which -a history=0 turns off."
    with closing(Database(snapshot)) as before:
        old, new = (_text(db, crawl.root, url_id) for db in (before, crawl.db))
        note = ""
        if old is None or new is None:
            old, new = (history.outline(db, url_id) for db in (before, crawl.db))
            note = (
                "It is not text, or a copy of it is missing."
                if crawl.root
                else ("Only a mirror keeps a page's whole text; add -a output=DIR for that.")
            )
    lines = list(difflib.unified_diff(old, new, "before", "now", n=2, lineterm=""))
    return lines, note or ("" if lines else "Its text is the same; its links, images or data differ.")


def _text(db: Database, root: Path | None, url_id: int) -> list[str] | None:
    file, media_type = files.get(db, url_id), history.media_type(db, url_id)
    if root is None or file is None or file.size > limits.PARSED_BYTES:
        return None
    if not (media_type.startswith("text/") or media_type.endswith(("xml", "json"))):
        return None
    for path in (history_of(root) / file.sha256, root / file.path):
        if sha256_of(path) == file.sha256:
            saved = SavedFile(file.path, file.content_type, media_type, file.encoding)
            body = restore(path.read_bytes(), file.encoding, file.undo)
            return (
                _page_lines(saved, body)
                if media_type in media.PAGES
                else saved.charset_of(body).decode(body).splitlines()
            )
    return None


def _page_lines(file: SavedFile, body: bytes) -> list[str]:
    markup = SavedDocument(file, body).markup
    assert markup
    title = " ".join(markup.title.split())
    text = markup.tree.remove("script, style, template, title").to_text()
    return [line for line in (title, *map(str.strip, text.splitlines())) if line]
