"""What a store needs of a database."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

WAIT_SECONDS = 60

# Only "create" makes a store. To the other modes, a store that does not exist yet is an empty one.
Mode = Literal["read", "write", "create"]


class DamagedRowError(Exception):
    """A row fails its check. The argument says which, and the store adds its own name."""


class Cursor(Protocol):
    def fetchone(self) -> Any: ...

    def fetchall(self) -> list[Any]: ...


class Connection(Protocol):
    def execute(self, statement: str, parameters: Sequence[Any] = ..., /) -> Cursor:
        """Run SQL that SQLite and PostgreSQL both read, with `?` for each parameter."""


class Database(Protocol):
    """Threads and forked processes may share one. Its failures are raised as `StoreError`."""

    name: str  # for messages, so it holds no password
    needs_key: bool

    def transaction(self, mode: Mode) -> AbstractContextManager[Connection]:
        """Commits only if the block ends without an error. A reader sees one moment; writers take turns."""

    def exists(self) -> bool: ...

    def check_writable(self) -> None:
        """Raise `StoreError` if a write would be refused, without waiting for other writers."""

    def scrub(self) -> None:
        """Remove the copies of erased rows that the database lets a client remove."""

    def close(self) -> None: ...
