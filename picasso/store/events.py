"""The history: sealed events, and an index of keyed hashes by which they are found."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from picasso.store.database import Connection, DamagedRowError
from picasso.store.profiles import Profiles
from picasso.store.records import tag_of
from picasso.store.sealing import PLAIN, Cipher
from picasso.store.settings import Settings

# The tag of events that concern the whole store.
NOBODY = ""
# The details that are indexed together, the rarest first. A search uses the first that it can.
_TERMS = (
    ("recordings",),
    ("reference",),
    ("line", "decision"),
    ("line", "kind"),
    ("decision",),
    ("line",),
    ("kind",),
)
_BATCH = 250


class Entry(NamedTuple):
    time: float
    details: dict[str, Any]
    sealed: bool = True  # False for what must outlast a client's secret, or has no client


class Place(NamedTuple):
    """Where an entry stands in the order of all entries."""

    time: float
    tag: str = ""
    number: int = 0


class Found(NamedTuple):
    name: str | None  # None for an event of the whole store, or of a deleted client
    entry: Entry
    place: Place


@dataclass(frozen=True)
class Events:
    db: Connection
    profiles: Profiles
    settings: Settings

    def get(self, name: str, *, since: float = 0.0, limit: int | None = None) -> list[Entry]:
        """A name's newest `limit` entries, the oldest first."""
        return list(self.of(tag_of(name), since, limit).values())

    def of(self, tag: str, since: float = -math.inf, limit: int | None = None) -> dict[int, Entry]:
        """The same, by their numbers."""
        query = """
            SELECT number, time, content, sealed FROM events WHERE tag = ? AND time > ?
            ORDER BY number DESC LIMIT ?"""
        rows = self.db.execute(query, (tag, since, min(limit or 2**62, 2**62))).fetchall()
        own = self._cipher(tag) if any(row[3] for row in rows) else PLAIN
        return {
            number: _entry(time, content, own if sealed else PLAIN)
            for number, time, content, sealed in rows[::-1]
        }

    def search(
        self, wanted: Mapping[str, str], name: str | None, since: float, before: Place
    ) -> Iterator[Found]:
        """The entries that have all the `wanted` details, the newest first. One of a list is enough."""
        source, condition, values = "events AS ordered", "", list[Any]()
        if name is not None:
            # The sum keeps the database from reading every client's events by their time.
            source = "(SELECT tag, number, time + 0 AS time FROM events WHERE tag = ?) AS ordered"
            values = [tag_of(name)]
        elif self.settings.secret and (term := next(self._terms(wanted), None)) is not None:
            source, condition, values = "terms AS ordered", "term = ? AND", [term]
        query = f"""
            SELECT page.time, page.tag, page.number, content, sealed FROM (
                SELECT time, tag, number FROM {source}
                WHERE {condition} time >= ? AND time <= ? AND (time, tag, number) < (?, ?, ?)
                ORDER BY time DESC, tag DESC, number DESC LIMIT {_BATCH}
            ) AS page JOIN events ON events.tag = page.tag AND events.number = page.number
            ORDER BY page.time DESC, page.tag DESC, page.number DESC"""
        cipher, name_of = cache(self._cipher), cache(self.profiles.name)
        while rows := self.db.execute(query, (*values, since, before.time, *before)).fetchall():
            for time, tag, number, content, sealed in rows:
                entry = _entry(time, content, cipher(tag) if sealed else PLAIN)
                before = Place(time, tag, number)
                if all(value in _listed(entry.details.get(key)) for key, value in wanted.items()):
                    yield Found(name or name_of(tag), entry, before)

    def put(self, name: str | None, entry: Entry, number: int = 0) -> int:
        """Add an entry, or overwrite the one with this number. Returns its number."""
        return self.put_under(NOBODY if name is None else tag_of(name), entry, number)

    def put_under(self, tag: str, entry: Entry, number: int = 0) -> int:
        if number:
            self._delete("tag = ? AND number = ?", tag, number)
        else:
            last = self.db.execute("SELECT max(number) FROM events WHERE tag = ?", (tag,)).fetchone()[0]
            number = (last or 0) + 1
        content = (self._cipher(tag) if entry.sealed else PLAIN).seal(
            json.dumps(entry.details).encode(), "event"
        )
        row = tag, number, entry.time, int(entry.sealed), content
        self.db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", row)
        self.index(tag, number, entry)
        return number

    def index(self, tag: str, number: int, entry: Entry) -> None:
        if rows := [(term, entry.time, tag, number) for term in set(self._terms(entry.details))]:
            places = ", ".join(["(?, ?, ?, ?)"] * len(rows))
            self.db.execute(f"INSERT INTO terms VALUES {places}", [value for row in rows for value in row])

    def newest(self) -> float | None:
        return self.db.execute("SELECT max(time) FROM events").fetchone()[0]

    def tags(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT DISTINCT tag FROM events").fetchall()]

    def erase(self, name: str) -> None:
        self.erase_under(tag_of(name))

    def erase_under(self, tag: str) -> None:
        self._delete("tag = ?", tag)

    def erase_until(self, time: float, limit: int) -> bool:
        """Erase at most `limit` entries that are no newer than `time`. Returns whether more may be left."""
        rows = self.db.execute(
            "SELECT tag, number FROM events WHERE time <= ? LIMIT ?", (time, limit)
        ).fetchall()
        for row in rows:
            self._delete("tag = ? AND number = ?", *row)
        return len(rows) == limit

    def _delete(self, condition: str, *values: object) -> None:
        for table in ("events", "terms"):
            self.db.execute(f"DELETE FROM {table} WHERE {condition}", values)

    def _terms(self, details: Mapping[str, Any]) -> Iterator[int]:
        for first, *rest in _TERMS:
            if all(key in details for key in rest):
                for value in _listed(details.get(first)):
                    keyed = self.settings.keyed(first, value, *rest, *(details[key] for key in rest))
                    yield int.from_bytes(keyed[:8], signed=True)

    def _cipher(self, tag: str) -> Cipher:
        return self.profiles.clients.cipher_of(tag, "a client's history")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else () if value is None else (value,)


def _entry(time: float, content: bytes, cipher: Cipher) -> Entry:
    try:
        return Entry(
            time, json.loads(cipher.open(content, "event", what="a client's history")), cipher is not PLAIN
        )
    except ValueError:
        raise DamagedRowError("a client's history") from None
