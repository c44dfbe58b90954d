"""The SQLite file: its creation, its version, its transactions and its failures."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from picasso.errors import StoreError
from picasso.forking import no_fork
from picasso.store.records import MAX_WORLD_BYTES

APPLICATION_ID = int.from_bytes(b"PCSO", "big")
VERSION = 1
PAGE_BYTES = 4096
WAIT_SECONDS = 60

# SQLite zeroes the overflow pages that it frees, but leaves stale copies of the start of a row behind when
# it rebalances a tree. A page of padding pushes every byte of a voiceprint into overflow pages.
SCHEMA = (
    "CREATE TABLE worlds (id TEXT PRIMARY KEY NOT NULL, content BLOB NOT NULL)",
    f"""CREATE TABLE clients (
        name TEXT PRIMARY KEY NOT NULL,
        world_id TEXT NOT NULL,
        created TEXT NOT NULL,
        updated TEXT NOT NULL,
        summary_crc INTEGER NOT NULL,
        voiceprints_crc INTEGER NOT NULL,
        padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_BYTES})),
        enrolled BLOB NOT NULL,
        adapted BLOB
    )""",
    "CREATE INDEX clients_by_world ON clients (world_id)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {VERSION}",
)

# The journal is SQLite's default one, deleted at each commit: a write-ahead log would keep old voiceprints.
WRITE_SETTINGS = f"""
    PRAGMA page_size = {PAGE_BYTES};
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = EXTRA;
    PRAGMA temp_store = MEMORY;
"""

DAMAGED = "the store is damaged; restore it from a backup"
FOREIGN = "is not a Picasso store, or its header is damaged; give another --store"
CAUSES = {
    sqlite3.SQLITE_BUSY: f"another program has kept the store locked for {WAIT_SECONDS} s; try again",
    sqlite3.SQLITE_CANTOPEN: "the store cannot be opened; check the path and its permissions",
    sqlite3.SQLITE_FULL: "the disk is full, and nothing was changed; free some space",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; check it and its quota",
    sqlite3.SQLITE_NOTADB: FOREIGN,
    sqlite3.SQLITE_READONLY: "the store is read-only; check its permissions and its folder's",
}

_creating = threading.Lock()


class DamagedRowError(Exception):
    """A row fails its checksum. The argument says which, and `transaction` adds the store's path."""


@contextmanager
def transaction(path: Path, mode: Literal["read", "write", "create"]) -> Iterator[sqlite3.Connection]:
    """One transaction on a connection of its own, committed only if the block ends without an error.

    Only "create" makes a file. To the other modes, a store that does not exist yet is an empty one.
    """
    try:
        with no_fork():
            if _prepare_file(path, create=mode == "create"):
                with closing(_connect(path)) as connection:
                    if _begin(connection, path, mode):
                        yield connection
                        connection.execute("COMMIT")
                        return
            with closing(sqlite3.connect(":memory:")) as empty:
                empty.executescript(";".join(SCHEMA))
                yield empty
    except DamagedRowError as error:
        raise StoreError(f"{path}: {error} is damaged; restore the store from a backup") from None
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        raise StoreError(f"{path}: {CAUSES.get(code, DAMAGED)}") from error


def _prepare_file(path: Path, *, create: bool) -> bool:
    """Whether the file exists. A new one is private from the start, and journals inherit its mode."""
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing a descriptor drops the whole process's locks on its file, so other writers wait.
            with _creating, suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        if not path.exists():
            return False
        if not path.is_file():
            raise StoreError(f"{path}: is not a file; give --store a file name, such as clients.db")
        if create and path.stat().st_size == 0:
            path.chmod(0o600)
    except OSError as error:
        raise StoreError(f"{path}: the store cannot be opened: {error.strerror}; check the path") from error
    return True


def _connect(path: Path) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?mode=rw"
    connection = sqlite3.connect(uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_WORLD_BYTES + PAGE_BYTES)
    return connection


def _begin(connection: sqlite3.Connection, path: Path, mode: str) -> bool:
    """Start the transaction and check the file. False if it is still blank, and is to stay so."""
    try:
        connection.executescript("BEGIN" if mode == "read" else f"{WRITE_SETTINGS} BEGIN IMMEDIATE")
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 0")  # takes the lock and parses the schema
    except UnicodeDecodeError as error:  # SQLite's message quotes the damaged schema
        raise StoreError(f"{path}: {DAMAGED}") from error
    size = path.stat().st_size
    if size == 0:
        if mode == "create":
            for statement in SCHEMA:
                connection.execute(statement)
        return mode == "create"
    application, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if application != APPLICATION_ID:
        raise StoreError(f"{path}: {FOREIGN}")
    if version > VERSION:
        raise StoreError(f"{path}: the store has format {version}, from a newer release; upgrade Picasso")
    if version != VERSION or size % PAGE_BYTES:
        raise StoreError(f"{path}: {DAMAGED}")
    return True
