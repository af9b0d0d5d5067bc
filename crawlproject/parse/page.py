"""What a page says of itself."""

from dataclasses import dataclass, field
from functools import partial

from crawlproject.parse.evidence import read_evidence
from crawlproject.parse.linker import Linker, tidy
from crawlproject.parse.markup import Markup
from crawlproject.parse.notes import take_notes
from crawlproject.parse.signs import Scripting, scripting_of
from crawlproject.parse.text import main_text, visible_text
from crawlproject.policy import priority, signatures, soft404, traps, urls
from crawlproject.policy.config import Config
from crawlproject.policy.kinds import Kind
from crawlproject.policy.notes import LinkNotes


@dataclass(slots=True)
class PageFacts:
    title: str = ""
    heading: str = ""  # the first one
    description: str = ""
    canonical: str = ""  # an absolute URL
    robots: str = ""  # the directives of <meta name="robots">, in lower case
    score: int = priority.DEFAULT
    text_length: int = 0
    content_digest: bytes | None = None
    signature: bytes | None = None
    scripting: Scripting | None = None
    notes: LinkNotes = field(default_factory=LinkNotes)
    other_spelling: str | None = None  # of its URL, with or without index.html, if it refers to that
    evidence: traps.Evidence | None = None  # None where traps are not looked for


def describe(url: str, body: bytes, markup: Markup, linker: Linker, config: Config) -> PageFacts:
    """Call this after `markup.scan`, since it prunes the tree."""
    facts = PageFacts(title=tidy(markup.title))
    _read_head(url, markup, facts)
    facts.scripting = scripting_of(url, markup, len(linker.links))
    notes = take_notes(markup, linker)
    url = config.query.clean(url)
    if (other := urls.other_spelling(url)) in linker.own_spellings:
        facts.other_spelling = other
    scripts = [it.text for it in markup.named("script")]
    assets = [asset for kind, asset in linker.others if kind == Kind.ASSET]
    text, references = visible_text(markup.tree), [*linker.links, *assets]
    heading = markup.tree.select_one("h1, h2, h3, h4, h5, h6")
    facts.heading = "" if heading is None else tidy(heading.text)
    facts.notes = notes._replace(missing_sign=soft404.sign_of(url, facts.title, facts.heading, text))
    facts.text_length = len(text.strip())
    facts.content_digest = signatures.content_digest(text, references, scripts)
    facts.signature = signatures.page_signature(url, text, references, scripts)
    facts.score = config.priorities.of_page(url, facts.title, partial(main_text, markup.tree))
    if config.detect_traps:
        facts.evidence = read_evidence(
            url, markup, text, linker.links, scripts, facts.robots, facts.canonical, config
        )
    return facts


def _read_head(url: str, markup: Markup, facts: PageFacts) -> None:
    directives = []
    for meta in markup.named("meta"):
        name = (meta.attr("name") or "").strip().lower()
        if name == "robots":
            directives.append(tidy(meta.attr("content") or "").lower())
        elif name == "description" and not facts.description:
            facts.description = tidy(meta.attr("content") or "")
    facts.robots = ",".join(filter(None, directives))
    for link in markup.named("link"):
        if "canonical" in (link.attr("rel") or "").lower().split() and (href := link.attr("href")):
            base = (markup.base and urls.resolve(markup.base, url)) or url
            facts.canonical = urls.bare(urls.resolve(href, base) or url)
            break
