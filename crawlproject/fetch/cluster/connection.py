"""The coordinator's side of Dask. Dask's errors become ours here."""

import asyncio
import logging
import operator
import pickle
import pkgutil
import uuid
import warnings
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from dask.task_spec import Task
from distributed import Client, KilledWorker
from distributed.versions import VersionMismatchWarning

from crawlproject.errors import UserError
from crawlproject.fetch.cluster.messages import Order, Reply, pack
from crawlproject.fetch.cluster.version import VERSION
from crawlproject.fetch.cluster.worker import dismiss

# Our code is named and not sent, so the scheduler needs no copy and any worker can say that it has none.
_WORKER = "crawlproject.fetch.cluster.worker"
_CARRY_OUT = Task(None, pkgutil.resolve_name, f"{_WORKER}:carry_out")
_CONNECT_SECONDS = 5
_PARTING_SECONDS = 2
_ROLL_CALL_SECONDS = 1
_TICK_SECONDS = 0.25


class ClusterError(UserError):
    """The cluster cannot be used, which is no fault of any URL."""


def quieten_dask(*, logs: bool) -> None:
    """Dask prints tracebacks of troubles that we report in a line. With `logs` they go to Scrapy's log."""
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    for name in ("distributed", "tornado"):
        logger = logging.getLogger(name)
        logger.handlers, logger.propagate = [logging.NullHandler()], logs


class Connection:
    def __init__(self, address: str, patience: float) -> None:
        """`patience` is how many seconds the cluster may be silent or empty."""
        self._address, self._patience = address, patience
        self._client: Any = None

    async def open(self) -> None:
        try:
            self._client = Client(  # type: ignore[no-untyped-call]
                self._address,
                asynchronous=True,
                set_as_default=False,
                direct_to_workers=False,
                name="crawlproject",
                timeout=max(min(self._patience, _CONNECT_SECONDS), 1),
            )
            await self._client
        except Exception as error:
            await self.close()
            raise ClusterError(
                f"cannot connect to the Dask scheduler at {self._address}: {_cause(error)}"
            ) from error

    async def check_workers(self) -> None:
        """Refuse workers that would read pages otherwise than we do."""
        asking = self._client.run(pkgutil.resolve_name, f"{_WORKER}:VERSION", on_error="return")
        try:
            versions = await asyncio.wait_for(asking, _CONNECT_SECONDS)
        except OSError, TimeoutError:
            return  # each task checks again
        # One that cannot be reached is Dask's to remove.
        wrong = {at: it for at, it in versions.items() if it != VERSION and not isinstance(it, OSError)}
        if not wrong:
            return
        known = (await self._client.scheduler.identity(n_workers=-1))["workers"]
        faults = []
        for address, version in sorted(wrong.items()):
            name = known.get(address, {}).get("name", address)
            fault = f"has {version}" if isinstance(version, str) else f"cannot load it ({version})"
            faults.append(f"worker {address if name == address else f'{name} at {address}'} {fault}")
        more = f", and {len(faults) - 5} more do not fit" if len(faults) > 5 else ""
        raise ClusterError(f"workers need crawlproject {VERSION}, but {', '.join(faults[:5])}{more}")

    async def send(self, order: Order, worker: str | None = None) -> Reply | None:
        """Run one task, on `worker` or else wherever Dask likes. None if it was lost with its worker."""
        try:
            future = self._client.submit(
                operator.call,
                _CARRY_OUT,
                VERSION,
                pack(order),
                key=f"{'collect' if worker else 'fetch'}-{uuid.uuid4().hex}",
                workers=worker,
            )
            result = asyncio.ensure_future(future)
            try:
                while not (await asyncio.wait([result], timeout=_ROLL_CALL_SECONDS))[0]:
                    # Dask would keep the task until a worker of that address came back.
                    if worker and worker not in await self.workers():
                        return None
                reply: Reply = pickle.loads(result.result())
            finally:
                result.cancel()
                future.release()
        except KilledWorker:
            return None
        except ClusterError:
            raise
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or self._client.status != "running":
                raise self._gone() from error
            await self.check_workers()
            raise ClusterError(f"a task failed on the Dask cluster: {_cause(error)}") from error
        return reply

    async def workers(self) -> set[str]:
        try:
            return set(await self._client.nthreads())
        except Exception as error:
            raise self._gone() from error

    async def watch(self) -> None:
        """Raises once the scheduler has been silent, or without workers, for too long."""
        # Ticks are counted and not seconds, so that a long pause of our own is not held against it.
        allowed, missed = max(self._patience, 1) / _TICK_SECONDS, 0
        asking = asyncio.create_task(self.workers())
        had_workers = True
        try:
            while missed < allowed:
                await asyncio.sleep(_TICK_SECONDS)
                missed += 1
                if asking.done():
                    had_workers = bool(asking.result())
                    missed = 0 if had_workers else missed
                    asking = asyncio.create_task(self.workers())
        finally:
            asking.cancel()
        if had_workers:
            raise self._gone()
        raise ClusterError(f"the Dask cluster at {self._address} has had no workers for {self._patience:g} s")

    async def dismiss(self, crawl: str) -> None:
        """Workers that miss this let the crawl expire."""
        if self._client and self._client.status == "running":
            with suppress(Exception):
                call = self._client.run(dismiss, crawl, on_error="ignore")
                await asyncio.wait_for(call, _PARTING_SECONDS)

    async def close(self) -> None:
        with suppress(Exception):
            await asyncio.wait_for(self._client.close(), _PARTING_SECONDS)

    def _gone(self) -> ClusterError:
        return ClusterError(f"the Dask scheduler at {self._address} has gone away")


def _cause(error: BaseException) -> str:
    """Dask wraps the reason in a time-out."""
    while error.__cause__:
        error = error.__cause__
    return str(error).partition("\n")[0] or "it does not answer"
