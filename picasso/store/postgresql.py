"""A PostgreSQL database, which several machines may share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from picasso.errors import StoreError
from picasso.formats.tables import VERSION, schema
from picasso.store.connections import Connections
from picasso.store.database import WAIT_SECONDS, Cursor, Mode

TYPES = {"name": 'TEXT COLLATE "C"', "bytes": "BYTEA", "integer": "BIGINT", "real": "FLOAT8", "padding": ""}
# Every writer takes this advisory lock, so writers take turns as they do in SQLite.
LOCK = int.from_bytes(b"PCSO", "big")
# SQL_ASCII keeps whatever bytes it is given. Every other encoding lacks the letters of some names.
ENCODINGS = ("UTF8", "SQL_ASCII")
USE_UTF8 = "use a database made with `createdb --encoding UTF8 --template template0`"
READ_ONLY = "the server is read-only, as a standby is; name the primary"

READ = "BEGIN ISOLATION LEVEL REPEATABLE READ"
# The timeouts free the lock if its holder's machine dies, and a commit is flushed whatever the default is.
WRITE = f"""
    BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL lock_timeout = '{WAIT_SECONDS}s';
    SET LOCAL idle_in_transaction_session_timeout = '{WAIT_SECONDS // 2}s';
    SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'
"""


class _Connection:
    def __init__(self, connection: psycopg.Connection) -> None:
        self._connection = connection

    def execute(self, statement: str, parameters: Sequence[Any] = (), /) -> Cursor:
        if any(isinstance(each, str) and "\0" in each for each in parameters):
            raise StoreError("PostgreSQL cannot hold a name with a NUL character", code="bad-name")
        return self._connection.execute(statement.replace("?", "%s"), parameters, binary=True)


class PostgreSQL:
    """The tables live in the schema `picasso`. Nothing outlasts a transaction, so PgBouncer may pool them."""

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
        self._connections = Connections(parts)
        self.name = f"postgresql://{parts.get('host', '')}/{parts.get('dbname', '')}"

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[_Connection]:
        with self._begun(READ if mode == "read" else WRITE) as connection:
            if mode != "read":
                connection.execute(f"SELECT pg_advisory_xact_lock({LOCK})")
            version = self._version(connection)
            encoding = connection.info.parameter_status("server_encoding")
            if not version and encoding not in ENCODINGS:
                raise StoreError(f"{self.name}: the encoding is {encoding}, and names need UTF-8; {USE_UTF8}")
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
                raise psycopg.errors.ReadOnlySqlTransaction

    def scrub(self) -> None:
        """The server alone decides when old rows are overwritten, which is why they must be encrypted."""

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def _begun(self, start: str) -> Iterator[psycopg.Connection]:
        try:
            with self._connections.begun(f"{start}; SET LOCAL search_path = picasso") as connection:
                yield connection
        except psycopg.errors.ReadOnlySqlTransaction as error:
            self._connections.close()  # after a failover, new connections may reach the new primary
            raise StoreError(f"{self.name}: {READ_ONLY}", code="read-only-store") from error
        except psycopg.errors.UntranslatableCharacter:  # its message quotes the text
            lacking = f"the database is not UTF-8, and cannot hold these letters; {USE_UTF8}"
            raise StoreError(lacking, code="bad-name") from None
        except psycopg.errors.LockNotAvailable as error:
            busy = f"another program has kept the store locked for {WAIT_SECONDS} s"
            raise StoreError(f"{self.name}: {busy}", code="store-busy") from error
        except psycopg.Error as error:
            code = "store-unavailable" if isinstance(error, psycopg.OperationalError) else None
            cause = str(error).partition("\n")[0]
            raise StoreError(f"{self.name}: PostgreSQL failed: {cause}", code=code) from error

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
