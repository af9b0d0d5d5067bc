"""The process pool."""

import asyncio
import os
import socket
import time

import psutil
import pytest

from crawlproject.errors import UserError
from crawlproject.parse import batches
from crawlproject.parse.processes import START_WEIGHT, Processes, WorkerLostError


def obey(context, order):
    if order == "die":
        os._exit(1)
    if order == "hang":
        time.sleep(600)
    if order == "raise":
        raise ValueError("as told")
    return context, order, os.getpid()


def run_all(orders, weight=1, contexts=None, **options):
    async def run():
        processes = Processes(__name__, **options)
        try:
            jobs = zip(contexts or ["context"] * len(orders), orders, strict=True)
            results = [processes.submit(obey, context, order, weight) for context, order in jobs]
            return await asyncio.gather(*results, return_exceptions=True)
        finally:
            processes.close()

    return asyncio.run(run())


@pytest.mark.parametrize(("weight", "workers"), [(1, 1), (START_WEIGHT, 3)])
def test_workers_are_added_only_while_all_are_behind_and_end_with_the_pool(weight, workers):
    contexts = ["old"] * 6 + ["new"] * 6
    results = run_all(range(12), weight, contexts, size=3)
    assert [result[:2] for result in results] == list(zip(contexts, range(12), strict=True))
    pids = {result[2] for result in results}
    assert len(pids) == workers
    assert not any(map(psutil.pid_exists, pids))


def test_a_job_that_ends_its_worker_fails_alone():
    big = bytes(20_000_000)
    first, died, raised, last = run_all(["first", "die", "raise", big])
    assert (first[1], type(died), type(raised), last[1]) == ("first", WorkerLostError, ValueError, big)


def test_a_job_that_ends_its_worker_within_a_batch_fails_alone():
    orders = [*range(20), "die", *range(20)]
    results = run_all(orders, size=1)
    assert type(results.pop(20)) is WorkerLostError
    assert [it[1] for it in results] == [*range(20)] * 2


def test_a_job_that_hangs_is_given_up():
    (hung,) = run_all(["hang"], time_limit=0.2)
    assert "over 0.2 s" in str(hung)


def test_a_system_that_refuses_a_large_send_buffer(monkeypatch):
    set_option = socket.socket.setsockopt

    def as_on_bsd(self, level, option, value):
        if option == socket.SO_SNDBUF:
            raise OSError("No buffer space available")
        set_option(self, level, option, value)

    monkeypatch.setattr(socket.socket, "setsockopt", as_on_bsd)
    assert run_all(["a"])[0][1] == "a"


def total(batch):
    return obey(None, "die" if -1 in batch else sum(batch))[1:]


def test_batches_come_back_in_order_from_several_workers(monkeypatch):
    monkeypatch.setattr(batches, "usable_cores", lambda: 2)
    with batches.in_batches(total, range(4000), 1e9) as results:
        sums, pids = zip(*results, strict=True)
    assert list(sums) == [sum(range(start, start + 200)) for start in range(0, 4000, 200)]
    assert len(set(pids) - {os.getpid()}) == 2
    with pytest.raises(UserError, match="ended early"), batches.in_batches(total, [-1], 1e9) as results:
        list(results)
