"""What happened to each client, and when."""

import time
from dataclasses import dataclass, fields
from typing import Any

from picasso.errors import SettingError
from picasso.guard.limits import Limits
from picasso.store import Entry, Store, Transaction
from picasso.store.records import iso_time


@dataclass(frozen=True)
class Event:
    """One line of a client's history. What does not apply to its kind is None."""

    time: str  # ISO 8601, in UTC
    kind: str  # enrolment, import, attempt, update, reset, lock, unlock or deletion
    key: str | None = None  # the label of the key that asked for it
    decision: str | None = None  # "repeat" for an attempt that is still open, or was abandoned
    reason: str | None = None
    llr: float | None = None
    threshold: float | None = None
    speaker_llr: float | None = None
    phrase_llr: float | None = None
    presentations: int | None = None
    retry_after: float | None = None


DETAILS = {field.name for field in fields(Event)} - {"time"}


@dataclass(frozen=True)
class History:
    store: Store
    limits: Limits
    kept: bool = True  # False for an unguarded verifier, which notes nothing

    def note(
        self, tables: Transaction, name: str, kind: str, by: str | None, number: int = 0, **details: Any
    ) -> int:
        """Add an event, or with its `number` rewrite one, in the transaction that makes it happen."""
        if not self.kept:
            return 0
        self.erase_expired(tables)
        known = {key: value for key, value in details.items() if key in DETAILS and value is not None}
        entry = Entry(time.time(), {"kind": kind, "key": by, **known}, sealed=kind != "deletion")
        return tables.events.put(name, entry, number)

    def read(self, name: str, limit: int | None = None) -> list[Event]:
        if limit is not None and limit < 1:
            raise SettingError(f"the limit of events is {limit}; give 1 or more", settings=["limit"])
        with self.store.transaction() as tables:
            entries = tables.events.get(name, since=time.time() - self.limits.history_seconds, limit=limit)
            if not entries and name not in tables.clients:
                raise tables.unknown(name)
        return [
            Event(iso_time(entry.time), **{key: entry.details.get(key) for key in DETAILS})  # type: ignore[arg-type]
            for entry in entries
        ]

    def has_expired(self, tables: Transaction) -> bool:
        return tables.has_expired(now := time.time(), events_before=now - self.limits.history_seconds)

    def erase_expired(self, tables: Transaction) -> None:
        """Erase the old events of all clients, and with them the sessions that have expired."""
        tables.erase_expired(now := time.time(), events_before=now - self.limits.history_seconds)
