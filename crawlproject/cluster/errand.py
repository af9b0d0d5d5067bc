"""One job on a worker: fetch, read, and leave out what the coordinator does not need."""

from contextlib import suppress
from dataclasses import replace

from crawlproject.cluster.messages import Fetched, Job, Outcome, Page, Undone
from crawlproject.core import media, names
from crawlproject.core.limits import MIB
from crawlproject.core.reader import Document
from crawlproject.net.client import Client
from crawlproject.net.messages import Answer, FetchError, TooLargeError, Want
from crawlproject.reading import jobs
from crawlproject.reading.pool import Pool

# Dask holds a result in memory at each hop, so the coordinator streams a larger file to its disk itself.
LARGEST_FILE = 4 * MIB


async def run(job: Job, client: Client, pool: Pool, context: jobs.Context) -> Outcome:
    ask = replace(job.ask, spool=None)
    capped = ask.want is Want.FILES and not 0 < ask.most_bytes <= LARGEST_FILE
    if capped:
        ask.most_bytes = LARGEST_FILE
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
        return Fetched(answer if page.needs_body else replace(answer, body=b""))
    document = _document(answer, page, context.plan.scope.site)
    if page.is_sitemap or context.plan.reads(document.media_type):
        # A document that cannot be read goes back whole, and fails there as it does without a cluster.
        with suppress(Exception):
            pool.context = context
            reading, _ = await pool.run(jobs.read, document, len(document.body))
            if not page.needs_body and (reading.copy or not document.file):
                answer.body = b""
            return Fetched(answer, jobs.ReadAhead(document.media_type, len(document.body), reading))
    return Fetched(answer)


def _document(answer: Answer, page: Page, site: str) -> Document:
    header = next((value for name, value in reversed(answer.headers) if name.lower() == b"content-type"), b"")
    content_type = header.decode("ascii", "ignore")
    media_type = media.media_type(content_type, page.url, answer.body[:512])
    file = None
    if page.key:
        wanted = names.file_name(page.key, media_type, site)
        file = page.kept_names.get(wanted, wanted)
    return Document(page.url, answer.body, content_type, media_type, file, page.is_sitemap)
