"""The client store."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from picasso.errors import SettingError, StoreError
from picasso.store import encryption
from picasso.store.database import DamagedRowError, Database, Mode
from picasso.store.records import ClientRecord
from picasso.store.sealing import PLAIN, MasterKey
from picasso.store.sqlite import SQLite
from picasso.store.transaction import Transaction

Location = str | os.PathLike[str]


def default_location() -> Location:
    """`$PICASSO_STORE`, or else `clients.db` in the user's data folder."""
    if chosen := os.environ.get("PICASSO_STORE"):
        return chosen
    import platformdirs

    return platformdirs.user_data_path("picasso", appauthor=False) / "clients.db"


class Store:
    """Clients, with their world models and their history, in a SQLite file or at a PostgreSQL URL.

    Threads and forked processes may share a `Store`. With a `key`, a new store is encrypted.

    >>> with store.transaction("write") as tables:
    ...     tables.delete("alice")
    """

    def __init__(self, location: Location | None = None, *, key: MasterKey | None = None) -> None:
        self._database = _database(default_location() if location is None else location)
        self.name, self.key, self._closed = self._database.name, key, False
        if key is None and self._database.needs_key:
            missing = "a PostgreSQL store must be encrypted; set $PICASSO_KEY, or give a key's file"
            raise StoreError(f"{self.name}: {missing}", code="key-needed", settings=["key_file"])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._database.close()

    @property
    def path(self) -> Path | None:
        """The file of a SQLite store."""
        return self._database.path if isinstance(self._database, SQLite) else None

    @contextmanager
    def transaction(self, mode: Mode = "read") -> Iterator[Transaction]:
        """All of the block's changes are made, or on an error none. Other writers wait meanwhile.

        Only "create" makes a store. To the other modes, a store that does not exist yet is an empty one.
        """
        with self._transaction(mode) as tables:
            is_new = not (tables.settings.secret or tables.settings.get("policy"))
            if self.key and tables.clients.master is PLAIN:
                if not is_new:
                    source = f"the key in {self.key.file}" if self.key.file else "$PICASSO_KEY"
                    plain = f"the store is not encrypted; leave out {source}, or run `picasso store encrypt`"
                    raise StoreError(f"{self.name}: {plain}", code="not-encrypted")
                if mode != "read":
                    yield encryption.reseal(tables, self.key)
                    return
            if mode != "read" and not tables.settings.secret:
                tables.prepare()
            yield tables

    @contextmanager
    def _transaction(self, mode: Mode) -> Iterator[Transaction]:
        """For calls that are told which key the store is to have, and so take a plain one with a key."""
        if self._closed:
            raise StoreError(f"{self.name}: the store is closed; open it again")
        try:
            with self._database.transaction(mode) as db:
                tables = Transaction(db, encryption.master_cipher(db, self.key, self.name), self.name)
                yield tables
        except DamagedRowError as error:
            raise StoreError(f"{self.name}: {error} is damaged; restore the store from a backup") from None
        if tables.clients.erased:
            self._database.scrub()

    def check(self, *, writable: bool = False) -> None:
        """Raise `StoreError` unless the store exists, answers, and opens with this key."""
        with self.transaction():
            pass
        self._check_exists()
        if writable:
            self._database.check_writable()

    def _check_exists(self) -> None:
        if not self._database.exists():
            missing = "there is no store here, or it is empty; enrol a client, or check the path"
            raise StoreError(f"{self.name}: {missing}", code="no-store", settings=["store"])

    def get(self, name: str) -> ClientRecord:
        with self.transaction() as tables:
            return tables.client(name)

    def encrypt(self) -> int:
        """Encrypt a plain store under this store's key. Returns the clients' count."""
        if self.key is None:
            raise StoreError(
                "there is no key; set $PICASSO_KEY, or give a key's file",
                code="key-needed",
                settings=["key_file"],
            )
        return self.rotate(self.key)

    def decrypt(self) -> int:
        """Make the store a plain one. Returns the clients' count."""
        if self._database.needs_key:
            raise StoreError(
                f"{self.name}: a PostgreSQL store stays encrypted; copy it into a file, and decrypt that"
            )
        return self.rotate(None)

    def rotate(self, key: MasterKey | None) -> int:
        """Seal everything anew under another key, in one transaction. Returns the clients' count."""
        self._check_exists()
        with self._transaction("write") as tables:
            count = len(encryption.reseal(tables, key).clients.summaries())
        self.key = key
        self._database.scrub()
        return count

    def copy_to(self, target: "Store") -> int:
        """Copy one moment of this store into a new one, in one transaction. Returns the clients' count."""
        self._check_exists()
        if self.path is not None and self.path == target.path:
            raise StoreError(f"{target.name}: is the store itself; copy into a new store")
        # One key that is simply there must not encrypt the copy of a plain store, unless that has to be so.
        stray = self.key is target.key and not target._database.needs_key
        with (
            (self.transaction if stray else self._transaction)("read") as source,
            target.transaction("create") as tables,
        ):
            return encryption.copy(source, tables)


def _database(location: Location) -> Database:
    # A `Path` has made one slash of a URL's two, and must not become a file of that name.
    scheme = re.match(r"(postgres(?:ql)?(?=[+:])|[a-z][\w.-]+(?=(\+\w+)?://))", os.fspath(location), re.I)
    if scheme is None:
        return SQLite(location)
    if not os.fspath(location).startswith(("postgresql://", "postgres://")):
        wanted = "a store is a file's path, or a text that starts with postgresql://"
        raise SettingError(f"a URL of the kind {scheme[0]!r} cannot be opened: {wanted}", settings=["store"])
    try:
        from picasso.store.postgresql import PostgreSQL
    except ImportError as error:
        raise StoreError(
            "PostgreSQL needs an extra; in Picasso's clone, run pip install '.[postgresql]'"
        ) from error
    return PostgreSQL(os.fspath(location))
