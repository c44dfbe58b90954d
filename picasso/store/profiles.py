"""What is known of a client beside its voice, under the tag by which the other tables know it."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from picasso.lazy import cached_property
from picasso.store.clients import Clients
from picasso.store.database import Connection
from picasso.store.records import canonical_name, tag_of


class Profile(NamedTuple):
    name: str
    consent: str | None  # the application's reference to it
    used: float  # when the client last enrolled, was updated or was accepted


@dataclass(frozen=True)
class Profiles:
    db: Connection
    clients: Clients

    def get(self, name: str) -> Profile:
        return self._read(tag_of(name)) or Profile(canonical_name(name), None, 0.0)

    def put(self, profile: Profile) -> None:
        content = self.clients.cipher(profile.name).seal(json.dumps(profile[:2]).encode(), "profile")
        self.erase(profile.name)
        self.db.execute(
            "INSERT INTO profiles VALUES (?, ?, ?)", (tag_of(profile.name), profile.used, content)
        )

    def touch(self, name: str, now: float) -> None:
        self.db.execute("UPDATE profiles SET used = ? WHERE tag = ? AND used < ?", (now, tag_of(name), now))

    def erase(self, name: str) -> None:
        self.db.execute("DELETE FROM profiles WHERE tag = ?", (tag_of(name),))

    def name(self, tag: str) -> str | None:
        """None unless it is the tag of a client."""
        if profile := self._read(tag):
            return profile.name
        has_secret = self.db.execute("SELECT 1 FROM secrets WHERE tag = ?", (tag,)).fetchone()
        return self._names.get(tag) if has_secret else None

    def following(self, tag: str) -> str | None:
        """The name of the client with the next tag, in a ring. None in a store without clients."""
        query = "SELECT tag FROM profiles WHERE tag >= ? ORDER BY tag LIMIT 1"
        row = self.db.execute(query, (tag,)).fetchone() or self.db.execute(query, ("",)).fetchone()
        return self.name(row[0]) if row else min(self._names.values(), default=None)

    def unused_since(self, time: float, limit: int) -> list[str]:
        rows = self.db.execute("SELECT tag FROM profiles WHERE used <= ? LIMIT ?", (time, limit)).fetchall()
        return [name for (tag,) in rows if (name := self.name(tag))]

    def _read(self, tag: str) -> Profile | None:
        row = self.db.execute("SELECT content, used FROM profiles WHERE tag = ?", (tag,)).fetchone()
        if row is None:
            return None
        content = self.clients.cipher_of(tag, "a client").open(row[0], "profile", what="a client")
        name, consent = json.loads(content)
        return Profile(name, consent, row[1])

    @cached_property
    def _names(self) -> dict[str, str]:
        """For clients that have no profile yet. `Transaction.prepare` makes theirs."""
        return {tag_of(name): name for name in self.clients.names()}
