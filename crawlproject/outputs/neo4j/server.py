"""The driver, with its errors turned into ours."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from neo4j import GraphDatabase, Transaction
from neo4j.exceptions import AuthError, DriverError, Neo4jError

from crawlproject.errors import UserError
from crawlproject.outputs.neo4j import cypher
from crawlproject.outputs.neo4j.address import Address

_CONNECT_SECONDS = 10
_RETRY_WAITS = (0.1, 0.3, 1, 2)


class BatchTooLargeError(UserError):
    """The server has not the memory for this transaction."""


class Server:
    """Once made, it has shown that the address and the login are right and that it may write."""

    def __init__(self, address: Address) -> None:
        self.address = address
        # The driver would log each lost connection, with a traceback, beside our one line.
        logging.getLogger("neo4j").setLevel(logging.CRITICAL)
        with self._own_errors():
            self._driver = GraphDatabase.driver(
                address.uri,
                auth=None if address.password is None else (address.user, address.password),
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=_CONNECT_SECONDS,
                telemetry_disabled=True,
            )
        try:
            with self._own_errors():
                self._driver.verify_connectivity()
            self.prepare()
        except BaseException:
            self.close()
            raise

    def prepare(self) -> None:
        self.transact(lambda tx: tx.run(cypher.CONSTRAINT).consume())

    def transact[Result](self, work: Callable[[Transaction], Result]) -> Result:
        """`work` must be safe to replay.

        The driver's own retries would repeat a batch that is too large, and give up on an unanswered commit.
        """
        with self._own_errors():
            for wait in _RETRY_WAITS:
                try:
                    return self._attempt(work)
                except (DriverError, Neo4jError) as error:
                    if _is_out_of_memory(error) or (
                        isinstance(error, Neo4jError) and not error.is_retryable()
                    ):
                        raise
                time.sleep(wait)
            return self._attempt(work)

    def close(self) -> None:
        self._driver.close()

    def _attempt[Result](self, work: Callable[[Transaction], Result]) -> Result:
        with (
            self._driver.session(database=self.address.database, fetch_size=-1) as session,
            session.begin_transaction() as tx,
        ):
            return work(tx)

    @contextmanager
    def _own_errors(self) -> Iterator[None]:
        where = f"Neo4j at {self.address.uri}"
        try:
            yield
        except AuthError as error:
            if self.address.password is None:
                raise UserError(f"{where} wants a login; set NEO4J_USER and NEO4J_PASSWORD") from error
            raise UserError(f"{where} refused the login; check NEO4J_USER and NEO4J_PASSWORD") from error
        except Neo4jError as error:
            kind = BatchTooLargeError if _is_out_of_memory(error) else UserError
            raise kind(f"{where} answered: {_one_line(error.message)}") from error
        except (DriverError, OSError, ValueError) as error:
            raise UserError(f"cannot reach {where}: {_cause(error)}") from error


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, Neo4jError) and "Memory" in (error.code or "")


def _cause(error: BaseException) -> str:
    """The system's word for it, if that lies under the driver's."""
    inner: BaseException | None = error
    while inner:
        if isinstance(inner, OSError) and inner.strerror:
            return inner.strerror
        inner = inner.exceptions[0] if isinstance(inner, ExceptionGroup) else inner.__cause__
    return _one_line(str(error))


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split()).rstrip(".")
