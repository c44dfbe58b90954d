"""The calls of a `Verifier` that look after the store and its clients, and hear no voice."""

from collections.abc import Iterator
from typing import Any

from picasso.errors import SettingError
from picasso.guard import admission, amending, clients, events, locks, transfer
from picasso.guard.clients import ClientInfo, Listed
from picasso.guard.events import Event, Page
from picasso.guard.guard import Guard
from picasso.guard.policy import Policy
from picasso.hmm import Hmm
from picasso.output import StrPath
from picasso.store import Location, MasterKey, Store


class Desk:
    def __init__(self, guard: Guard) -> None:
        self._guard, self._ledger, self._roster = guard, guard.ledger, guard.roster
        self.store = guard.ledger.store

    def check(self, *, writable: bool = False) -> None:
        """Raise `StoreError` unless the store exists, answers, and opens with this key."""
        self.store.check(writable=writable)

    def policy(self) -> Policy:
        """The rules that the store keeps for every process."""
        return amending.live_policy(self._guard)

    def set_policy(self, *, by: str | None = None, **changes: Any) -> Policy:
        """Change some fields of the policy, in a store that is created if need be.

        `world` and `calibration` are files. With None they are the shipped model, and each model's own.
        """
        amending.amend(self._guard, changes, by)
        return self.policy()

    def recalibrate(self, file: StrPath | None, *, by: str | None = None) -> int:
        """Judge every client that a file from `picasso calibrate` fits by it, and return their number.

        With None, every client is judged by its world model's own calibration again.
        """
        return amending.amend(self._guard, {"calibration": file}, by)

    def clients(self, search: str = "", *, offset: int = 0, limit: int | None = None) -> list[Listed]:
        """Those whose name holds `search`, whatever its case and accents, with the best matches first."""
        with self._ledger.read() as view:
            return clients.find(view, search, offset, limit)

    def client(self, name: str) -> ClientInfo:
        """One client's details, with its failures and its lock."""
        return clients.describe(self._guard, name)

    def client_data(self, name: str, *, by: str | None = None) -> dict[str, Any]:
        """All that is held about a client, as values for JSON. Asking for it is an event."""
        return clients.disclose(self._guard, name, by)

    def hmm(self, name: str, word: str | None = None) -> Hmm:
        """The client's HMM of its password, or of the digit `word`."""
        client = self._roster.current(self.store.get(name))
        if (model := client.voiceprint.models.get(word or "")) is None:
            wanted = "name one of its digits" if client.voiceprint.prompted else "it has only its password's"
            raise SettingError(f"client {name!r} has no such HMM; {wanted}", settings=["word"])
        return model.client.hmm(model.phrase.hmm(client.model.extractor))

    def history(self, name: str, limit: int | None = None) -> list[Event]:
        """A client's events, or the newest `limit` of them, the oldest first."""
        with self._ledger.read() as view:
            return events.client_history(view, name, limit)

    def events(self, **filters: Any) -> Page:
        """One page of all clients' events and the store's, the newest first.

        The filters are `name`, `since`, `until`, `kind`, `decision`, `line`, `reference` and `recording`,
        a file's SHA-256. A page has at most `limit` events, and `before=page.next` gives the following one.
        """
        with self._ledger.read() as view:
            return events.search(view, **filters)

    def all_events(self, **filters: Any) -> Iterator[Event]:
        """The events of every page. No writer waits for longer than one page takes."""
        page = self.events(**filters, limit=1000)
        yield from page.events
        while page.next:
            page = self.events(**filters, limit=1000, before=page.next)
            yield from page.events

    def unlock(self, name: str, *, by: str | None = None) -> None:
        """End a client's lock, and forget its run of failures and of unanswered attempts."""
        with self._ledger.write() as view:
            if name not in view.tables.clients:
                raise view.tables.unknown(name)
            locks.unlock(view, name)
            admission.answered(view, name)
            view.note(name, "unlock", key=by)

    def reset(self, name: str, *, by: str | None = None) -> None:
        """Undo every update, back to the enrolled model."""
        with self._ledger.write() as view:
            view.tables.update(record := view.tables.client(name), record.enrolled)
            view.tables.successors.erase(name)
            locks.distrust(view, name)
            view.note(name, "reset", key=by)
        self._roster.forget_clients()

    def delete(self, name: str, *, by: str | None = None) -> None:
        """Erase a client with its fingerprints, its sessions and its history, but for this event."""
        with self._ledger.write() as view:
            clients.delete(view, name, by)
        self._roster.forget_clients()

    def catch_up(
        self, newer: Location, *, newer_key_file: StrPath | None = None, by: str | None = None
    ) -> tuple[int, int]:
        """After a restore, repeat the deletions and the revocations of keys that a newer copy records.

        Returns how many clients it deleted, and how many keys it revoked.
        """
        with Store(newer, key=MasterKey.read(newer_key_file) if newer_key_file else self.store.key) as store:
            return clients.catch_up(self._guard, store, by)

    def export_client(
        self, name: str, path: transfer.File, *, replace: bool = False, with_model: bool = True
    ) -> None:
        """Write the client to an open file, or to one that only its owner can read.

        Without `replace`, the only file that it overwrites is another export. Unless it is written
        `with_model`, it only names its world model, and can be imported only where that is known.
        """
        transfer.export(self.store, name, path, replace=replace, with_model=with_model)

    def import_client(
        self,
        path: transfer.File,
        *,
        replace: bool = False,
        export_key_file: StrPath | None = None,
        consent: str | None = None,
        by: str | None = None,
    ) -> str:
        """Add an exported client, and return its name. `export_key_file` is for another store's key."""
        key = MasterKey.read(export_key_file) if export_key_file else self.store.key
        return transfer.add(self._guard, path, key, replace=replace, consent=consent, by=by)
