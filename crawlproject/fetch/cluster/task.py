"""One job on a worker: fetch, read, and leave out what the coordinator does not need."""

from contextlib import suppress

from crawlproject.fetch.client import Client
from crawlproject.fetch.cluster.messages import Fetched, Job, Outcome, Page, Undone
from crawlproject.fetch.errors import FetchError, TooLargeError
from crawlproject.fetch.exchange import BodyPolicy, Exchange
from crawlproject.parse import jobs
from crawlproject.parse.parser import Document
from crawlproject.parse.pool import Pool
from crawlproject.policy import media, names
from crawlproject.policy.limits import MIB

# Dask holds a result in memory at each hop, so the coordinator streams a larger file to its disk itself.
LARGEST_FILE = 4 * MIB


async def run_job(job: Job, client: Client, pool: Pool, context: jobs.Context) -> Outcome:
    ask = job.ask._replace(spool=None)
    capped = ask.body_policy is BodyPolicy.FILES and not 0 < ask.max_bytes <= LARGEST_FILE
    if capped:
        ask = ask._replace(max_bytes=LARGEST_FILE)
    try:
        answer = await client.fetch(ask)
    except FetchError as error:
        return Undone.TOO_LARGE if capped and isinstance(error, TooLargeError) else error
    except Exception as error:
        return FetchError(f"{type(error).__name__}: {error}")
    page = job.page
    if page is None or not answer.body:
        return Fetched(answer)
    if not 200 <= answer.status < 300:
        return Fetched(answer if page.needs_body else answer._replace(body=b""))
    document = _document(answer, page, context.config.scope.site)
    if page.is_sitemap or context.config.reads(document.media_type):
        # A document that cannot be read goes back whole, and fails there as it does without a cluster.
        with suppress(Exception):
            pool.context = context
            parsed, _ = await pool.run(jobs.parse, document, len(document.body))
            if not page.needs_body and (parsed.copy or not document.file):
                answer = answer._replace(body=b"")
            return Fetched(answer, jobs.ParsedAhead(document.media_type, len(document.body), parsed))
    return Fetched(answer)


def _document(answer: Exchange, page: Page, site: str) -> Document:
    header = next((value for name, value in reversed(answer.headers) if name.lower() == b"content-type"), b"")
    content_type = header.decode("ascii", "ignore")
    media_type = media.media_type(content_type, page.url, answer.body[:512])
    file = None
    if page.key:
        wanted = names.file_name(page.key, media_type, site)
        file = page.kept_names.get(wanted, wanted)
    return Document(page.url, answer.body, content_type, media_type, file, page.is_sitemap)
