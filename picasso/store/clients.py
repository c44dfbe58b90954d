"""Clients' records to rows and back. SQLite checks no content, so each row carries its own checksums."""

import os
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from picasso.formats.limits import MAX_VOICEPRINT_BYTES
from picasso.store.database import Connection, DamagedRowError
from picasso.store.records import ClientRecord, ClientSummary, canonical_name, check_size, tag_of
from picasso.store.sealing import SECRET_BYTES, Cipher

_AT_ONCE = 2000  # names in one query


@dataclass
class Clients:
    """Each client has a secret of its own, which seals all else that is kept about it.

    Erasing the secret so makes every stale copy of its fingerprints and history unreadable. It is made
    when it is first needed, and until then the client's version is empty.
    """

    db: Connection
    master: Cipher
    erased: bool = field(default=False, init=False)  # whether a voiceprint was overwritten or deleted

    def __contains__(self, name: str) -> bool:
        return self.world_id(name) is not None

    def names(self) -> list[str]:
        return [row[0] for row in self.db.execute("SELECT name FROM clients ORDER BY name").fetchall()]

    def summaries(self, names: Sequence[str] | None = None) -> list[ClientSummary]:
        """Of these clients, or else of all."""
        query = "SELECT name, world_id, created, updated, summary_crc FROM clients"
        if names is not None and len(names) <= _AT_ONCE:
            rows = self.db.execute(f"{query} WHERE name IN ({', '.join('?' * len(names)) or 'NULL'})", names)
        else:
            rows = self.db.execute(f"{query} ORDER BY name")
        found = {row[0]: row for row in rows.fetchall()}
        return [_summary(*found[name]) for name in (found if names is None else names) if name in found]

    def count(self, world_id: str) -> int:
        return self.db.execute("SELECT count(*) FROM clients WHERE world_id = ?", (world_id,)).fetchone()[0]

    def oldest(self, world_id: str, limit: int) -> list[str]:
        query = "SELECT name FROM clients WHERE world_id = ? ORDER BY created LIMIT ?"
        return [row[0] for row in self.db.execute(query, (world_id, limit)).fetchall()]

    def world_id(self, name: str) -> str | None:
        row = self.db.execute(
            "SELECT world_id FROM clients WHERE name = ?", (canonical_name(name),)
        ).fetchone()
        return None if row is None else row[0]

    def version(self, name: str) -> str | None:
        """The `version` of a client's record, without reading that. None if there is no such client."""
        row = self.db.execute("SELECT version FROM secrets WHERE tag = ?", (tag_of(name),)).fetchone()
        return row[0] if row else "" if name in self else None

    def get(self, name: str) -> ClientRecord | None:
        name = canonical_name(name)
        query = """
            SELECT clients.world_id, created, updated, summary_crc, voiceprints_crc, enrolled, adapted,
                (SELECT id FROM calibrations WHERE world_id = clients.world_id),
                (SELECT id FROM populations WHERE world_id = clients.world_id)
            FROM clients WHERE name = ?
        """
        if (row := self.db.execute(query, (name,)).fetchone()) is None:
            return None
        summary, what = _summary(name, *row[:4]), f"client {name!r}"
        crc, enrolled, adapted, calibration_id, population_id = row[4:]
        are_bytes = isinstance(enrolled, bytes) and isinstance(adapted, bytes | None)
        if not are_bytes or crc != _voiceprints_crc(name, enrolled, adapted):
            raise DamagedRowError(what)
        enrolled = self.master.open(enrolled, "enrolled", name, summary.world_id, what=what)
        adapted = adapted and self.master.open(adapted, "adapted", name, summary.world_id, what=what)
        return ClientRecord(
            voiceprint=adapted or enrolled,
            enrolled=enrolled,
            version=self.version(name) or "",
            calibration_id=calibration_id,
            population_id=population_id,
            **vars(summary),
        )

    def put(self, record: ClientRecord) -> None:
        """Insert or overwrite a client. A voiceprint that is still as enrolled is kept once."""
        for voiceprint in (record.voiceprint, record.enrolled):
            check_size(f"the voiceprint of {record.name!r}", voiceprint, MAX_VOICEPRINT_BYTES)
        summary = (record.name, record.world_id, record.created, record.updated)
        enrolled, adapted = self.master.seal(record.enrolled, "enrolled", *summary[:2]), None
        if record.voiceprint != record.enrolled:
            adapted = self.master.seal(record.voiceprint, "adapted", *summary[:2])
        self._delete_row(record.name)
        columns = "name, world_id, created, updated, enrolled, adapted, summary_crc, voiceprints_crc"
        crcs = _text_crc(*summary), _voiceprints_crc(record.name, enrolled, adapted)
        self.db.execute(
            f"INSERT INTO clients ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*summary, enrolled, adapted, *crcs),
        )

    def renew(self, name: str, version: str) -> None:
        """Give a client another version. It keeps its secret, and with that its history."""
        self.cipher(name)
        self.db.execute("UPDATE secrets SET version = ? WHERE tag = ?", (version, tag_of(name)))

    def delete(self, name: str) -> None:
        self._delete_row(canonical_name(name))
        self.db.execute("DELETE FROM secrets WHERE tag = ?", (tag_of(name),))

    def cipher(self, name: str) -> Cipher:
        """Seals under the client's own secret, which is made now if it has none."""
        return self.cipher_of(tag_of(name), f"client {name!r}")

    def cipher_of(self, tag: str, what: str) -> Cipher:
        if row := self.db.execute("SELECT secret FROM secrets WHERE tag = ?", (tag,)).fetchone():
            secret = self.master.open(row[0], "secret", tag, what=what)
            if len(secret) != SECRET_BYTES:
                raise DamagedRowError(what)
        else:
            secret = os.urandom(SECRET_BYTES)
            sealed = self.master.seal(secret, "secret", tag)
            self.db.execute("INSERT INTO secrets (tag, version, secret) VALUES (?, '', ?)", (tag, sealed))
        return Cipher(secret)

    def _delete_row(self, name: str) -> None:
        self.erased |= name in self
        self.db.execute("DELETE FROM clients WHERE name = ?", (name,))


def _summary(name: str, world_id: str, created: str, updated: str, crc: int) -> ClientSummary:
    if crc != _text_crc(name, world_id, created, updated):
        raise DamagedRowError(f"client {name!r}")
    return ClientSummary(name, world_id, created, updated)


def _text_crc(*fields: object) -> int:
    return zlib.crc32("\0".join(map(str, fields)).encode())


def _voiceprints_crc(name: str, enrolled: bytes, adapted: bytes | None) -> int:
    return zlib.crc32(adapted or b"", zlib.crc32(enrolled, _text_crc(name, len(enrolled))))
