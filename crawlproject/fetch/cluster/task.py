"""One job on a worker: fetch, parse, and leave out what the coordinator does not need."""

from contextlib import suppress

from crawlproject.fetch.client import Client
from crawlproject.fetch.cluster.messages import Fetched, Job, Outcome, Undone
from crawlproject.fetch.content import content_of
from crawlproject.fetch.errors import FetchError, TooLargeError
from crawlproject.fetch.exchange import BodyPolicy
from crawlproject.parse.jobs import Context
from crawlproject.parse.pool import Pool
from crawlproject.parse.signs import SHORT_PAGE
from crawlproject.policy.limits import MIB

# Dask holds a result in memory at each hop, so the coordinator streams a larger file to its disk itself.
LARGEST_FILE = 4 * MIB


async def run_job(job: Job, client: Client, pool: Pool, context: Context) -> Outcome:
    request = job.request._replace(spool=None)
    capped = request.body_policy is BodyPolicy.FILES and not 0 < request.max_bytes <= LARGEST_FILE
    try:
        exchange = await client.fetch(request._replace(max_bytes=LARGEST_FILE) if capped else request)
    except FetchError as error:
        return Undone.TOO_LARGE if capped and isinstance(error, TooLargeError) else error
    except Exception as error:
        return FetchError(f"{type(error).__name__}: {error}")
    if job.purpose is None or not exchange.body:
        return Fetched(exchange)
    content = None
    if 200 <= exchange.status < 300:
        # A document that cannot be parsed goes back whole, and fails there as it does without a cluster.
        with suppress(Exception):
            pool.context = context
            content = await content_of(exchange, job.purpose, pool)
        if content is None or (content.wanted and not content.parsed.copy):
            return Fetched(exchange, content)
        if not content.wanted and content.parsed.page.scripting and len(content.parsed.links) <= SHORT_PAGE:
            return Fetched(exchange, content)  # the coordinator may render it
    return Fetched(exchange if job.needs_body else exchange._replace(body=b""), content)
