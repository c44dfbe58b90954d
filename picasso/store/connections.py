"""Connections to PostgreSQL: pooled, safe behind PgBouncer, and given up once the server is silent."""

import logging
import os
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool, PoolClosed, PoolTimeout

# How long a statement may go unanswered before the server is asked about it, and a connection may take.
# Both together stay under 10 s, even if that question goes unanswered too.
SILENT_SECONDS, CONNECT_SECONDS = 2.5, 3
# After a silence, calls fail at once for this long, so that those in a queue do not each wait in turn.
REST_SECONDS = 1.0
MAX_CONNECTIONS = 32

# The pool's warnings repeat the errors that are raised.
logging.getLogger("psycopg.pool").addHandler(logging.NullHandler())


class SilenceError(psycopg.OperationalError):
    def __init__(self) -> None:
        super().__init__("the server does not answer")


_TIMEOUTS = SilenceError, PoolTimeout, psycopg.errors.ConnectionTimeout


class _Watched(psycopg.Connection):
    """Waits for an answer only for as long as the server confirms that it is working on one."""

    settings: dict[str, Any]
    backend: int | None = None  # the server's process for this transaction

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._watch(gen), *arguments, **options)

    def _watch(self, steps: Any) -> Generator[Any, Any, Any]:
        """psycopg resumes `steps` once the socket is ready, and ten times a second while it is not."""
        ready, doubted, heard = None, False, time.monotonic()
        while True:
            try:
                wanted = steps.send(ready)
            except StopIteration as end:
                return end.value
            if ready := (yield wanted):
                doubted, heard = False, time.monotonic()
            elif doubted:
                self.close()
                raise SilenceError
            elif time.monotonic() - heard > SILENT_SECONDS:
                # The answer may come while the server is asked, so the socket gets one more look.
                doubted, heard = not self._is_working(), time.monotonic()

    def _is_working(self) -> bool:
        if self.backend is None:
            return False
        working = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND state NOT LIKE 'idle%%'"
        try:
            with _Watched.connect(**self.settings) as other:
                return other.execute(working, [self.backend]).fetchone() is not None
        except psycopg.Error:
            return False


class Connections:
    """A pool for each process, since neither a connection nor a pool's threads survive a fork."""

    def __init__(self, parts: dict[str, Any]) -> None:
        self._settings = {"connect_timeout": CONNECT_SECONDS, **parts}
        # Behind PgBouncer, the next transaction may find other SQL under a prepared statement's name.
        self._settings |= {"autocommit": True, "prepare_threshold": None, "client_encoding": "UTF8"}
        self._pools: dict[int, ConnectionPool[_Watched]] = {}
        self._locks: dict[int, threading.Lock] = {}
        self._rests_until = 0.0

    @contextmanager
    def begun(self, start: str) -> Iterator[psycopg.Connection]:
        """A connection on which `start` has begun a transaction. What is not committed is rolled back."""
        if time.monotonic() < self._rests_until:
            raise SilenceError
        try:
            with ExitStack() as stack:
                try:
                    connection = stack.enter_context(self._lent(start))
                except _TIMEOUTS:
                    raise
                except psycopg.OperationalError:  # a restart of the server has cut the kept connections
                    connection = stack.enter_context(self._lent(start))
                yield connection
        except _TIMEOUTS:
            self._rests_until = time.monotonic() + REST_SECONDS
            raise

    def close(self) -> None:
        if pool := self._pools.get(os.getpid()):
            self._discard(pool)

    @contextmanager
    def _lent(self, start: str) -> Iterator[_Watched]:
        pool = self._pool()
        try:
            connection = pool.getconn()
        except (PoolTimeout, PoolClosed):
            self._discard(pool)
            raise
        try:
            connection.settings, connection.backend = self._settings, None
            cursor = connection.execute(f"{start}; SELECT pg_backend_pid()")
            while cursor.nextset():
                pass
            connection.backend = cursor.fetchall()[0][0]
            yield connection
        finally:
            with suppress(psycopg.Error):
                connection.rollback()  # does nothing after a commit
            if connection.closed:  # and the others will have met the same fate
                self._discard(pool)
            pool.putconn(connection)

    def _pool(self) -> ConnectionPool[_Watched]:
        if pool := self._pools.get(process := os.getpid()):
            return pool
        # A pool connects in the background, and would report a wrong password or a dead server as a timeout.
        psycopg.connect(**self._settings).close()
        with self._locks.setdefault(process, threading.Lock()):
            if process not in self._pools:
                self._pools[process] = ConnectionPool(
                    connection_class=_Watched,
                    kwargs=self._settings,
                    min_size=1,
                    max_size=MAX_CONNECTIONS,
                    timeout=SILENT_SECONDS + CONNECT_SECONDS,
                    num_workers=1,
                    open=True,
                )
            return self._pools[process]

    def _discard(self, pool: ConnectionPool[_Watched]) -> None:
        with self._locks[process := os.getpid()]:
            if self._pools.get(process) is pool:
                del self._pools[process]
        pool.close(timeout=0.2)
