"""Runs a crawl's parse jobs, in workers on the other cores and, when those are behind, in this process."""

from collections.abc import Callable

from crawlproject.parse import jobs
from crawlproject.parse.jobs import Context
from crawlproject.parse.processes import START_WEIGHT, Processes, usable_cores
from crawlproject.parse.processes import WorkerLostError as WorkerLostError
from crawlproject.policy import limits

# A small crawl needs no worker. A larger one goes on parsing here while the first worker starts.
_WARM_UP_WEIGHT = START_WEIGHT // 3
# A larger one could take this process long, or too much memory.
_INLINE_DOCUMENT_BYTES = 100_000
_MAX_WAITING_BYTES = 6_000_000
_JOB_WEIGHT = 2_000  # what an empty document costs
_USUAL_WEIGHT = 10_000


class Pool:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.max_waiting = 48  # with more jobs waiting the crawl would pause, so this process takes some
        self._done_inline = 0
        self._processes = Processes(jobs.__name__, limits.PARSE_SECONDS, max(usable_cores() - 1, 1))

    async def run[Argument, Result](
        self, function: Callable[[Context, Argument], Result], argument: Argument, size: int
    ) -> Result:
        """`size` is the job's weight in bytes."""
        processes, weight = self._processes, size + _JOB_WEIGHT
        is_full = processes.holds(self.max_waiting, _MAX_WAITING_BYTES)
        if size <= _INLINE_DOCUMENT_BYTES and (is_full or not processes.is_ready):
            self._done_inline += weight
            self.expect(0)
            return function(self.context, argument)
        result: Result = await processes.submit(function, self.context, argument, weight)
        return result

    def expect(self, jobs: int) -> None:
        """Starts the first worker if so many more jobs are worth it. A cluster's crawl has none here."""
        if self._done_inline and self._done_inline + jobs * _USUAL_WEIGHT > _WARM_UP_WEIGHT:
            self._processes.warm_up()

    async def close(self) -> None:
        self._processes.close()
