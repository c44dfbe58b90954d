"""What is made from clients' voices beside their voiceprints, and is sealed and erased as those are."""

import secrets
from dataclasses import dataclass
from typing import NamedTuple

from picasso.formats.limits import MAX_VOICEPRINT_BYTES
from picasso.store.clients import Clients
from picasso.store.database import Connection
from picasso.store.records import check_size, tag_of


@dataclass(frozen=True)
class Successors:
    """The voiceprint that is being built for a client with another world model."""

    db: Connection
    clients: Clients

    def world_id(self, name: str) -> str | None:
        row = self.db.execute("SELECT world_id FROM successors WHERE tag = ?", (tag_of(name),)).fetchone()
        return row and row[0]

    def get(self, name: str, world_id: str | None) -> bytes | None:
        query = "SELECT content FROM successors WHERE tag = ? AND world_id = ?"
        if world_id is None or (row := self.db.execute(query, (tag_of(name), world_id)).fetchone()) is None:
            return None
        return self.clients.cipher(name).open(row[0], "successor", world_id, what=f"client {name!r}")

    def put(self, name: str, world_id: str, voiceprint: bytes) -> None:
        check_size(f"the voiceprint of {name!r}", voiceprint, MAX_VOICEPRINT_BYTES)
        self.erase(name)
        row = tag_of(name), world_id, self.clients.cipher(name).seal(voiceprint, "successor", world_id)
        self.db.execute("INSERT INTO successors (tag, world_id, content) VALUES (?, ?, ?)", row)

    def erase(self, name: str) -> None:
        self.db.execute("DELETE FROM successors WHERE tag = ?", (tag_of(name),))


class Fitted(NamedTuple):
    id: str  # new for each fit
    clients: int  # that it was fitted to


@dataclass(frozen=True)
class Populations:
    """The cohort of each world model's clients. One is empty if they could not give a cohort."""

    db: Connection
    clients: Clients

    def fitted(self, world_id: str) -> Fitted | None:
        row = self.db.execute(
            "SELECT id, clients FROM populations WHERE world_id = ?", (world_id,)
        ).fetchone()
        return row and Fitted(*row)

    def get(self, world_id: str) -> bytes:
        row = self.db.execute("SELECT content FROM populations WHERE world_id = ?", (world_id,)).fetchone()
        return self.clients.master.open(row[0], "population", world_id, what="a cohort") if row else b""

    def put(self, world_id: str, clients: int, content: bytes) -> None:
        self.erase(world_id)
        sealed = self.clients.master.seal(content, "population", world_id)
        row = world_id, secrets.token_hex(8), clients, sealed
        self.db.execute("INSERT INTO populations (world_id, id, clients, content) VALUES (?, ?, ?, ?)", row)

    def erase(self, world_id: str | None = None) -> None:
        """That of one world model, or else all."""
        self.clients.erased |= world_id is None or self.fitted(world_id) is not None
        self.db.execute("DELETE FROM populations WHERE world_id LIKE ?", (world_id or "%",))
