"""The calls of a `Verifier` that look after clients, and hear no voice."""

import os
from dataclasses import dataclass

from picasso.guard.guard import retry_after
from picasso.guard.history import Event, History
from picasso.guard.roster import Roster, recalibrate
from picasso.store import Bundle, ClientSummary, MasterKey, Tally
from picasso.verifier import transfer

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class ClientInfo:
    """What may be shown of a client. It says nothing of the password."""

    name: str
    created: str
    updated: str
    world_id: str
    mode: str  # "password" or "prompted"
    transcriber: str
    takes: float
    size: int  # of the voiceprint, in bytes
    failures: int = 0  # attempts in a row that were not accepted
    retry_after: int | None = None  # the seconds until its lock ends, if it is locked


class Desk:
    def __init__(self, roster: Roster, history: History) -> None:
        self.store, self._roster, self._history = history.store, roster, history

    def check(self, *, writable: bool = False) -> None:
        """Raise `StoreError` unless the store exists, answers, and opens with this key."""
        self.store.check(writable=writable)

    def clients(self) -> list[ClientSummary]:
        with self.store.transaction() as tables:
            return tables.clients.summaries()

    def client(self, name: str) -> ClientInfo:
        with self.store.transaction() as tables:
            record, tally = tables.client(name), tables.tallies.get(name)
        voiceprint = self._roster.current(record).voiceprint
        mode = "prompted" if voiceprint.prompted else "password"
        details = mode, voiceprint.transcriber, voiceprint.takes, len(record.voiceprint)
        lock = tally.failures, retry_after(tally)
        return ClientInfo(record.name, record.created, record.updated, record.world_id, *details, *lock)

    def history(self, name: str, limit: int | None = None) -> list[Event]:
        """A client's events, or the newest `limit` of them, the oldest first."""
        return self._history.read(name, limit)

    def unlock(self, name: str, *, by: str | None = None) -> None:
        """End a client's lock, and forget its run of failures."""
        with self.store.transaction("write") as tables:
            if name not in tables.clients:
                raise tables.unknown(name)
            tables.tallies.put(name, Tally(trust=tables.tallies.get(name).trust))
            self._history.note(tables, name, "unlock", by)

    def delete(self, name: str, *, by: str | None = None) -> None:
        """Erase a client with its fingerprints, its sessions and its history, but for this event."""
        with self.store.transaction("write") as tables:
            tables.delete(name)
            self._history.note(tables, name, "deletion", by)
        self._roster.forget_clients()

    def recalibrate(self, file: StrPath | None) -> int:
        """Judge every client that a file from `picasso calibrate` fits by it, and return their number.

        With None, every client is judged by its world model's own calibration again.
        """
        return recalibrate(self.store, file)

    def export_client(self, name: str, path: transfer.File, *, replace: bool = False) -> None:
        """Write the client, with its world model, to an open file or to one that only its owner can read.

        Without `replace`, the only file that it overwrites is another export.
        """
        transfer.export(self.store, name, path, replace=replace)

    def import_client(
        self,
        path: transfer.File,
        *,
        replace: bool = False,
        export_key_file: StrPath | None = None,
        by: str | None = None,
    ) -> str:
        """Add an exported client, and return its name. `export_key_file` is for another store's key."""
        bundle = transfer.read(path, MasterKey.find(export_key_file) if export_key_file else self.store.key)
        return self._keep(bundle, "import", replace, by)

    def reset(self, name: str, *, by: str | None = None) -> None:
        """Undo every update, back to the enrolled model."""
        with self.store.transaction("write") as tables:
            tables.update(record := tables.client(name), record.enrolled)
            tally = tables.tallies.get(name)
            tables.tallies.put(name, tally._replace(trust=min(tally.trust, 0)))
            self._history.note(tables, name, "reset", by)
        self._roster.forget_clients()

    def _keep(self, bundle: Bundle, kind: str, replace: bool, by: str | None) -> str:
        with self.store.transaction("create") as tables:
            name = tables.add(bundle, overwrite=replace).name
            self._history.note(tables, name, kind, by)
        return name
