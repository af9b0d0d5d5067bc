-- Format 2. docs/store.md describes it; policy/kinds.py names the numbers and words.
-- migrations.py adds new tables and columns to an earlier format, so a new NOT NULL column needs a default.

CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Every URL seen.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,           -- its identity
    url TEXT NOT NULL,                  -- the spelling that results show
    origin TEXT NOT NULL,
    -- What the references to it add up to:
    roles INTEGER NOT NULL,
    depth INTEGER,                      -- NULL where no chain of links leads to it
    rank INTEGER NOT NULL,              -- steps from the start over references of any kind
    priority INTEGER NOT NULL,          -- of the best link to it
    tie INTEGER NOT NULL,               -- the score of the page with that link
    hops INTEGER NOT NULL,              -- redirects in a row that led to it
    rule INTEGER,                       -- the spider's rule that took it
    referrer INTEGER,
    -- Admission's verdict, and then the outcome:
    state TEXT NOT NULL,
    reason TEXT NOT NULL,
    node INTEGER NOT NULL,
    page INTEGER NOT NULL,
    budgeted INTEGER NOT NULL,
    check_only INTEGER NOT NULL,
    deferred INTEGER NOT NULL DEFAULT 0,    -- a long stale run led to it, so it waits behind other pages
    status INTEGER,
    transient INTEGER NOT NULL DEFAULT 0,   -- it failed in a way that may pass
    live INTEGER NOT NULL DEFAULT 0,        -- its rows in refs count in this run
    in_degree INTEGER NOT NULL DEFAULT 0,   -- counted when the crawl ends
    -- From its last good response, in this run or an earlier one:
    media_type TEXT,
    size INTEGER,
    title TEXT,
    score INTEGER,
    etag TEXT,
    modified TEXT,
    heading TEXT,
    description TEXT,
    canonical TEXT,
    robots TEXT,
    digest BLOB,                        -- SHA-256 of the server's bytes; NULL if they were not read
    content_digest BLOB,                -- of a page; see policy/signatures.py
    signature BLOB,                     -- equal for two URLs that give one response
    parser INTEGER NOT NULL DEFAULT 0,  -- the version that parsed it; 0 if options have changed since
    run INTEGER NOT NULL DEFAULT 0,     -- the last run that took the response as valid
    gone INTEGER NOT NULL DEFAULT 0     -- the server has said 404 or 410 since
);

-- A row for the first crawl and for each update.
CREATE TABLE runs (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, began TEXT NOT NULL, ended TEXT);

-- The digest of a URL's bytes, in each run in which they changed.
CREATE TABLE versions (
    id INTEGER NOT NULL,
    run INTEGER NOT NULL,
    digest BLOB NOT NULL,
    PRIMARY KEY (id, run)
) WITHOUT ROWID;

-- URLs whose responses in this update were held back. `signature` is what several of them gave.
CREATE TABLE held (id INTEGER PRIMARY KEY, cause TEXT NOT NULL, signature BLOB);

-- For each response that replaced another in this update, a half of the new signature and of the old one.
CREATE TABLE replacements (
    new BLOB NOT NULL,
    id INTEGER NOT NULL,
    old BLOB NOT NULL,
    PRIMARY KEY (new, id)
) WITHOUT ROWID;

-- What the last update changed. `other` is a link's target, or where a page has moved to.
CREATE TABLE changes (kind TEXT NOT NULL, id INTEGER NOT NULL, other INTEGER);

-- What each document referred to in its last good response, and where a redirect leads.
CREATE TABLE refs (
    src INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    dst INTEGER NOT NULL,
    priority INTEGER,
    rule INTEGER,
    text TEXT NOT NULL,                 -- a link's text, a guess's spelling, a redirect's fragment
    PRIMARY KEY (src, kind, dst)
) WITHOUT ROWID;

-- The pages whose rendering found something that reading had not. store/renderings.py packs their HTML.
CREATE TABLE renderings (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);

-- What a link check needs to know of a page beyond its rows in refs; see policy/notes.py.
CREATE TABLE link_notes (
    id INTEGER PRIMARY KEY,
    repeats BLOB NOT NULL,
    missing_sign INTEGER NOT NULL,
    malformed TEXT,
    anchors BLOB
);

-- The mirror. `id` is the URL's, 0 for the landing page, or below 0 for another file that the crawler made up.
CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    folded TEXT UNIQUE,                 -- the path as a case-blind disk sees it
    wanted TEXT NOT NULL,               -- the path that its URL asks for
    settled INTEGER NOT NULL DEFAULT 0, -- the name is kept from now on
    size INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    content_type TEXT NOT NULL,
    encoding TEXT NOT NULL,
    undo BLOB,                          -- the edits that turn the file back into the server's body
    scripted INTEGER NOT NULL DEFAULT 0, -- the page loads the runtime
    link_digest BLOB                      -- sums up how its links were written; NULL if it has none
);

-- Changes to the mirror folder that are committed and perhaps not made yet. No `staged` means: remove.
CREATE TABLE moves (
    id INTEGER PRIMARY KEY,
    staged TEXT,
    path TEXT NOT NULL,
    preserve INTEGER NOT NULL DEFAULT 0 -- the file that is there now goes to the history
);

-- Traps; see docs/traps.md. These tables last from run to run, so that an update judges as the first crawl did.
-- For each page requested. `first` began its stale run, and is NULL if the page brought something new.
CREATE TABLE contributions (id INTEGER PRIMARY KEY, first INTEGER, digest INTEGER, unlisted INTEGER NOT NULL);

CREATE TABLE stale_digests (digest INTEGER PRIMARY KEY);

-- The links that a run has followed since its last new page, which had this `rank`.
CREATE TABLE stale_runs (
    run TEXT NOT NULL,                  -- the shape of its first page
    cause TEXT NOT NULL,
    links INTEGER NOT NULL,
    rank INTEGER NOT NULL,
    PRIMARY KEY (run, cause)
) WITHOUT ROWID;

-- URLs that were first linked with rel=nofollow.
CREATE TABLE nofollow (id INTEGER PRIMARY KEY);

-- What the URLs of a pattern have given; store/samples.py describes the columns.
CREATE TABLE samples (
    pattern TEXT NOT NULL,
    cause TEXT NOT NULL,
    cleared INTEGER NOT NULL,
    marked INTEGER NOT NULL,
    doubted INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    first INTEGER,
    digest INTEGER,
    urls TEXT NOT NULL,
    PRIMARY KEY (pattern, cause)
) WITHOUT ROWID;

CREATE TABLE refusals (
    id INTEGER PRIMARY KEY,
    pattern TEXT NOT NULL,              -- as the user is told
    cause TEXT NOT NULL,
    awaits TEXT,                        -- the pattern whose samples may yet let it in
    source INTEGER,                     -- the stale page whose link was refused, and that page's run
    run TEXT
);
CREATE INDEX refusals_awaiting ON refusals (awaits);
CREATE INDEX refusals_in_run ON refusals (run, cause);

-- The response and revisit records of the WARC file that `meta` names. See captures.py.
CREATE TABLE captures (
    position INTEGER PRIMARY KEY,
    length INTEGER NOT NULL,
    url TEXT NOT NULL,
    date TEXT NOT NULL,
    record_id TEXT NOT NULL,
    payload TEXT NOT NULL,
    status INTEGER,
    media_type TEXT NOT NULL,
    digest TEXT NOT NULL,
    etag TEXT NOT NULL,
    modified TEXT NOT NULL
);
CREATE INDEX captures_by_url ON captures (url);

-- How index pages were linked, as `/a/` or `/a/index.html`, while a WARC was written.
CREATE TABLE linked_spellings (url TEXT PRIMARY KEY, other TEXT) WITHOUT ROWID;

CREATE VIEW nodes AS
SELECT id, url, depth, in_degree,
       CASE WHEN coalesce(score, 5) = 5 THEN priority
            WHEN priority = 5 THEN score
            ELSE min(priority, score) END AS priority,
       status, title, state, reason, media_type, size, depth IS NULL AS orphan
FROM urls WHERE node;

CREATE VIEW edges AS
SELECT src, dst, text
FROM urls AS source CROSS JOIN refs ON src = source.id CROSS JOIN urls AS target ON target.id = dst
WHERE source.live AND source.page AND kind IN (0, 5) AND target.node;

CREATE VIEW pages AS
SELECT url, depth, in_degree, priority, status, title, state, reason, media_type, size, orphan FROM nodes;

CREATE VIEW links AS
SELECT source.url AS source, target.url AS target, text
FROM edges JOIN urls AS source ON source.id = src JOIN urls AS target ON target.id = dst;

CREATE VIEW redirects AS
SELECT source.url AS source, target.url AS target, source.status
FROM urls AS source CROSS JOIN refs ON src = source.id AND kind = 3 JOIN urls AS target ON target.id = dst
WHERE source.state = 'redirect';
