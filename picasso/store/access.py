"""Keys and sessions. Each is found by a secret, of which the store holds only a hash."""

import hmac
from dataclasses import dataclass
from typing import NamedTuple

from picasso.store.database import Connection
from picasso.store.records import digest, tag_of
from picasso.store.sealing import Cipher


@dataclass(frozen=True)
class Key:
    """What lets a program call the service. `created` is ISO 8601, in UTC."""

    label: str
    role: str
    created: str


@dataclass(frozen=True)
class KeyRows:
    db: Connection

    def all(self) -> list[Key]:
        rows = self.db.execute("SELECT label, role, created FROM access_keys").fetchall()
        return [Key(*row) for row in sorted(rows)]

    def find(self, secret: str) -> Key | None:
        query = "SELECT label, role, created FROM access_keys WHERE hash = ?"
        row = self.db.execute(query, (_hash(secret),)).fetchone()
        return row and Key(*row)

    def add(self, secret: str, key: Key) -> None:
        row = _hash(secret), key.label, key.role, key.created
        self.db.execute("INSERT INTO access_keys VALUES (?, ?, ?, ?)", row)

    def delete(self, label: str) -> None:
        self.db.execute("DELETE FROM access_keys WHERE label = ?", (label,))


class Session(NamedTuple):
    """An attempt or an enrolment between two calls."""

    kind: str
    open_until: float  # its deadline, with a minus sign once it is over
    expires: float  # when it is erased
    content: bytes

    @property
    def deadline(self) -> float:
        return abs(self.open_until)

    @property
    def over(self) -> bool:
        return self.open_until <= 0


@dataclass(frozen=True)
class SessionRows:
    """A session is sealed under its own id, so the store alone cannot read it, even with its key."""

    db: Connection
    master: Cipher

    def get(self, id: str, now: float) -> Session | None:
        query = "SELECT kind, open_until, expires, content FROM sessions WHERE id = ? AND expires > ?"
        if (row := self.db.execute(query, (_hash(id), now)).fetchone()) is None:
            return None
        return Session(row[0], row[1], row[2], self._cipher(id).open(row[3], row[0], what="a session"))

    def put(self, id: str, name: str, session: Session) -> None:
        self.delete(id)
        self.db.execute(
            "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?)",
            (_hash(id), tag_of(name), *session[:3], self._cipher(id).seal(session.content, session.kind)),
        )

    def delete(self, id: str) -> None:
        self.db.execute("DELETE FROM sessions WHERE id = ?", (_hash(id),))

    def count_open(self, now: float, name: str | None = None) -> int:
        query, values = "SELECT count(*) FROM sessions WHERE open_until > ?", (now,)
        if name is not None:
            return self.db.execute(f"{query} AND tag = ?", (*values, tag_of(name))).fetchone()[0]
        return self.db.execute(query, values).fetchone()[0]

    def erase(self, name: str) -> None:
        self.db.execute("DELETE FROM sessions WHERE tag = ?", (tag_of(name),))

    def erase_expired(self, now: float) -> None:
        self.db.execute("DELETE FROM sessions WHERE expires <= ?", (now,))

    def _cipher(self, id: str) -> Cipher:
        return Cipher(hmac.digest(self.master.secret or b"session", _bytes(id), "sha256"))


def _hash(secret: str) -> str:
    """Secrets are long and random, so a fast hash with no salt is enough."""
    return digest(_bytes(secret))


def _bytes(secret: str) -> bytes:
    return secret.encode(errors="surrogatepass")
