"""The SQLite file: its creation, its version, its transactions and its failures."""

import os
import sqlite3
import stat
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from pathlib import Path, PurePath
from urllib.parse import quote

from picasso.errors import StoreError
from picasso.forking import no_fork
from picasso.formats.limits import MAX_WORLD_BYTES
from picasso.formats.tables import VERSION, schema
from picasso.store.database import WAIT_SECONDS, Mode

APPLICATION_ID = int.from_bytes(b"PCSO", "big")
PAGE_BYTES = 4096

# SQLite zeroes the overflow pages that it frees, but leaves stale copies of the start of a row behind when
# it rebalances a tree. A page of padding pushes every byte of a voiceprint or a secret into overflow pages.
TYPES = {
    "name": "TEXT",
    "bytes": "BLOB",
    "integer": "INTEGER",
    "real": "REAL",
    "padding": f"padding BLOB NOT NULL DEFAULT (zeroblob({PAGE_BYTES})),",
}

# The journal is SQLite's default one, deleted at each commit: a write-ahead log would keep old voiceprints.
SETTINGS = f"""
    PRAGMA page_size = {PAGE_BYTES};
    PRAGMA secure_delete = ON;
    PRAGMA synchronous = EXTRA;
    PRAGMA temp_store = MEMORY;
"""

DAMAGED = "the store is damaged; restore it from a backup"
FOREIGN = "is not a Picasso store, or its header is damaged; check the path"
CAUSES = {
    sqlite3.SQLITE_BUSY: ("store-busy", f"another program has kept the store locked for {WAIT_SECONDS} s"),
    sqlite3.SQLITE_CANTOPEN: (None, "the store cannot be opened; check the path and its permissions"),
    sqlite3.SQLITE_FULL: (None, "the disk is full, and nothing was changed; free some space"),
    sqlite3.SQLITE_IOERR: (None, "the disk failed or is full; check it and its quota"),
    sqlite3.SQLITE_NOTADB: (None, FOREIGN),
    sqlite3.SQLITE_READONLY: ("read-only-store", "the store is read-only; check its and its folder's modes"),
}

# Connections that are kept for later transactions. Opening one costs as much as twenty queries.
_IDLE = 8
_RETRY_SECONDS, _EAGER_SECONDS = 0.0005, 0.2

_creating = threading.Lock()


class SQLite:
    """One file. Between transactions, a connection holds no lock and none of the file's pages."""

    needs_key = False

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self.path = Path(os.path.realpath(Path(path).expanduser()))
        except (ValueError, RuntimeError) as error:
            raise StoreError(f"{os.fspath(path)!r}: is not a usable path", settings=["store"]) from error
        self.name = str(self.path)
        self._writing = threading.Lock()
        self._idle: list[tuple[tuple, sqlite3.Connection]] = []
        weakref.finalize(self, _close_all, self._idle)

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[sqlite3.Connection]:
        with self._explained(), nullcontext() if mode == "read" else self._turn():
            if file := _prepare_file(self.path, create=mode == "create"):
                identity = os.getpid(), file.st_dev, file.st_ino, file.st_mode
                with ExitStack() as closer:
                    kept = self._kept(identity)
                    connection = closer.enter_context(closing(kept or _connect(self.path)))
                    if (version := _begin(connection, self.path, mode, is_new=not kept)) is not None:
                        # An older store has stand-ins for tables, and a log must not stay open over a fork.
                        journal = connection.execute("PRAGMA journal_mode").fetchone()[0]
                        yield connection
                        connection.execute("COMMIT")
                        if version == VERSION and journal == "delete" and len(self._idle) < _IDLE:
                            connection.execute("PRAGMA shrink_memory")
                            closer.pop_all()
                            self._idle.append((identity, connection))
                        return
            with closing(sqlite3.connect(":memory:")) as empty:
                empty.executescript(";".join(schema(TYPES)))
                yield empty

    def exists(self) -> bool:
        with self.transaction("read") as connection:
            return bool(connection.execute("PRAGMA application_id").fetchone()[0])

    def check_writable(self) -> None:
        if not all(os.access(each, os.W_OK) for each in (self.path, self.path.parent)):
            code, cause = CAUSES[sqlite3.SQLITE_READONLY]
            raise StoreError(f"{self.path}: {cause}", code=code)

    def scrub(self) -> None:
        """Empty the write-ahead log, if another program has given the store one."""
        with self._explained(), closing(_connect(self.path)) as connection:
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise StoreError(
                    f"{self.path}: the change is made, but another program is reading the store in WAL "
                    "mode, and what was erased stays on disk until that program closes it",
                    code="not-erased",
                )

    def close(self) -> None:
        with no_fork():
            _close_all(self._idle)

    def _kept(self, identity: tuple) -> sqlite3.Connection | None:
        """A connection serves only the process that opened it, and only the file that it was opened on."""
        with suppress(IndexError):
            opened, connection = self._idle.pop()
            if opened == identity:
                return connection
            connection.close()
        return None

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """This process's writers queue here. SQLite makes them sleep and try again, and one could starve."""
        if not self._writing.acquire(timeout=WAIT_SECONDS):
            code, cause = CAUSES[sqlite3.SQLITE_BUSY]
            raise StoreError(f"{self.path}: {cause}", code=code)
        try:
            yield
        finally:
            self._writing.release()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with no_fork():
                yield
        except sqlite3.Error as error:
            code, cause = CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, (None, DAMAGED))
            settings = ["unguarded"] if code == "read-only-store" else []
            raise StoreError(f"{self.path}: {cause}", code=code, settings=settings) from error
        except UnicodeDecodeError as error:  # SQLite's own message quotes the damaged schema
            raise StoreError(f"{self.path}: {DAMAGED}") from error


def uri(path: PurePath) -> str:
    """The host of a Windows share goes into the URI's path, since SQLite refuses any authority."""
    text = path.as_posix()
    return f"file://{quote(os.fsencode(text if text.startswith('/') else '/' + text), safe='/:')}?mode=rw"


def _prepare_file(path: Path, *, create: bool) -> os.stat_result | None:
    """The file, if it exists. A new one is private from the start, and journals inherit its mode."""
    try:
        if create:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Closing a descriptor drops the whole process's locks on its file, so other writers wait.
            with _creating, suppress(FileExistsError):
                os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))
        if not stat.S_ISREG((file := path.stat()).st_mode):
            raise StoreError(f"{path}: is not a file; name one, such as clients.db", settings=["store"])
        if create and file.st_size == 0:
            path.chmod(0o600)
    except OSError as error:
        if not create and isinstance(error, FileNotFoundError | NotADirectoryError):
            return None
        raise StoreError(f"{path}: the store cannot be opened: {error.strerror}; check the path") from error
    return file


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        uri(path), uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_WORLD_BYTES + PAGE_BYTES)
    return connection


def _close_all(idle: list[tuple[tuple, sqlite3.Connection]]) -> None:
    with suppress(IndexError):
        while True:
            idle.pop()[1].close()


def _begin(connection: sqlite3.Connection, path: Path, mode: Mode, *, is_new: bool) -> int | None:
    """Start the transaction, and migrate the file. Returns the format that it had; None if it stays blank."""
    if is_new:
        connection.executescript(SETTINGS)
    if mode == "read":
        connection.execute("BEGIN")
    else:
        _eagerly(connection, "BEGIN IMMEDIATE")
    _eagerly(connection, "SELECT 1 FROM sqlite_master LIMIT 0")  # takes the lock and parses the schema
    size = path.stat().st_size
    if not size and mode != "create":
        return None
    version = _version(connection, path, size) if size else 0
    if version < VERSION:
        # A reader leaves an older store as it is, and finds the newer tables empty.
        for statement in schema(TYPES, after=version, temporary=mode == "read"):
            connection.execute(statement)
        if mode != "read":
            connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            connection.execute(f"PRAGMA user_version = {VERSION}")
    return version


def _eagerly(connection: sqlite3.Connection, statement: str) -> None:
    """At first, try for a lock often. SQLite would sleep ever longer, and miss the gaps between writes."""
    started = time.monotonic()
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while time.monotonic() - started < _EAGER_SECONDS:
            try:
                connection.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            time.sleep(_RETRY_SECONDS)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {round(WAIT_SECONDS * 1000)}")
    connection.execute(statement)


def _version(connection: sqlite3.Connection, path: Path, size: int) -> int:
    application, version = (
        connection.execute(f"PRAGMA {name}").fetchone()[0] for name in ("application_id", "user_version")
    )
    if application != APPLICATION_ID:
        raise StoreError(f"{path}: {FOREIGN}", settings=["store"])
    if version > VERSION:
        raise StoreError(f"{path}: the store has format {version}, from a newer release; upgrade Picasso")
    if version < 1 or size % PAGE_BYTES:
        raise StoreError(f"{path}: {DAMAGED}")
    return version
