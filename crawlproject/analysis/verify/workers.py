"""Spreads the reading of a large mirror over the processor's cores."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from crawlproject.errors import UserError

# A worker takes as long to start as reading this much does.
_BYTES_A_WORKER = 20_000_000
_MOST_WORKERS = 8
_BATCH = 200

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def in_batches(
    work: Callable[[list[Item]], Result], items: Sequence[Item], size: float
) -> Iterator[Iterator[Result]]:
    """The results, in order. Workers begin at once; `size` is the weight of all items in bytes."""
    batches = (list(items[start : start + _BATCH]) for start in range(0, len(items), _BATCH))
    count = min(os.cpu_count() or 1, _MOST_WORKERS, int(size / _BYTES_A_WORKER))
    if count < 2:
        yield map(work, batches)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _prepare_worker)
    try:
        yield pool.map(work, batches)
    except BrokenExecutor as error:
        raise UserError("a worker process ended early, perhaps for lack of memory") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command to handle
    gc.set_threshold(50_000)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
