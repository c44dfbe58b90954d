"""The client store."""

import dataclasses
import hashlib
import os
import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, Self

from picasso.errors import ClientExistsError, StoreError, UnknownClientError
from picasso.store import rows
from picasso.store.database import transaction
from picasso.store.exchange import write_export
from picasso.store.records import (
    MAX_VOICEPRINT_BYTES,
    MAX_WORLD_BYTES,
    ClientRecord,
    ClientSummary,
    canonical_name,
    check_size,
)


def default_path() -> Path:
    """`$PICASSO_STORE`, or else `clients.db` in the user's data folder."""
    if chosen := os.environ.get("PICASSO_STORE"):
        return Path(chosen)
    import platformdirs

    return platformdirs.user_data_path("picasso", appauthor=False) / "clients.db"


class Store:
    """Clients, with the world models that made them, in one SQLite file.

    Each call is one transaction on its own connection, so threads and forked processes may share a
    `Store`. The file is created by the first client that is added.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        try:
            self.path = Path(os.path.realpath(Path(path).expanduser()))
        except (ValueError, RuntimeError) as error:
            raise StoreError(f"{os.fspath(path)!r}: is not a usable path; give another --store") from error
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True

    def __contains__(self, name: str) -> bool:
        with self._transaction("read") as db:
            return rows.world_id_of(db, canonical_name(name)) is not None

    def clients(self) -> list[ClientSummary]:
        """Every client, in order of name."""
        with self._transaction("read") as db:
            return rows.summaries(db)

    def get(self, name: str) -> ClientRecord:
        with self._transaction("read") as db:
            return self._get(db, name)

    def world(self, world_id: str) -> bytes:
        with self._transaction("read") as db:
            return self._world(db, world_id)

    def add(
        self, name: str, voiceprint: bytes, world: bytes, *, world_id: str, replace: bool = False
    ) -> ClientRecord:
        """Keep a newly enrolled client. `world_id` is the SHA-256 of `world`, in hex."""
        now = _now()
        return self.restore(
            ClientRecord(name, world_id, voiceprint, voiceprint, now, now), world, replace=replace
        )

    def restore(self, record: ClientRecord, world: bytes, *, replace: bool = False) -> ClientRecord:
        """Keep a client exactly as `read_export` gave it."""
        record = dataclasses.replace(record, name=canonical_name(record.name))
        _check_voiceprints(record)
        check_size("the world model", world, MAX_WORLD_BYTES)
        if hashlib.sha256(world).hexdigest() != record.world_id:
            raise StoreError(f"client {record.name!r} was not made with this world model; enrol it again")
        with self._transaction("create") as db:
            former_world = rows.world_id_of(db, record.name)
            if former_world is not None and not replace:
                raise ClientExistsError(
                    f"client {record.name!r} exists already; give --replace to overwrite it"
                )
            rows.put_world(db, record.world_id, world)
            rows.put(db, record)
            rows.drop_world_if_unused(db, former_world)
        return record

    def update(self, name: str, change: Callable[[ClientRecord], bytes]) -> ClientRecord:
        """Replace the voiceprint by `change(record)`. Other writers wait meanwhile, so no update is lost.

        `change` may read the store, but not write to it. If it raises an exception, nothing changes.
        """
        with self._transaction("write") as db:
            record = self._get(db, name)
            record = dataclasses.replace(record, voiceprint=change(record), updated=_now())
            _check_voiceprints(record)
            rows.put(db, record)
        return record

    def reset(self, name: str) -> ClientRecord:
        """Undo every update since enrolment."""
        return self.update(name, lambda record: record.enrolled)

    def delete(self, name: str) -> None:
        """Erase a client, even a damaged one, and its world model if no other client uses that."""
        name = canonical_name(name)
        with self._transaction("write") as db:
            world_id = rows.world_id_of(db, name)
            if world_id is None:
                raise self._unknown(name)
            rows.delete(db, name)
            rows.drop_world_if_unused(db, world_id)

    def export(self, name: str, path: str | os.PathLike[str]) -> None:
        """Write a client and its world model to one file that only its owner can read."""
        with self._transaction("read") as db:
            record = self._get(db, name)
            world = self._world(db, record.world_id)
        if os.path.exists(path) and self.path.samefile(path):  # noqa: PTH110 (Path.exists can raise)
            raise StoreError(f"{path}: is the store itself; export to another file")
        write_export(path, record, world)

    def _transaction(
        self, mode: Literal["read", "write", "create"]
    ) -> AbstractContextManager[sqlite3.Connection]:
        if self._closed:
            raise StoreError(f"{self.path}: the store is closed; open it again")
        return transaction(self.path, mode)

    def _get(self, db: sqlite3.Connection, name: str) -> ClientRecord:
        record = rows.get(db, canonical_name(name))
        if record is None:
            raise self._unknown(name)
        return record

    def _world(self, db: sqlite3.Connection, world_id: str) -> bytes:
        world = rows.get_world(db, world_id)
        if world is None:
            raise StoreError(f"{self.path}: holds no world model {world_id[:12]}; enrol its client again")
        return world

    def _unknown(self, name: str) -> UnknownClientError:
        return UnknownClientError(
            f"no client {name!r} in {self.path}; enrol it, or check the name and --store"
        )


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def _check_voiceprints(record: ClientRecord) -> None:
    for voiceprint in (record.voiceprint, record.enrolled):
        check_size(f"the voiceprint of {record.name!r}", voiceprint, MAX_VOICEPRINT_BYTES)
