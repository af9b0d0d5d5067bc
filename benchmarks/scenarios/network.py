"""Real sites with a delay on each request, where open connections count for more than CPU."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks.bench import Bench
from benchmarks.compare import compare
from benchmarks.report import Table, Target
from benchmarks.scenarios import scenario
from benchmarks.servers.nginx import LOOPBACK, NETWORK, PUBLIC
from benchmarks.sites import JDK, POSTGRES, PYTHON
from benchmarks.tools import HTTRACK, OURS, WGET, WGET2

EQUAL_CONNECTIONS = 8
CAPPED_MBITS = 20


@scenario()
def http2(bench: Bench) -> Iterator[Table]:
    """Real sites as most are served: TLS, HTTP/2 and gzip, at 100 ms a request."""
    for site in bench.sites(POSTGRES, JDK):
        result = compare(bench, site, bench.tools(OURS, WGET2), PUBLIC)
        yield result.table(result.faster(0.9 if site is JDK else 0.6, WGET2))


@scenario()
def capped(bench: Bench) -> Iterator[Table]:
    """The Python docs over HTTP/2 on a link of 20 Mbit/s, where compression decides."""
    serving = replace(PUBLIC, delay_ms=NETWORK.delay_ms, mbits=CAPPED_MBITS)
    for site in bench.sites(PYTHON):
        result = compare(bench, site, bench.tools(OURS, WGET2, WGET, HTTRACK), serving)
        yield result.table(result.faster(0.9, WGET2))


@scenario()
def latency(bench: Bench) -> Iterator[Table]:
    """Real sites at 30 ms a request, each tool with its default number of connections."""
    for site in bench.sites(POSTGRES, PYTHON, JDK):
        slow_peers = () if site is JDK else (WGET, HTTRACK)  # five minutes each on the JDK docs
        result = compare(bench, site, bench.tools(OURS, WGET2, *slow_peers), NETWORK)
        yield result.table(result.faster(2, WGET2) + result.faster(10, WGET, HTTRACK))


@scenario()
def connections(bench: Bench) -> Iterator[Table]:
    """The JDK docs at 30 ms with 8 connections each, against the limit that latency sets."""
    for site in bench.sites(JDK):
        result = compare(bench, site, bench.tools(OURS, WGET2), NETWORK, EQUAL_CONNECTIONS)
        # Files rather than requests, so that needless requests cannot improve a share.
        shares = {
            tool: 100 * len(run.files) * result.delay / EQUAL_CONNECTIONS / run.seconds
            for tool, run in result.runs.items()
        }
        what = "Per cent of the limit (files * delay / connections)"
        table = result.table([Target.at_least(90, what, shares[OURS])] if OURS in shares else [])
        for row, share in zip(table.rows, shares.values(), strict=True):
            row["% of limit"] = share
        yield table


@scenario()
def tls(bench: Bench) -> Iterator[Table]:
    """TLS and gzip, as real sites are served: the PostgreSQL docs at 30 ms, the JDK docs on loopback."""
    for default_site, serving in ((POSTGRES, NETWORK), (JDK, LOOPBACK)):
        for site in bench.sites(default_site):
            result = compare(bench, site, bench.tools(OURS, WGET2), replace(serving, tls=True, gzip=True))
            yield result.table(result.faster(2, WGET2) if serving.delay_ms else result.within(2, WGET2))
