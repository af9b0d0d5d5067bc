"""What `crawlproject` says when it is given no command that it knows. Scrapy's own text says `scrapy`."""

import difflib
import pkgutil
import sys
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import entry_points

from crawlproject import __version__, console
from crawlproject.program import command

_OURS, _SCRAPYS = "crawlproject.commands", "scrapy.commands"


def answer_without_command(words: list[str]) -> int | None:
    """The exit status, or None if `words` name a command."""
    name = next((it for it in words if not it.startswith("-")), "help")
    known = _commands_in(_OURS) + _commands_in(_SCRAPYS)
    if name in known:
        return None
    if name == "help":
        console.write(sys.stdout, "\n".join(_listing()))
        return 0
    if name in entry_points(group=_SCRAPYS).names:
        return None
    hint = f"{command('-h')} lists the commands"
    if close := difflib.get_close_matches(name, known, 1):
        hint = f"did you mean {close[0]!r}?"
    elif name == "mirror" or "://" in name:
        hint = f"to copy a site: {command('crawl mirror -a start=URL')}"
    console.error(f"unknown command {name!r}; {hint}")
    return 2


def _commands_in(package: str) -> list[str]:
    return [it.name for it in pkgutil.iter_modules(import_module(package).__path__)]


def _listing() -> Iterator[str]:
    ours = _commands_in(_OURS)
    yield f"crawlproject {__version__}\n\nUsage:\n  {command('<command> [options] [args]')}"
    yield f"  {command('crawl mirror -a start=URL')}\n\nCommands:"
    for name in ours:
        yield f"  {name:<11}{import_module(f'{_OURS}.{name}').Command().short_desc()}"
    yield f"\nScrapy's own: {', '.join(it for it in _commands_in(_SCRAPYS) if it not in ours)}"
    yield f"\n{command('<command> -h')} describes a command.\n"
