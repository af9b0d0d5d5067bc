"""The line that begins a crawl, and says what it will take."""

from crawlproject.console import counted, size_text
from crawlproject.engine.options import Options
from crawlproject.policy.scope import Scope

_ASSETS = {"host": "the same host", "domain": "the same domain", "any": "any host"}


def plan(options: Options) -> str:
    parts = [_pages(options, options.config().scope)]
    if options.domains:
        parts.append(f"within {', '.join(options.domains)}")
    if options.allow:
        parts.append(f"if the URL contains {options.allow}")
    if options.depth_limit and options.scope != "page":
        parts.append(f"to depth {options.depth_limit:,}")
    if options.accept:
        parts.append(f"saving only {', '.join(options.accept)}")
    elif options.output:
        parts.append(f"with assets from {_ASSETS[options.assets]}")
    if unwanted := [*options.reject, *([f"URLs that contain {options.deny}"] if options.deny else [])]:
        parts.append(f"without {', '.join(unwanted)}")
    budgets = [
        counted(options.max_pages, "page") if options.max_pages else "",
        size_text(options.max_bytes) if options.max_bytes else "",
    ]
    if any(budgets):
        parts.append(f"up to {' or '.join(filter(None, budgets))}")
    if options.max_rate:
        parts.append(f"at {size_text(options.max_rate)} a second")
    return f"Taking {', '.join(parts)}" + (f", into {options.output}" if options.output else ".")


def _pages(options: Options, scope: Scope) -> str:
    starts = counted(len(options.starts), "start")
    if options.scope == "page":
        return f"just {'the start' if len(options.starts) == 1 else starts}"
    if options.scope == "any":
        return "pages on any host" + (f" from {starts}" if len(options.starts) > 1 else "")
    if len(options.starts) > 1:
        return f"pages in the {'folder' if options.scope == 'path' else options.scope}s of {starts}"
    if options.scope == "domain":
        return f"all pages of {scope.domain} and its subdomains"
    under = options.scope == "path" and scope.prefix != "/"
    return f"the pages under {scope.prefix} on {scope.site}" if under else f"all pages of {scope.site}"
