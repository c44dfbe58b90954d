"""What the guard remembers of a client: its recordings' fingerprints, its events and its failures."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from picasso.store.clients import Clients
from picasso.store.database import Connection, DamagedRowError
from picasso.store.records import MAX_FINGERPRINTS, Fingerprint, tag_of
from picasso.store.sealing import PLAIN


@dataclass(frozen=True)
class Fingerprints:
    db: Connection
    clients: Clients

    def latest(self, name: str) -> int:
        """The number of the newest one, or 0. The numbers rise by one with each."""
        return _latest(self.db, "fingerprints", tag_of(name))

    def get(self, name: str, *, after: int = 0) -> list[Fingerprint]:
        """Those with a number above `after`, the oldest first."""
        tag, what = tag_of(name), f"a fingerprint of client {name!r}"
        query = "SELECT content, enrolled FROM fingerprints WHERE tag = ? AND number > ? ORDER BY number"
        if not (rows := self.db.execute(query, (tag, after)).fetchall()):
            return []
        cipher = self.clients.cipher(name)
        return [Fingerprint(cipher.open(row[0], "fingerprint", what=what), bool(row[1])) for row in rows]

    def add(self, name: str, fingerprints: Iterable[Fingerprint]) -> None:
        """Remember more, and forget the oldest beyond the limit."""
        tag, cipher = tag_of(name), self.clients.cipher(name)
        for number, (content, enrolled) in enumerate(fingerprints, self.latest(name) + 1):
            row = tag, number, int(enrolled), cipher.seal(content, "fingerprint")
            self.db.execute("INSERT INTO fingerprints VALUES (?, ?, ?, ?)", row)
        self.db.execute(
            "DELETE FROM fingerprints WHERE tag = ? AND number <= ? AND enrolled = 0",
            (tag, self.latest(name) - MAX_FINGERPRINTS),
        )

    def demote(self, name: str) -> None:
        """Let those of an enrolment that has been replaced be pushed out like any other."""
        self.db.execute(
            "UPDATE fingerprints SET enrolled = 0 WHERE tag = ? AND enrolled = 1", (tag_of(name),)
        )

    def erase(self, name: str) -> None:
        self.db.execute("DELETE FROM fingerprints WHERE tag = ?", (tag_of(name),))


class Entry(NamedTuple):
    time: float
    details: dict[str, Any]
    sealed: bool = True  # False for what must outlast the client's secret


@dataclass(frozen=True)
class Events:
    db: Connection
    clients: Clients

    def get(self, name: str, *, since: float = 0.0, limit: int | None = None) -> list[Entry]:
        """The newest `limit` entries, the oldest first."""
        what = f"the history of client {name!r}"
        query = (
            "SELECT time, content, sealed FROM events WHERE tag = ? AND time > ? ORDER BY number DESC LIMIT ?"
        )
        rows = self.db.execute(query, (tag_of(name), since, min(limit or 2**62, 2**62))).fetchall()
        cipher = self.clients.cipher(name) if any(row[2] for row in rows) else PLAIN
        try:
            return [
                Entry(
                    time,
                    json.loads((cipher if sealed else PLAIN).open(content, "event", what=what)),
                    bool(sealed),
                )
                for time, content, sealed in reversed(rows)
            ]
        except ValueError:
            raise DamagedRowError(what) from None

    def put(self, name: str, entry: Entry, number: int = 0) -> int:
        """Add an entry, or overwrite the one with this number. Returns its number."""
        tag, cipher = tag_of(name), self.clients.cipher(name) if entry.sealed else PLAIN
        number = number or _latest(self.db, "events", tag) + 1
        self.db.execute(
            """INSERT INTO events VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (tag, number) DO UPDATE SET time = excluded.time, content = excluded.content""",
            (
                tag,
                number,
                entry.time,
                int(entry.sealed),
                cipher.seal(json.dumps(entry.details).encode(), "event"),
            ),
        )
        return number

    def erase(self, name: str) -> None:
        self.db.execute("DELETE FROM events WHERE tag = ?", (tag_of(name),))


class Tally(NamedTuple):
    """A name's latest run of attempts."""

    failures: int = 0  # attempts in a row that were not accepted
    locked_until: float = 0.0
    trust: int = 0  # how far its latest attempts allow its model to learn from the next


@dataclass(frozen=True)
class Tallies:
    db: Connection

    def get(self, name: str) -> Tally:
        query = "SELECT failures, locked_until, trust FROM tallies WHERE tag = ?"
        row = self.db.execute(query, (tag_of(name),)).fetchone() or ()
        if not all(isinstance(number, int | float) for number in row):
            raise DamagedRowError(f"the count of failures of client {name!r}")
        return Tally(*row)

    def put(self, name: str, tally: Tally, *, expires: float | None = None) -> None:
        self.db.execute("DELETE FROM tallies WHERE tag = ?", (tag_of(name),))
        if any(tally):
            self.db.execute("INSERT INTO tallies VALUES (?, ?, ?, ?, ?)", (tag_of(name), *tally, expires))


def _latest(db: Connection, table: str, tag: str) -> int:
    return db.execute(f"SELECT max(number) FROM {table} WHERE tag = ?", (tag,)).fetchone()[0] or 0
