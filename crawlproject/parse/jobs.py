"""The work that is done on documents, in whichever process."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from crawlproject.errors import LimitError
from crawlproject.files import Staged, sha256_of, stage
from crawlproject.parse.parser import Document, Parser, ParseResult, restore
from crawlproject.policy.config import Config

_parser_for = lru_cache(maxsize=2)(Parser)


@dataclass
class Context:
    """What all jobs share. A worker is sent it only when it has been replaced."""

    config: Config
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


def parse(context: Context, document: Document) -> tuple[ParseResult, Staged | None]:
    """Read a document and, if it belongs in the mirror, stage its copy."""
    try:
        parsed = _parser_for(context.config).parse(document, context.known)
    except LimitError:
        raise
    except Exception as error:
        # Otherwise one strange document would stop this crawl, and every resume of it.
        raise LimitError(f"it cannot be read ({error!a})"[:200]) from error
    if not (document.file and context.scratch):
        return parsed, None
    copy, parsed.copy = parsed.copy or document.body, None
    return parsed, stage(context.scratch, copy)


def relink(context: Context, saved: Saved) -> tuple[ParseResult, Staged | None] | None:
    """Read a saved file's original again with what is known now. None if the file is damaged."""
    if sha256_of(saved.path) != saved.sha256:
        return None
    body = restore(Path(saved.path).read_bytes(), saved.encoding, saved.undo)
    parsed, staged = parse(
        replace(context, known=saved.known), replace(saved.document, body=body, is_described=False)
    )
    return replace(parsed, links={}, others={}), staged
