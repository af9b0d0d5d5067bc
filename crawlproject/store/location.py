"""Where crawl databases live, and which one was used last."""

import hashlib
import json
import os
import re
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from crawlproject.errors import UserError
from crawlproject.files import write_atomically
from crawlproject.policy.urls import authority_of, identity

FOLDER = ".crawl"
_DATABASE = "crawl.sqlite"
# Stands in a mirror's folder when `-a db=` has put its database elsewhere.
_POINTER = "database.json"
_LAST = Path(FOLDER, "last.json")


class LastCrawl(NamedTuple):
    start: str
    database: str


def host_name(url: str) -> str:
    return re.sub(r"[^\w.-]|^\.", "_", authority_of(url))[:200]


def sqlite_uri(path: PurePath) -> str:
    """SQLite takes no host in a URI, so a network share's name goes into the path."""
    return "file:///" + quote(os.fsencode(path.as_posix().removeprefix("/")), safe="/:")


def default_database(spider: str, start: str) -> Path:
    tag = hashlib.sha256(identity(start).encode()).hexdigest()[:8]
    return Path(FOLDER, f"{spider}-{host_name(start)}-{tag}.sqlite")


def database_of(mirror: Path) -> Path:
    pointer = mirror / FOLDER / _POINTER
    return mirror / json.loads(pointer.read_bytes()) if pointer.is_file() else mirror / FOLDER / _DATABASE


def path_from(folder: Path, target: Path) -> str:
    """Relative if one holds the other, so that they can be moved together."""
    folder, target = folder.resolve(), target.resolve()
    nested = target.is_relative_to(folder) or folder.is_relative_to(target)
    return Path(os.path.relpath(target, folder)).as_posix() if nested else str(target)


def point_to(mirror: Path, database: Path) -> None:
    if database_of(mirror).resolve() != database.resolve():
        write_atomically(mirror / FOLDER / _POINTER, [json.dumps(path_from(mirror, database))])


def remember(start: str, database: Path) -> None:
    _LAST.parent.mkdir(exist_ok=True)
    write_atomically(_LAST, [json.dumps(LastCrawl(start, path_from(Path(), database))._asdict())])


def last_crawl() -> LastCrawl | None:
    try:
        return LastCrawl(**json.loads(_LAST.read_bytes())) if _LAST.is_file() else None
    except (ValueError, TypeError) as error:
        raise UserError(f"{_LAST} is damaged; delete it, or name the crawl") from error


def find_database(named: str | None) -> Path:
    """The database of a mirror folder, a database itself, or by default that of the last crawl."""
    if named is None:
        last = last_crawl()
        if last is None:
            raise UserError("no crawl was made from this folder; name a mirror folder or a crawl database")
        named = last.database
    path = Path(named).expanduser()
    database = database_of(path) if path.is_dir() else path
    if not database.is_file():
        raise UserError(f"there is no crawl at {path}")
    return database
