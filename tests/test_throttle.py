"""The throttle against simulated servers, on a clock of its own."""

import heapq
import itertools
import random
import statistics
from dataclasses import dataclass, field

import pytest

from crawlproject.engine.throttle import Throttle


@dataclass
class Run:
    """A crawl of a server with so many workers. `service(chance, now)` is how long one page takes it."""

    service: object
    workers: object = 10_000  # or a function of the time
    round_trip: float = 0.0
    urls: int = 10_000  # that the crawl has to offer at once
    http2: bool = True
    seed: int = 1
    throttle: Throttle = field(default_factory=lambda: Throttle(16, max_streams=128))

    def crawl(self, pages):
        """Notes the limit at each response, and what a visitor would have waited for a worker just then."""
        chance, throttle, now = random.Random(self.seed), self.throttle, 0.0
        flying, occupied, self.limits, self.waits, self.times = [], [], [], [], []
        while len(self.limits) < pages:
            workers = self.workers(now) if callable(self.workers) else self.workers
            # At first there is only the start page.
            while throttle.has_room and throttle.busy < (self.urls if self.limits else 1):
                throttle.started(now)
                begins = now
                while occupied and (occupied[0] <= now or len(occupied) >= workers):
                    begins = max(begins, heapq.heappop(occupied))
                ends = begins + self.service(chance, now)
                heapq.heappush(occupied, ends)
                heapq.heappush(flying, (ends + self.round_trip, now))
            self.waits.append(max(occupied[0] - now, 0) if len(occupied) >= workers else 0)
            now, started = heapq.heappop(flying)
            throttle.answered(started, now - started, now, self.http2)
            throttle.busy -= 1
            self.limits.append(throttle.limit)
            self.times.append(now)
        self.rate = pages / now
        return self


def steady(seconds):
    return lambda chance, _now: seconds * chance.uniform(0.95, 1.05)


def test_only_a_host_that_takes_all_streams_without_refusing_has_spare_requests():
    def room(throttle):
        throttle.busy = 0
        while throttle.has_room:
            throttle.busy += 1
        return throttle.busy - throttle.limit

    def crawled(**options):
        throttle = Throttle(16, max_streams=128, spare_requests=48)
        return Run(steady(0.1), throttle=throttle, **options).crawl(3000).throttle

    healthy = crawled()
    assert [room(it) for it in (healthy, crawled(http2=False), crawled(workers=4))] == [48, 0, 0]
    healthy.refused(100, 100)
    assert room(healthy) == 0


@pytest.mark.parametrize(("http2", "most"), [(True, 128), (False, 16)])
def test_a_healthy_host_gets_its_protocols_maximum_within_six_round_trips(http2, most):
    run = Run(steady(0.1), http2=http2).crawl(3000)
    reached = run.limits.index(most)
    assert run.times[reached] < 0.65
    assert set(run.limits[reached:]) == {most}


@pytest.mark.parametrize("limit", [1, 2, 5, 40])
def test_a_users_limit_is_never_exceeded(limit):
    assert max(Run(steady(0.1), throttle=Throttle(limit, max_streams=limit)).crawl(1000).limits) == limit


def test_a_host_that_falls_back_to_http1_loses_its_streams():
    throttle = Run(steady(0.1)).crawl(1000).throttle
    throttle.answered(0, 0.1, 99, multiplexed=False)
    assert throttle.limit == 16


@pytest.mark.parametrize("workers", [1, 2, 3, 4, 6, 8, 12, 20, 40])
@pytest.mark.parametrize("round_trip", [0.002, 0.1])
@pytest.mark.parametrize("http2", [True, False])
def test_a_small_server_is_kept_busy_and_not_queued(workers, round_trip, http2):
    run = Run(steady(0.05), workers, round_trip, http2=http2).crawl(150 * workers)
    idle = 0.05 + round_trip
    assert idle + statistics.median(run.waits) < 2.5 * idle
    assert run.rate > 0.75 * min(workers / 0.05, (128 if http2 else 16) / idle)


JITTER = {
    "uniform": lambda chance, _: chance.uniform(0.01, 0.3),
    "exponential": lambda chance, _: chance.expovariate(10),
    "long tail": lambda chance, _: chance.lognormvariate(-3, 1),
    "one in ten is slow": lambda chance, _: 0.6 if chance.random() < 0.1 else 0.03,
    "on loopback": lambda chance, _: chance.uniform(0.0001, 0.01),
}


@pytest.mark.parametrize("jitter", JITTER)
@pytest.mark.parametrize(("http2", "most"), [(True, 128), (False, 16)])
def test_jitter_alone_does_not_shrink_the_limit(jitter, http2, most):
    for seed in range(10):
        limits = Run(JITTER[jitter], http2=http2, seed=seed).crawl(4000).limits
        assert statistics.mean(limits[1000:]) > 0.9 * most, seed


@pytest.mark.parametrize("jitter", ["uniform", "exponential"])
def test_jitter_does_not_hide_a_queue(jitter):
    runs = [Run(JITTER[jitter], workers=4, seed=seed).crawl(1500) for seed in range(10)]
    usual_limits = [statistics.median(run.limits) for run in runs]
    assert statistics.median(usual_limits) <= 8
    assert max(usual_limits) <= 16


def test_a_slower_part_of_a_site_is_not_taken_for_a_queue():
    limits = Run(lambda _, now: 0.05 if now < 1 else 0.4).crawl(6000).limits
    assert limits[-2000:] == [128] * 2000


def test_the_limit_follows_a_server_that_loses_workers_and_regains_them():
    run = Run(steady(0.05), workers=lambda now: 4 if 2 < now < 20 else 1000).crawl(60_000)
    during = [limit for limit, now in zip(run.limits, run.times, strict=True) if 10 < now < 20]
    assert statistics.median(during) == 4
    assert run.limits[-1] == 128


def test_a_crawl_with_few_urls_at_a_time_earns_no_higher_limit():
    assert max(Run(steady(0.1), urls=3).crawl(500).limits) == 4


def test_refusals_halve_the_limit_once_a_round_and_it_returns_slowly():
    throttle, clock = Run(steady(0.1), http2=False).crawl(200).throttle, itertools.count(100)
    for _ in range(5):
        throttle.refused(started=50, now=60, retry_after=3)
    assert (throttle.limit, throttle.not_before) == (8, 63)

    def answer(times):
        throttle.busy = 16
        for now in itertools.islice(clock, times):
            throttle.answered(now, 0.1, now)

    answer(50)
    assert throttle.limit == 8
    answer(1000)
    assert throttle.limit == 16


def test_a_host_that_refuses_most_of_a_round_gets_what_it_accepted():
    throttle = Run(steady(0.1)).crawl(500).throttle
    for _ in range(128 - 40):
        throttle.refused(started=50, now=60)
    assert throttle.limit == 40


def test_a_delay_means_one_request_at_a_time():
    throttle = Throttle(16, delay=2)
    throttle.started(10)
    assert (throttle.has_room, throttle.not_before) == (False, 12)
