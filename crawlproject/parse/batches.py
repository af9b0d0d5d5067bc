"""Spreads a command's work on a large mirror over the process pool."""

import asyncio
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

from crawlproject.errors import UserError
from crawlproject.parse.processes import START_WEIGHT, Processes, WorkerLostError, usable_cores

# Below this many bytes a worker, starting it and importing the work's modules would not pay.
_BYTES_A_WORKER = 20_000_000
_BATCH = 200
_BATCHES_AHEAD = 4  # a worker


@contextmanager
def in_batches[Item, Result](
    work: Callable[[list[Item]], Result], items: Sequence[Item], size: float
) -> Iterator[Iterator[Result]]:
    """The results, in order. Workers begin at once; `size` is the weight of all items in bytes."""
    batches = (list(items[start : start + _BATCH]) for start in range(0, len(items), _BATCH))
    count = min(usable_cores(), int(size / _BYTES_A_WORKER))
    if count < 2:
        yield map(work, batches)
        return
    processes = Processes(__name__, size=count)
    # The pool's event loop has a thread, so that workers are fed while the caller does something else.
    loop = asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()

    async def run(batch: list[Item]) -> Result:
        result: Result = await processes.submit(_call, work, batch, START_WEIGHT)
        return result

    async def close() -> None:
        processes.close()
        await asyncio.sleep(0)

    submitted = (asyncio.run_coroutine_threadsafe(run(batch), loop) for batch in batches)
    ahead = deque(islice(submitted, count * _BATCHES_AHEAD))

    def results() -> Iterator[Result]:
        while ahead:
            ahead.extend(islice(submitted, 1))
            yield ahead.popleft().result()

    try:
        yield results()
    except WorkerLostError as error:
        raise UserError("a worker process ended early, perhaps for lack of memory") from error
    finally:
        asyncio.run_coroutine_threadsafe(close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


def _call[Item, Result](work: Callable[[list[Item]], Result], batch: list[Item]) -> Result:
    return work(batch)
