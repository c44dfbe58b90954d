"""What is remembered of the recordings that a client has used."""

from collections.abc import Iterable
from dataclasses import dataclass

from picasso.store.clients import Clients
from picasso.store.database import Connection
from picasso.store.records import MAX_FINGERPRINTS, Fingerprint, tag_of


@dataclass(frozen=True)
class Fingerprints:
    db: Connection
    clients: Clients

    def latest(self, name: str) -> int:
        """The number of the newest one, or 0. The numbers rise by one with each."""
        query = "SELECT max(number) FROM fingerprints WHERE tag = ?"
        return self.db.execute(query, (tag_of(name),)).fetchone()[0] or 0

    def get(self, name: str, *, after: int = 0) -> list[Fingerprint]:
        """Those with a number above `after`, the oldest first."""
        tag, what = tag_of(name), f"a fingerprint of client {name!r}"
        query = "SELECT content, enrolled FROM fingerprints WHERE tag = ? AND number > ? ORDER BY number"
        if not (rows := self.db.execute(query, (tag, after)).fetchall()):
            return []
        contents = self.clients.cipher(name).open_all([row[0] for row in rows], "fingerprint", what=what)
        return [Fingerprint(content, bool(row[1])) for content, row in zip(contents, rows, strict=True)]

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
