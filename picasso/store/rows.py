"""Records to rows and back. SQLite checks no content, so each row carries its own checksums."""

import hashlib
import zlib
from sqlite3 import Connection

from picasso.store.database import DamagedRowError
from picasso.store.records import ClientRecord, ClientSummary


def summaries(db: Connection) -> list[ClientSummary]:
    rows = db.execute("SELECT name, world_id, created, updated, summary_crc FROM clients ORDER BY name")
    return [_summary(*row) for row in rows.fetchall()]


def get(db: Connection, name: str) -> ClientRecord | None:
    columns = "world_id, created, updated, summary_crc, voiceprints_crc, enrolled, adapted"
    row = db.execute(f"SELECT {columns} FROM clients WHERE name = ?", (name,)).fetchone()
    if row is None:
        return None
    summary = _summary(name, *row[:4])
    crc, enrolled, adapted = row[4:]
    are_bytes = isinstance(enrolled, bytes) and isinstance(adapted, bytes | None)
    if not are_bytes or crc != _voiceprints_crc(name, enrolled, adapted):
        raise DamagedRowError(f"client {name!r}")
    return ClientRecord(voiceprint=adapted or enrolled, enrolled=enrolled, **vars(summary))


def put(db: Connection, record: ClientRecord) -> None:
    """Insert or overwrite a client. A voiceprint that is still as enrolled is kept once."""
    summary = (record.name, record.world_id, record.created, record.updated)
    voiceprints = (record.enrolled, None if record.voiceprint == record.enrolled else record.voiceprint)
    columns = "name, world_id, created, updated, enrolled, adapted, summary_crc, voiceprints_crc"
    db.execute(
        f"REPLACE INTO clients ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (*summary, *voiceprints, _text_crc(*summary), _voiceprints_crc(record.name, *voiceprints)),
    )


def delete(db: Connection, name: str) -> None:
    db.execute("DELETE FROM clients WHERE name = ?", (name,))


def world_id_of(db: Connection, name: str) -> str | None:
    row = db.execute("SELECT world_id FROM clients WHERE name = ?", (name,)).fetchone()
    return None if row is None else row[0]


def get_world(db: Connection, world_id: str) -> bytes | None:
    row = db.execute("SELECT content FROM worlds WHERE id = ?", (world_id,)).fetchone()
    if row is None:
        return None
    if not isinstance(row[0], bytes) or hashlib.sha256(row[0]).hexdigest() != world_id:
        raise DamagedRowError("a world model")
    return row[0]


def put_world(db: Connection, world_id: str, world: bytes) -> None:
    """Keep a world model, or check the copy that is kept already: a new client depends on it."""
    row = db.execute("SELECT content FROM worlds WHERE id = ?", (world_id,)).fetchone()
    if row is None:
        db.execute("INSERT INTO worlds VALUES (?, ?)", (world_id, world))
    elif row[0] != world:
        raise DamagedRowError("a world model")


def drop_world_if_unused(db: Connection, world_id: str | None) -> None:
    if not db.execute("SELECT 1 FROM clients WHERE world_id = ?", (world_id,)).fetchone():
        db.execute("DELETE FROM worlds WHERE id = ?", (world_id,))


def _summary(name: str, world_id: str, created: str, updated: str, crc: int) -> ClientSummary:
    if crc != _text_crc(name, world_id, created, updated):
        raise DamagedRowError(f"client {name!r}")
    return ClientSummary(name, world_id, created, updated)


def _text_crc(*fields: object) -> int:
    return zlib.crc32("\0".join(map(str, fields)).encode())


def _voiceprints_crc(name: str, enrolled: bytes, adapted: bytes | None) -> int:
    return zlib.crc32(adapted or b"", zlib.crc32(enrolled, _text_crc(name, len(enrolled))))
