"""What the user asked for, checked before the first request."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass, field, replace
from http.cookiejar import Cookie
from pathlib import Path
from typing import Any, Self

from scrapy.settings import BaseSettings

from crawlproject.engine import values
from crawlproject.engine.arguments import read_arguments
from crawlproject.engine.scrapy_settings import check_settings
from crawlproject.engine.starts import read_starts
from crawlproject.errors import UserError
from crawlproject.fetch.browser.program import BrowserOptions, browser_options
from crawlproject.parse.cookiefile import check_cookies_apply
from crawlproject.policy import limits, urls
from crawlproject.policy.admission import Admission
from crawlproject.policy.config import Config
from crawlproject.policy.filetypes import FileTypes
from crawlproject.policy.priority import Priorities, parse_rules
from crawlproject.policy.scope import Scope
from crawlproject.store import location


@dataclass(frozen=True)
class Preset:
    """The defaults in which the spiders differ."""

    scope: str = "any"
    order: str = "bfs"
    depth_limit: int = 3
    mirror: bool = False
    results: str | None = None
    web_budget: int | None = None  # max_pages where the scope is the whole web
    lists_only: bool = False  # the last level is not fetched, and the terminal shows no links
    shows_graph: bool = False
    external: str = "off"
    check_links: bool = False  # also assets and anchors, with a verdict in place of progress


@dataclass(frozen=True)
class Options:
    spider: str
    preset: Preset
    starts: tuple[str, ...]
    start_note: str | None  # where the start came from, if the user did not give it
    output: Path | None
    results: Path | None
    warc: Path | None
    db: Path
    scope: str
    assets: str
    allow: str
    deny: str
    accept: tuple[str, ...]
    reject: tuple[str, ...]
    query: urls.QueryPolicy
    order: str
    depth_limit: int
    max_pages: int | None
    max_bytes: int | None
    max_rate: int | None
    max_queue: int | None
    sitemap: bool
    check_external: bool
    detect_traps: bool
    follow: tuple[str, ...]
    priorities: Priorities
    force: bool
    prune: bool
    render: str
    scripts: str
    browser: BrowserOptions
    history: int
    obey_robots: bool
    allow_private: bool
    max_redirects: int
    max_url_length: int
    domains: tuple[str, ...]  # the spider's `allowed_domains`
    given: frozenset[str]  # the names of the arguments that the user gave
    sends_credentials: bool  # in DEFAULT_REQUEST_HEADERS
    logins: Mapping[str, tuple[str, str]] = field(repr=False)  # by origin
    cookies: Sequence[Cookie] = field(repr=False)

    @property
    def start(self) -> str:
        """The first one. Its site is the root of the mirror."""
        return self.starts[0]

    def config(self) -> Config:
        scope = Scope(self.start, self.start, self.scope, self.assets, self.allow, self.deny, self.domains)
        scope = replace(scope, types=FileTypes(self.accept, self.reject))
        scope = scope.with_starts(self.starts[1:])
        return Config(
            *(scope, self.query, self.priorities, bool(self.output), self.detect_traps),
            runs_scripts=self.scripts == "run",
            check_links=self.preset.check_links,
        )

    def admission(self) -> Admission:
        return Admission(
            self.config().scope,
            self.depth_limit,
            fetch_last_level=bool(self.output) or not self.preset.lists_only,
            mirror=bool(self.output),
            check_external=self.check_external,
            logged_in=bool(self.cookies or self.logins or self.sends_credentials),
            max_redirects=self.max_redirects,
            max_url_length=self.max_url_length,
            check_links=self.preset.check_links,
        )

    def as_begun(self, defaults: Mapping[str, Any]) -> Self:
        """With the defaults that an unfinished crawl was begun under, where the user has not chosen."""
        return replace(self, **{name: value for name, value in defaults.items() if name not in self.given})

    def selection(self) -> dict[str, object]:
        """What decides which URLs are fetched. If it changes, an unfinished crawl becomes an update."""
        plain = "start scope assets allow deny depth_limit sitemap check_external detect_traps obey_robots"
        plain += " follow allow_private max_redirects max_url_length domains accept reject"
        admission = self.admission()
        derived: dict[str, object] = {
            "fetch_last_level": admission.fetch_last_level,
            "logged_in": admission.logged_in,
        }
        others = "\n".join(sorted(self.starts[1:]))
        derived |= {"other_starts": others and hashlib.sha256(others.encode()).hexdigest()}
        derived["check_links"] = admission.check_links
        return {name: getattr(self, name) for name in plain.split()} | derived

    def parsing(self, rules: str) -> dict[str, object]:
        """What shapes a document's links. If it changes, every document is parsed again."""
        own = {"mirror": bool(self.output), "detect_traps": self.detect_traps, "rules": rules}
        own |= {"render": self.render, "scripts": self.scripts}
        own["check_links"] = self.preset.check_links
        return asdict(self.query) | own | {"priorities": [astuple(it) for it in self.priorities.rules]}

    def stored(self) -> dict[str, object]:
        """What those who read the store later need to know. No secret is among it."""
        plain = (
            "scope",
            "assets",
            "allow",
            "deny",
            "order",
            "depth_limit",
            "max_pages",
            "max_bytes",
            "accept",
            "reject",
            "sitemap",
            "check_external",
            "domains",
        )
        return {name: getattr(self, name) for name in plain} | {
            "query": asdict(self.query),
            "check_links": self.preset.check_links,
        }


def read_options(
    spider: str,
    preset: Preset,
    given: Mapping[str, str],
    settings: BaseSettings,
    domains: Iterable[str] = (),
    start_urls: Iterable[str] = (),
) -> Options:
    chosen = read_arguments(given)
    check_settings(settings)
    query = urls.QueryPolicy(
        chosen["query"] == "strip", tuple(map(str.strip, settings.getlist("IGNORED_PARAMS")))
    )
    typed = [*filter(None, [chosen.pop("start")]), *chosen.pop("urls")]
    starts = read_starts(typed or list(start_urls), query, settings)
    start = starts.urls[0]
    output = chosen["output"] or (Path("mirror", location.host_name(start)) if preset.mirror else None)
    default_db = location.database_of(output) if output else location.default_database(spider, start)
    scope = chosen["scope"] or preset.scope
    check_external = (chosen.pop("external") or preset.external) == "check"
    derived: dict[str, Any] = {
        "query": query,
        "output": output,
        "results": chosen["results"] or (Path(preset.results) if preset.results else None),
        "db": chosen["db"] or default_db,
        "scope": scope,
        "order": chosen["order"] or preset.order,
        "max_pages": chosen["max_pages"] or (preset.web_budget if scope == "any" else None),
    }
    options = Options(
        **chosen | derived,
        spider=spider,
        preset=preset,
        starts=starts.urls,
        start_note=starts.note,
        check_external=check_external,
        depth_limit=values.whole_number("DEPTH_LIMIT", settings["DEPTH_LIMIT"], least=0),
        priorities=_priorities(settings["PRIORITY_RULES"]),
        browser=browser_options(settings),
        obey_robots=settings.getbool("ROBOTSTXT_OBEY"),
        allow_private=settings.getbool("ALLOW_PRIVATE_ADDRESSES"),
        max_redirects=_limit(settings, "REDIRECT_MAX_TIMES", limits.REDIRECTS),
        max_url_length=_limit(settings, "URLLENGTH_LIMIT", limits.URL_LENGTH) or limits.URL_LENGTH,
        domains=tuple(map(_domain, domains)),
        given=frozenset(given),
        logins=starts.logins,
        sends_credentials=_has_credentials(settings),
    )
    _check_together(options)
    if options.cookies:
        try:
            check_cookies_apply(options.cookies, set(map(urls.host_of, options.starts)))
        except UserError as error:
            raise UserError(f"cannot use {given['cookies']}: {error}") from error
    if options.warc and settings.getbool("HTTPCACHE_ENABLED"):
        raise UserError("-a warc= records what the server sends, so it cannot go with HTTPCACHE_ENABLED")
    return options


def _check_together(options: Options) -> None:
    if options.prune and options.output is None:
        raise UserError(
            "-a prune=yes removes files from a mirror, and this crawl has none; add -a output=DIR"
        )
    if (options.accept or options.reject) and options.output is None:
        raise UserError(
            "accept and reject choose the files of a mirror, and this crawl has none; add -a output=DIR"
        )
    if options.scope == "page" and options.sitemap:
        raise UserError("-a scope=page takes just the starts, so -a sitemap=yes would add nothing")
    if options.scope == "any" and not (options.depth_limit or options.max_pages or options.domains):
        raise UserError(
            "scope=any without a limit would crawl the whole web; set DEPTH_LIMIT, max_pages or scope"
        )


def _has_credentials(settings: BaseSettings) -> bool:
    headers = settings.getdict("DEFAULT_REQUEST_HEADERS")
    return any(
        value and re.search("(?i)cookie|auth|token|key|session", name) for name, value in headers.items()
    )


def _limit(settings: BaseSettings, name: str, maximum: int) -> int:
    if (number := values.whole_number(name, settings[name], least=0)) > maximum:
        raise UserError(f"{name} can be at most {maximum:,}, not {number:,}")
    return number


def _domain(entry: str) -> str:
    if not re.fullmatch(r"[^\s/:]+", entry):
        raise UserError(
            f"allowed_domains takes names such as example.org, without a scheme or port, not {entry!r}"
        )
    return urls.host_of(urls.typed_url(entry))


def _priorities(setting: Any) -> Priorities:
    if isinstance(setting, str | Path):
        text = str(setting).strip()
        inline = text.startswith(("[", "{"))
        try:
            setting = json.loads(text if inline else values.read_text(text, "PRIORITY_RULES"))
        except json.JSONDecodeError as error:
            raise UserError(f"PRIORITY_RULES is not valid JSON: {error}") from error
    return parse_rules(setting)
