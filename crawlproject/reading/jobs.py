"""The work that is done on documents, in whichever process."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from crawlproject.core.plan import Plan
from crawlproject.core.reader import Document, Reader, Reading, restore
from crawlproject.errors import LimitError
from crawlproject.files import Staged, sha256_of, stage

_reader_for = lru_cache(maxsize=2)(Reader)


@dataclass
class Context:
    """What all jobs share. A worker is sent it only when it has been replaced."""

    plan: Plan
    known: Mapping[str, str] = field(default_factory=dict)
    scratch: str | None = None


class Saved(NamedTuple):
    """A file of the mirror, with all that is needed to link it anew."""

    document: Document  # without its body
    path: str
    known: Mapping[str, str]
    sha256: str
    encoding: str
    undo: bytes | None


class ReadAhead(NamedTuple):
    """A document that was read where it was fetched. It travels in `meta["read_ahead"]`."""

    media_type: str
    size: int
    reading: Reading


def read(context: Context, document: Document) -> tuple[Reading, Staged | None]:
    """Read a document and, if it belongs in the mirror, stage its copy."""
    try:
        reading = _reader_for(context.plan).read(document, context.known)
    except LimitError:
        raise
    except Exception as error:
        # Otherwise one strange document would stop this crawl, and every resume of it.
        raise LimitError(f"it cannot be read ({error!a})"[:200]) from error
    if not (document.file and context.scratch):
        return reading, None
    copy, reading.copy = reading.copy or document.body, None
    return reading, stage(context.scratch, copy)


def relink(context: Context, saved: Saved) -> tuple[Reading, Staged | None] | None:
    """Read a saved file's original again with what is known now. None if the file is damaged."""
    if sha256_of(saved.path) != saved.sha256:
        return None
    body = restore(Path(saved.path).read_bytes(), saved.encoding, saved.undo)
    reading, staged = read(replace(context, known=saved.known), replace(saved.document, body=body))
    return Reading(encoding=reading.encoding, undo=reading.undo, link_mark=reading.link_mark), staged
