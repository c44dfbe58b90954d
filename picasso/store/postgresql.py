"""A PostgreSQL database, which several machines may share."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from picasso.errors import StoreError
from picasso.store.database import VERSION, WAIT_SECONDS, Cursor, Mode, schema

TYPES = {"name": 'TEXT COLLATE "C"', "bytes": "BYTEA", "integer": "BIGINT", "real": "FLOAT8", "padding": ""}
# Every writer takes this advisory lock, so writers take turns as they do in SQLite.
LOCK = int.from_bytes(b"PCSO", "big")
CONNECT_SECONDS = 10
MAX_IDLE_CONNECTIONS = 8

READ = "BEGIN ISOLATION LEVEL REPEATABLE READ"
# The timeouts free the lock if its holder's machine dies, and a commit is flushed whatever the default is.
WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS // 2}s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off';
    SELECT pg_advisory_xact_lock({LOCK})
"""


class _Connection:
    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Cursor:
        if any(isinstance(each, str) and "\0" in each for each in parameters):
            raise StoreError("PostgreSQL cannot hold a name with a NUL character", code="bad-name")
        return self._connection.execute(statement.replace("?", "%s"), parameters, binary=True)


class PostgreSQL:
    """The tables live in the schema `picasso`. Connections are kept for reuse, each process's apart."""

    needs_key = True

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # its message may quote the password
            parts = None
        # After a password with a bare @ or /, its end would be shown as the name of a host or a database.
        if parts is None or any("@" in str(parts.get(part)) for part in ("host", "port", "dbname")):
            unreadable = (
                "the PostgreSQL URL cannot be read; in a password, write @ as %40, / as %2F and % as %25"
            )
            raise StoreError(unreadable, settings=["store"])
        self._settings: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS, **parts}
        self._idle: dict[int, list[psycopg.Connection]] = {}
        self.name = f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[_Connection]:
        with self._begun(READ if mode == "read" else WRITE) as connection:
            version = self._version(connection)
            if version < VERSION:
                lasting = mode == "create" or (version > 0 and mode == "write")
                _migrate(connection, version, lasting=lasting)
            yield _Connection(connection)
            connection.execute("COMMIT" if version == VERSION or lasting else "ROLLBACK")

    def exists(self) -> bool:
        with self._begun(READ) as connection:
            return self._version(connection) > 0

    def check_writable(self) -> None:
        with self._begun(READ) as connection:
            if connection.execute("SHOW transaction_read_only").fetchall()[0][0] == "on":
                standby = "the server is read-only, as a standby is; name the primary"
                raise StoreError(f"{self.name}: {standby}", code="read-only-store")

    def scrub(self) -> None:
        """The server alone decides when old rows are overwritten, which is why they must be encrypted."""

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    @contextmanager
    def _begun(self, start: str) -> Iterator[psycopg.Connection]:
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            connection = self._begin(idle, start)
            try:
                yield connection
            finally:
                with suppress(psycopg.Error):
                    connection.rollback()  # does nothing after a commit
                if connection.closed or len(idle) >= MAX_IDLE_CONNECTIONS:
                    connection.close()
                else:
                    idle.append(connection)
        except psycopg.errors.LockNotAvailable as error:
            busy = f"another program has kept the store locked for {WAIT_SECONDS} s"
            raise StoreError(f"{self.name}: {busy}", code="store-busy") from error
        except psycopg.Error as error:
            code = "store-unavailable" if isinstance(error, psycopg.OperationalError) else None
            cause = str(error).partition("\n")[0]
            raise StoreError(f"{self.name}: PostgreSQL failed: {cause}", code=code) from error

    def _begin(self, idle: list[psycopg.Connection], start: str) -> psycopg.Connection:
        """A kept connection may have been cut by a restart of the server. Then the next one is tried."""
        while True:
            try:
                connection, new = idle.pop(), False
            except IndexError:
                connection, new = psycopg.connect(**self._settings, autocommit=True), True
            try:
                connection.execute(f"{start}; SET LOCAL search_path = picasso", prepare=False)
            except psycopg.Error:
                cut = connection.broken
                connection.close()
                if new or not cut:
                    raise
            else:
                return connection

    def _version(self, connection: psycopg.Connection) -> int:
        """The format, or 0 for a database that holds no store."""
        made = "SELECT 1 FROM pg_tables WHERE schemaname = 'picasso' AND tablename = 'format'"
        if not connection.execute(made).fetchone():
            return 0
        version = connection.execute("SELECT max(version) FROM format").fetchall()[0][0] or 0
        if version > VERSION:
            newer = f"the store has format {version}, from a newer release; upgrade Picasso"
            raise StoreError(f"{self.name}: {newer}")
        return version


def _migrate(connection: psycopg.Connection, version: int, *, lasting: bool) -> None:
    """Add the tables that came after `version`: for good, or else empty and for this transaction."""
    statements = schema(TYPES, after=version, temporary=not lasting)
    if lasting:
        if not connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'picasso'").fetchone():
            statements.insert(0, "CREATE SCHEMA picasso")
        statements.append("CREATE TABLE IF NOT EXISTS format (version INTEGER NOT NULL)")
        statements.append(f"INSERT INTO format VALUES ({VERSION})")
    connection.execute(";".join(statements))
