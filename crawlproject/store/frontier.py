"""Every URL seen, and its true depth: references add up, admission judges, and shorter routes spread."""

from collections import Counter, deque
from collections.abc import Iterable
from typing import NamedTuple

from crawlproject.policy import urls
from crawlproject.policy.admission import Admission, Verdict, says_logout
from crawlproject.policy.kinds import Kind, Role, Skip, State
from crawlproject.store.database import Database

NO_PRIORITY = 1_000_000_000  # of a URL that no link has led to
_FAR = 1 << 60
_REMEMBERED = 200_000
_OPEN = (State.QUEUED, State.SKIPPED, State.CHECKED, State.UNREACHED)
_ROLES = {
    Kind.LINK: Role.PAGE | Role.LINKED,
    Kind.TRAPPED: Role.LINKED,
    Kind.ASSET: Role.ASSET,
    Kind.LOADED: Role.ASSET,
    Kind.GUESS: Role.GUESS,
    Kind.LISTED: Role.PAGE | Role.LISTED,
    Kind.SITEMAP: Role.SITEMAP,
    Kind.RELATED: Role.RELATED,
    Kind.WITHHELD: Role.WITHHELD,
    Kind.NAMED: Role.NAMED,
}

type Ref = tuple[int, str, int | None, int | None, str]  # kind, URL, priority, rule, text


class Discovery(NamedTuple):
    """What one reference, or all of them together, say of a URL."""

    roles: int
    depth: int | None
    rank: int
    priority: int = NO_PRIORITY
    tie: int = NO_PRIORITY
    hops: int = 0
    rule: int | None = None
    referrer: int | None = None

    def plus(self, other: Discovery) -> Discovery:
        if not self.roles:
            return other if other.roles else self
        if not other.roles:
            return self
        nearer = other if _or_far(other.depth) < _or_far(self.depth) else self
        return Discovery(
            self.roles | other.roles,
            nearer.depth,
            nearer.rank,
            *min((self.priority, self.tie), (other.priority, other.tie)),
            min(self.hops, other.hops),
            other.rule if self.rule is None else self.rule,
            nearer.referrer,
        )


class Entry(NamedTuple):
    id: int
    url: str
    state: str
    page: bool
    live: bool
    score: int | None
    discovery: Discovery


_ENTRY = f"SELECT id, url, state, page, live, score, {', '.join(Discovery._fields)} FROM urls WHERE "
_SEEN = f"SELECT url, id, roles, coalesce(depth, {_FAR}), priority, tie, hops FROM urls WHERE key = ?"
_COLUMNS = ("url", *Discovery._fields, "node", "page", "state", "reason", "budgeted", "check_only")
_INSERT = f"INSERT INTO urls (key, origin, {', '.join(_COLUMNS)}) VALUES (?, ?{', ?' * len(_COLUMNS)})"
_REJUDGE = f"UPDATE urls SET {' = ?, '.join(_COLUMNS)} = ? WHERE id = ?"
_REDISCOVER = f"UPDATE urls SET {' = ?, '.join(_COLUMNS[:-4])} = ? WHERE id = ?"


def _or_far(depth: int | None) -> int:
    return _FAR if depth is None else depth


def _is_taken(roles: int) -> bool:
    return bool(roles & Role.PAGE and roles & (Role.LINKED | Role.START))


class Frontier:
    def __init__(self, database: Database, admission: Admission) -> None:
        self.admission = admission
        self._db = database
        self.reload()

    def reload(self) -> None:
        """Forget what is kept in memory, after the table has been changed from outside."""
        database = self._db
        self.counts = Counter(dict(database.execute("SELECT state, count(*) FROM urls GROUP BY state")))
        queued = database.execute("SELECT DISTINCT origin FROM urls WHERE state = 'queued'")
        self.touched: set[str] = {origin for (origin,) in queued}  # origins whose queue has changed
        self.refused: list[tuple[int, str]] = []  # id and cause of what admission made fail
        self.apart = frozenset[str](database.get("apart") or ())  # see `urls.identity`
        self.ruled_late: list[int] = []  # fetched before any rule took a link to them
        # By spelling: id, roles, depth, priority, tie and hops. Within a run these only get better, so
        # a discovery that does not beat them changes nothing, and most links stop here.
        self._seen: dict[str, tuple[int, int, int, int, int, int]] = {}
        self._to_spread: deque[int] = deque()

    def entry(self, url_id: int) -> Entry:
        entry = self._find("id = ?", url_id)
        assert entry
        return entry

    def find(self, url: str) -> Entry | None:
        return self._find("key = ?", urls.identity(url, self.apart))

    def fetched_as(self, url: str) -> tuple[str | None, bytes | None]:
        """The spelling and the signature of a page, if this run has fetched it."""
        query = "SELECT url, signature FROM urls WHERE key = ? AND state = 'done'"
        return self._db.execute(query, (urls.identity(url, self.apart),)).fetchone() or (None, None)

    def tell_apart(self, fetched: str) -> None:
        """A URL's other spelling is another page. The row that both shared stays that of `fetched`."""
        shared = urls.identity(fetched)
        self.apart |= {urls.other_spelling(shared) or shared}
        self._db.set(apart=sorted(self.apart))
        key = urls.identity(fetched, self.apart)
        self._db.execute("UPDATE urls SET key = ?, url = ? WHERE key = ?", (key, fetched, shared))
        self._seen.clear()

    def transient_failures(self) -> list[int]:
        return self._db.column("SELECT id FROM urls WHERE state = 'failed' AND transient")

    def is_page(self, url: str) -> bool:
        """Whether a link to this URL was taken before."""
        if seen := self._seen.get(url):
            return _is_taken(seen[1])
        row = self._db.execute(_SEEN, (urls.identity(url, self.apart),)).fetchone()
        if row is None or not _is_taken(row[2]):
            return False
        if row[0] == url:  # the link is about to be offered, and need not be looked up again
            self._remember(url, row[1:])
        return True

    def offer(self, url: str, discovery: Discovery) -> int:
        url_id = self._offer(url, discovery)
        self._spread()
        return url_id

    def replace_refs(self, source_id: int, refs: list[Ref]) -> list[int]:
        """Store what a document refers to now, and offer it. Gives the targets' ids."""
        targets = self._follow(self.entry(source_id), refs)
        self._db.execute("DELETE FROM refs WHERE src = ?", (source_id,))
        self._db.executemany(
            "INSERT INTO refs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (src, kind, dst) DO UPDATE"
            " SET priority = min(priority, excluded.priority)",
            [
                (source_id, ref[0], target, ref[2], ref[3], ref[4])
                for ref, target in zip(refs, targets, strict=True)
            ],
        )
        self._spread()
        return targets

    def add_ref(self, source_id: int, kind: int, url: str, text: str) -> int:
        (target,) = self._follow(self.entry(source_id), [(kind, url, None, None, text)])
        if kind == Kind.REDIRECT:
            self._db.execute("DELETE FROM refs WHERE src = ? AND kind = ?", (source_id, kind))
        self._db.execute(
            "INSERT OR IGNORE INTO refs VALUES (?, ?, ?, NULL, NULL, ?)", (source_id, kind, target, text)
        )
        self._spread()
        return target

    def replay(self, source_id: int) -> None:
        """Offer what a document referred to when it was last read."""
        self._to_spread.append(source_id)
        self._spread()

    def move(self, url_id: int, old: str, new: State, **columns: object) -> None:
        assignments = "".join(f", {name} = ?" for name in columns)
        self._db.execute(
            f"UPDATE urls SET state = ?{assignments} WHERE id = ?", (new, *columns.values(), url_id)
        )
        self.counts[old] -= 1
        self.counts[new] += 1

    def requeue(self, url_id: int) -> None:
        entry = self.entry(url_id)
        self.move(url_id, entry.state, State.QUEUED, reason="", transient=0, live=0)
        self.touched.add(urls.origin_of(entry.url))

    def judge_again(self, url_id: int) -> None:
        """For a URL that was only being checked, and may have come to be wanted in the meantime."""
        entry = self.entry(url_id)
        verdict = self._judge(entry.url, entry.discovery)
        if not verdict.check:
            self._rejudge(entry, entry.url, entry.discovery, verdict)

    def _find(self, condition: str, value: object) -> Entry | None:
        row = self._db.execute(_ENTRY + condition, (value,)).fetchone()
        return Entry(*row[:6], Discovery(*row[6:])) if row else None  # type: ignore[call-arg]

    def _follow(self, source: Entry, refs: Iterable[Ref]) -> list[int]:
        own, seen = source.discovery, self._seen
        onward = None if own.depth is None else own.depth + 1
        rank, score = own.rank + 1, NO_PRIORITY if source.score is None else source.score
        watch_logout = self.admission.logged_in
        targets = []
        for kind, url, priority, rule, text in refs:
            if kind == Kind.REDIRECT:
                discovery = own._replace(
                    roles=own.roles & ~Role.LINKED, hops=own.hops + 1, referrer=source.id
                )
                targets.append(self._offer(url, discovery))
                continue
            roles, depth, tie = _ROLES.get(kind, 0), None, score
            if roles & Role.LINKED:
                roles, depth = (roles, onward) if source.page else (0, None)
                if watch_logout and says_logout(text):
                    roles |= Role.LOGOUT
            if priority is None:
                priority = tie = NO_PRIORITY
            best = seen.get(url)
            if best and (
                not roles
                or (
                    not roles & ~best[1]
                    and (depth is None or best[2] <= depth)
                    and (best[3] < priority or (best[3] == priority and best[4] <= tie))
                    and not best[5]
                )
            ):
                targets.append(best[0])
            else:
                targets.append(
                    self._offer(url, Discovery(roles, depth, rank, priority, tie, 0, rule, source.id))
                )
        return targets

    def _offer(self, url: str, discovery: Discovery) -> int:
        key = urls.identity(url, self.apart)
        entry = self._find("key = ?", key)
        if entry is None:
            verdict = self._judge(url, discovery)
            url_id = self._db.execute(
                _INSERT, (key, urls.origin_of(url), url, *discovery, *_row(verdict))
            ).lastrowid
            assert url_id
            self._note(url_id, url, verdict)
        else:
            url_id = entry.id
            discovery = self._merge(entry, url, discovery)
        self._remember(
            url,
            (
                url_id,
                discovery.roles,
                _or_far(discovery.depth),
                discovery.priority,
                discovery.tie,
                discovery.hops,
            ),
        )
        return url_id

    def _remember(self, url: str, best: tuple[int, int, int, int, int, int]) -> None:
        if len(self._seen) >= _REMEMBERED:
            self._seen.clear()
            self._db.widen_cache()
        self._seen[url] = best

    def _merge(self, entry: Entry, url: str, offered: Discovery) -> Discovery:
        old, unreached = entry.discovery, entry.state == State.UNREACHED
        discovery = offered if unreached else old.plus(offered)
        if not unreached:
            url = entry.url if old.roles & Role.START else urls.shown_spelling(entry.url, url)
        if discovery == old and url == entry.url and not unreached:
            return discovery
        verdict = self._judge(url, discovery)
        if entry.state in _OPEN and not (entry.state == State.CHECKED and verdict.check):
            self._rejudge(entry, url, discovery, verdict)
        else:
            self._db.execute(_REDISCOVER, (url, *discovery, int(verdict.node), int(verdict.page), entry.id))
            if old.roles & Role.LISTED and old.rule is None and discovery.rule is not None:
                self.ruled_late.append(entry.id)
            nearer = discovery.depth != old.depth or verdict.page != entry.page
            if entry.state == State.REDIRECT or (entry.live and nearer):
                self._to_spread.append(entry.id)
        return discovery

    def _rejudge(self, entry: Entry, url: str, discovery: Discovery, verdict: Verdict) -> None:
        self._db.execute(_REJUDGE, (url, *discovery, *_row(verdict), entry.id))
        self.counts[entry.state] -= 1
        self._note(entry.id, url, verdict)

    def _judge(self, url: str, discovery: Discovery) -> Verdict:
        if discovery.roles == Role.WITHHELD:
            return Verdict(State.SKIPPED, Skip.TRAP)
        return self.admission.judge(url, discovery.roles & ~Role.WITHHELD, discovery.depth, discovery.hops)

    def _note(self, url_id: int, url: str, verdict: Verdict) -> None:
        self.counts[verdict.state] += 1
        self.touched.add(urls.origin_of(url))
        if verdict.state == State.FAILED:
            self.refused.append((url_id, verdict.reason))

    def _spread(self) -> None:
        while self._to_spread:
            source = self.entry(self._to_spread.popleft())
            comparison = "=" if source.state == State.REDIRECT else "!="
            refs = self._db.execute(
                "SELECT kind, url, refs.priority, refs.rule, text FROM refs JOIN urls ON id = dst"
                f" WHERE src = ? AND kind {comparison} {Kind.REDIRECT}",
                (source.id,),
            )
            self._follow(source, refs.fetchall())


def _row(verdict: Verdict) -> tuple[object, ...]:
    return (
        int(verdict.node),
        int(verdict.page),
        str(verdict.state),
        str(verdict.reason),
        int(verdict.budgeted),
        int(verdict.check),
    )
