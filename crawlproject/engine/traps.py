"""Keeps a crawl out of traps: weighs what each response contributes, and refuses what leads nowhere."""

from collections import defaultdict
from collections.abc import Container, Iterator

from crawlproject.engine.attempt import Attempt
from crawlproject.fetch.content import Content
from crawlproject.policy import media, priority, shapes, traps
from crawlproject.policy.kinds import Kind, Role, State
from crawlproject.policy.novelty import Seen, Summary
from crawlproject.policy.traps import ALLOWANCES, Cause, Evidence
from crawlproject.store.database import Database
from crawlproject.store.frontier import Entry, Frontier, Ref
from crawlproject.store.queue import Lease
from crawlproject.store.refusals import Refusals
from crawlproject.store.samples import Samples
from crawlproject.store.stale_runs import Contribution, StaleRuns

# Programs make these up for any page, so their new bytes say nothing for it.
_FEEDS = {"text/calendar", "application/rss+xml", "application/atom+xml"}
_BY_PRODUCTS = {media.CSS, media.SCRIPT, *media.PAGES, *_FEEDS}
_EXEMPT = Role.START | Role.LISTED | Role.ASSET
_NEW = Contribution()


def is_unlisted(db: Database, evidence: Evidence | None) -> bool:
    """Whether the site marks a page, other than the start, as none of its content."""
    return evidence is not None and evidence.unlisted and not _start_marks(db)[0]


def _start_marks(db: Database) -> tuple[bool, bool]:
    unlisted, canonical = db.get("start_marks") or (False, False)
    return unlisted, canonical


def _trapped(refs: list[Ref], links: Container[str]) -> list[Ref]:
    return [(Kind.TRAPPED, *ref[1:]) if ref[0] == Kind.LINK and ref[1] in links else ref for ref in refs]


class TrapGuard:
    def __init__(self, db: Database, frontier: Frontier, follow: tuple[str, ...]) -> None:
        """`follow` holds the patterns that the user wants whatever they bring."""
        self._db, self._frontier, self._follow = db, frontier, follow
        self._refusals = Refusals(db, frontier)
        self._samples = Samples(db, self._refusals)
        self._runs = StaleRuns(db, self._refusals)
        self._seen = Seen(self._runs.stale_digests())

    def begin_update(self) -> None:
        self._samples.forget_sessions()
        self._refusals.release_for_update(self._follow)

    def admits(self, lease: Lease) -> bool:
        """Whether to request a URL, by what others like it have given."""
        if not lease.page or lease.roles & _EXEMPT or traps.matches_any(lease.url, self._follow):
            return True
        is_known = self._runs.contribution(lease.id) is not None
        families = traps.families(lease.url, lease.referrer)
        return self._samples.admits(lease.id, lease.url, families, is_known=is_known)

    def without_content(self, lease: Lease, *, was_requested: bool = True) -> None:
        """For an attempt that ended in a redirect, a failure, a 304 or a refusal."""
        if not lease.page:
            return
        for family in traps.families(lease.url, lease.referrer):
            self._samples.discard(family, lease.id)
        if was_requested and self._runs.contribution(lease.id) is None:
            # A run goes on through a redirect.
            before = self._runs.contribution(self._frontier.entry(lease.id).discovery.referrer)
            self._runs.set_contribution(lease.id, before or _NEW)

    def store_refs(self, attempt: Attempt, refs: list[Ref]) -> None:
        """Weigh a response, and store its references without following those that are refused."""
        assert attempt.content
        evidence, entry = attempt.parsed.page.evidence, self._frontier.entry(attempt.lease.id)
        if evidence and entry.page:
            self._page(attempt.lease, entry, evidence, refs)
        else:
            self._file(attempt.lease, entry, attempt.content, refs)

    def _file(self, lease: Lease, entry: Entry, content: Content, refs: list[Ref]) -> None:
        for family in traps.families(lease.url, lease.referrer) if lease.page else ():
            self._samples.clear(family, entry.id)
        referrer = entry.discovery.referrer
        digest = int.from_bytes(content.digest[:7]) if content.digest else None
        is_new = digest is None or self._seen.add(Summary(frozenset([digest])))
        before = self._runs.contribution(referrer) or _NEW
        if is_new and not (lease.media_type or before.unlisted or content.media_type in _BY_PRODUCTS):
            self._credit(referrer, entry.discovery.rank)
        if lease.page or refs:
            self._runs.set_contribution(entry.id, Contribution(digest=digest))
        if not refs or digest is None or before.digest != digest:
            self._frontier.replace_refs(entry.id, refs)
        else:
            # It is the very file that embeds it, one folder further down, and so would be all that it embeds.
            self._frontier.replace_refs(entry.id, [(Kind.UNFOLLOWED, *ref[1:]) for ref in refs])

    def _page(self, lease: Lease, entry: Entry, evidence: Evidence, refs: list[Ref]) -> None:
        runs, summary, referrer = self._runs, evidence.summary, entry.discovery.referrer
        is_start = bool(entry.discovery.roles & Role.START)
        unlisted, has_original = self._marks(evidence, is_start=is_start)
        earlier, before = runs.contribution(entry.id), runs.contribution(referrer) or _NEW
        # What a page that is skipped for its mark shows must still be new on a real page.
        brings_news = not unlisted and self._seen.add(summary)
        was_new = earlier is not None and earlier.first is None and earlier.digest is not None
        is_new = is_start or brings_news or (was_new and not unlisted)
        first = None if is_new else before.first or entry.id
        runs.set_contribution(entry.id, Contribution(first, summary.digest, unlisted))

        is_copy = summary.digest == before.digest
        if was_new:
            self.without_content(lease)
        else:
            is_doubted = has_original or runs.is_nofollow(entry.id)
            self._sample(lease, evidence, is_new, is_copy, unlisted=unlisted, is_doubted=is_doubted)
        nofollow = {url for url in evidence.nofollow if not self._frontier.is_page(url)}
        if first is None:
            targets = self._frontier.replace_refs(entry.id, refs)
            if not was_new:
                self._credit(referrer, entry.discovery.rank)
        else:
            runs.add_stale_digests(() if unlisted else summary.passages | summary.figures)
            if unlisted and traps.is_tool(entry.url) and not traps.matches_any(entry.url, self._follow):
                refs = list(self._without_own_bundles(refs))
            disowned = None if unlisted or has_original else evidence.nofollow
            targets = self._store_stale_refs(
                entry, first, refs, disowned, lease.referrer if is_copy else None
            )
        if nofollow:
            runs.add_nofollow(it for ref, it in zip(refs, targets, strict=True) if ref[1] in nofollow)

    def _marks(self, evidence: Evidence, *, is_start: bool) -> tuple[bool, bool]:
        """Whether a page is unlisted, and names an original. A mark that the start has too means nothing."""
        if not (evidence.unlisted or evidence.canonical):
            return False, False
        unlisted, canonical = _start_marks(self._db)
        if is_start:
            unlisted, canonical = unlisted or evidence.unlisted, canonical or bool(evidence.canonical)
            self._db.set(start_marks=[unlisted, canonical])
        return evidence.unlisted and not unlisted, bool(evidence.canonical) and not canonical

    def _sample(
        self,
        lease: Lease,
        evidence: Evidence,
        is_new: bool,
        is_copy: bool,
        *,
        unlisted: bool,
        is_doubted: bool,
    ) -> None:
        samples, digest = self._samples, evidence.summary.digest
        for family in traps.families(lease.url, lease.referrer):
            match family.cause:
                case Cause.SESSION:
                    is_marked = evidence.renews_session and samples.first_digest(family) in (None, digest)
                case Cause.VIEW:
                    is_marked = is_copy
                case _:
                    is_marked = unlisted or (is_doubted and not is_new)
            if is_marked:
                samples.mark(family, lease.id, lease.url, digest)
            elif is_doubted and family.cause is Cause.MARKED:
                samples.doubt(family, lease.id)
            else:
                samples.clear(family, lease.id)

    def _credit(self, page_id: int | None, rank: int) -> None:
        """A page has led to something new. If it seemed stale, its run ends, and its mark was no guide."""
        page = self._runs.contribution(page_id)
        if page_id is None or page is None or page.first is None:
            return
        self._runs.set_contribution(page_id, page._replace(first=None))
        entry = self._frontier.entry(page_id)
        for family in traps.families(entry.url, None):
            if family.cause is Cause.MARKED and page.unlisted:
                self._samples.start_again(family)
            elif family.cause is Cause.MARKED:
                self._samples.clear(family, page_id)
        if not page.unlisted:
            self._refusals.release_page(page_id)
        self._runs.end(self._run_of(page.first), rank)
        if entry.state == State.REDIRECT:
            self._credit(entry.discovery.referrer, rank)

    def _without_own_bundles(self, refs: list[Ref]) -> Iterator[Ref]:
        """A tool's styles and scripts may outnumber the site's pages. A real page that needs one gets it."""
        admission = self._frontier.admission
        for ref in refs:
            kind, url = ref[:2]
            is_bundle = kind == Kind.ASSET and "?" in url and not media.is_image_url(url)
            if is_bundle and admission.mirror and not traps.matches_any(url, self._follow):
                yield Kind.WITHHELD, *ref[1:]
            elif kind != Kind.GUESS:
                yield ref

    def _run_of(self, first: int) -> str:
        """A program's unlisted pages come in many shapes, and share one run."""
        url, page = self._frontier.entry(first).url, self._runs.contribution(first) or _NEW
        return shapes.broad_shape_of(url) if page.unlisted else shapes.shape_of(url)

    def _store_stale_refs(
        self, entry: Entry, first: int, refs: list[Ref], disowned: frozenset[str] | None, copied: str | None
    ) -> list[int]:
        """`disowned` holds the links that the site advises against; None stands for all."""
        first_url, is_first = self._frontier.entry(first).url, first == entry.id
        run = self._run_of(first)
        # Judged afresh, these would draw on whatever allowance the order of this run's responses left.
        still_refused = {
            url
            for url, cause in self._refusals.links_of(entry.id)
            if cause is not Cause.DISOWNED or disowned is None or url in disowned
        }
        refs = _trapped(refs, still_refused)
        by_cause = defaultdict(list)
        for url, cause in self._suspects(entry, refs, disowned, copied):
            by_cause[cause].append(url)
        refused: dict[str, Cause] = {}
        deferred: set[str] = set()
        for cause, links in by_cause.items():
            allowance = ALLOWANCES[cause]
            progress = self._runs.progress(run, cause, entry.discovery.rank, is_first=is_first)
            followed = allowance.grant(links, *progress, is_first=is_first)
            refused |= dict.fromkeys(set(links).difference(followed), cause)
            deferred.update(followed if allowance.defers(progress.links) and not is_first else ())
            self._runs.spend(run, cause, len(followed))
        refs = _trapped(refs, refused)
        targets = self._frontier.replace_refs(entry.id, refs)
        for (kind, url, rank, *_), target in zip(refs, targets, strict=True):
            if kind == Kind.TRAPPED and url in refused:
                pattern = traps.refused_pattern(url, refused[url], first_url)
                self._refusals.add_link(target, url, pattern, refused[url], entry.id, run)
            elif kind == Kind.WITHHELD:
                self._refusals.add_link(
                    target, url, shapes.broad_shape_of(url), Cause.UNNEEDED, entry.id, None
                )
            elif url in deferred and (rank or priority.DEFAULT) >= priority.DEFAULT:
                self._runs.defer(target)
        return targets

    def _suspects(
        self, entry: Entry, refs: list[Ref], disowned: frozenset[str] | None, copied: str | None
    ) -> Iterator[tuple[str, Cause]]:
        """A stale page's links to pages that nothing else has led to."""
        frontier, depth = self._frontier, entry.discovery.depth
        links = [url for kind, url, *_ in refs if kind == Kind.LINK and not frontier.is_page(url)]
        followed_before = self._runs.followed_before(entry.id) if links else set()
        for url in links:
            verdict = frontier.admission.judge(url, Role.PAGE | Role.LINKED, depth and depth + 1, 0)
            if not verdict.page or url in followed_before or traps.matches_any(url, self._follow):
                continue
            if cause := traps.suspicion(entry.url, url, copied):
                is_disowned = (disowned is None or url in disowned) and not self._samples.is_clean(url)
                yield url, Cause.DISOWNED if is_disowned else cause
