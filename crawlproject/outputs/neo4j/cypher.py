"""The queries. Whatever comes from a site is a parameter.

A page lists the crawls that hold it in `starts`, and its depth in each in `depths` (-1 for none). A link
belongs to the crawls that hold both its ends, so it needs no properties, which would slow the load.

The index hints are there because a plan that is made while the database is empty may scan every page.
"""

from typing import Final

CONSTRAINT: Final = "CREATE CONSTRAINT page_url IF NOT EXISTS FOR (page:Page) REQUIRE page.url IS UNIQUE"

_PAGES: Final = "UNWIND $urls AS url MATCH (page:Page {url: url}) USING INDEX page:Page(url)"
_OTHER_CRAWLS: Final = "[i IN range(0, size(coalesce(page.starts, [])) - 1) WHERE page.starts[i] <> $start]"
_COUNT: Final = "SET page.in_degree = COUNT { (page)<-[:LINKS_TO]-(:Page) }"

RESPELL: Final = """
UNWIND $spellings AS spelling
MATCH (page:Page {url: spelling.other}) USING INDEX page:Page(url)
WHERE page.starts IS NOT NULL
OPTIONAL MATCH (taken:Page {url: spelling.url}) USING INDEX taken:Page(url)
WITH page, spelling WHERE taken IS NULL
SET page.url = spelling.url
"""

# Another crawl's answer is worth more than this one's lack of any. Setting `start` first takes the lock.
UPSERT_PAGES: Final = f"""
UNWIND $rows AS row
MERGE (page:Page {{url: row[0]}})
SET page.start = $start
WITH page, row, {_OTHER_CRAWLS} AS others
SET page.depths = [i IN others | page.depths[i]] + coalesce(row[1], -1),
    page.starts = [i IN others | page.starts[i]] + $start,
    page.depth = row[1], page.priority = row[2]
WITH page, row WHERE row[3] IS NOT NULL OR others = [] OR page.status IS NULL
SET page.status = row[3], page.title = row[4], page.state = row[5], page.reason = row[6],
    page.media_type = row[7], page.size = row[8]
"""

# The write takes the lock, so that two crawls cannot both find a link missing.
LOCK_AND_LIST_LINKS: Final = f"""
{_PAGES}
SET page.start = page.start
WITH page WHERE EXISTS {{ (page)-->() }}
RETURN page.url, page.starts <> [$start],
       [(page)-[:LINKS_TO]->(target:Page) WHERE $start IN target.starts | target.url],
       [(page)-[:REDIRECTS_TO]->(target:Page) WHERE $start IN target.starts | target.url]
"""

# The driver packs one long string far faster than many short ones, and a URL never holds a space.
_PAIRS: Final = """
UNWIND $rows AS row
MATCH (source:Page {url: row[0]}) USING INDEX source:Page(url)
UNWIND split(row[1], ' ') AS url
MATCH (target:Page {url: url}) USING INDEX target:Page(url)
"""
CREATE: Final = (
    _PAIRS + "CREATE (source)-[:LINKS_TO]->(target)",
    _PAIRS + "CREATE (source)-[:REDIRECTS_TO]->(target)",
)
DELETE: Final = (
    _PAIRS + "MATCH (source)-[link:LINKS_TO]->(target) DELETE link",
    _PAIRS + "MATCH (source)-[link:REDIRECTS_TO]->(target) DELETE link",
)

LIST_PAGES: Final = "MATCH (page:Page) WHERE $start IN page.starts RETURN page.url"

COUNT_IN_DEGREES: Final = f"{_PAGES} {_COUNT}"

# In one transaction and in this order. A node to which the user has added anything stays, without our data.
LEAVE: Final = (
    f"""
    {_PAGES} WHERE $start IN page.starts
    WITH page, {_OTHER_CRAWLS} AS others
    WITH page, [i IN others | page.starts[i]] AS starts, [i IN others | page.depths[i]] AS depths
    SET page.starts = starts, page.depths = depths,
        page.start = starts[-1], page.depth = CASE WHEN depths[-1] >= 0 THEN depths[-1] END
    """,
    f"""
    {_PAGES}
    MATCH (page)-[link:LINKS_TO|REDIRECTS_TO]-(other:Page)
    WHERE none(start IN page.starts WHERE start IN other.starts)
      AND page.starts IS NOT NULL AND other.starts IS NOT NULL
    WITH DISTINCT link DELETE link
    """,
    f"{_PAGES} WHERE page.starts <> [] {_COUNT}",
    f"""
    {_PAGES} WHERE page.starts = []
    REMOVE page.starts, page.depths, page.in_degree, page.priority, page.status, page.title, page.state,
           page.reason, page.media_type, page.size
    WITH page WHERE keys(page) = ['url'] AND labels(page) = ['Page'] AND NOT EXISTS {{ (page)--() }}
    DELETE page
    """,
)
