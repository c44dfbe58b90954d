"""The file that carries one client from store to store."""

import hashlib
import os
import struct
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from picasso.errors import FormatError, StoreError
from picasso.output import whole_file
from picasso.store.records import (
    MAX_NAME_LENGTH,
    MAX_VOICEPRINT_BYTES,
    MAX_WORLD_BYTES,
    ClientRecord,
    canonical_name,
)

MAGIC = b"PICASSO-CLIENT\r\n"
VERSION = 1
# The magic, the version, and the lengths of the parts: name, created, updated, voiceprint, enrolled, world.
HEADER = struct.Struct("<16sI6I")
LIMITS = (4 * MAX_NAME_LENGTH, 64, 64, MAX_VOICEPRINT_BYTES, MAX_VOICEPRINT_BYTES, MAX_WORLD_BYTES)
DAMAGED = "the client file is truncated or damaged; export it again"


def write_export(path: str | os.PathLike[str], record: ClientRecord, world: bytes) -> None:
    texts = (text.encode() for text in (record.name, record.created, record.updated))
    parts = [*texts, record.voiceprint, record.enrolled, world]
    header = HEADER.pack(MAGIC, VERSION, *map(len, parts))
    with whole_file(path, private=True) as draft, draft.open("wb") as file:
        file.writelines([header, *parts, _checksum(header, parts)])


def read_export(path: str | os.PathLike[str]) -> tuple[ClientRecord, bytes]:
    """The client in a file from `Store.export`, and its world model.

    The checksum shows that the file is whole, not who wrote it: validate the bytes before `Store.restore`.
    """
    try:
        with Path(path).open("rb") as file:
            *texts, voiceprint, enrolled, world = _read_parts(file, path)
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror}; check the path") from error
    try:
        name, created, updated = (text.decode() for text in texts)
        name = canonical_name(name)
        created, updated = (datetime.fromisoformat(time).isoformat() for time in (created, updated))
    except (ValueError, StoreError) as error:
        raise FormatError(f"{path}: {DAMAGED}") from error
    return ClientRecord(
        name, hashlib.sha256(world).hexdigest(), voiceprint, enrolled, created, updated
    ), world


def _read_parts(file: BinaryIO, path: object) -> list[bytes]:
    header = file.read(HEADER.size)
    if not header.startswith(MAGIC):
        raise FormatError(f"{path}: is not a Picasso client file; make one with `picasso clients export`")
    _, version, *lengths = HEADER.unpack(header.ljust(HEADER.size, b"\0"))
    if version > VERSION:
        raise FormatError(
            f"{path}: the client file has format {version}, from a newer release; upgrade Picasso"
        )
    if version != VERSION or not all(
        0 < length <= limit for length, limit in zip(lengths, LIMITS, strict=True)
    ):
        raise FormatError(f"{path}: {DAMAGED}")
    parts = [file.read(length) for length in lengths]
    checksum = _checksum(header, parts)
    if file.read(len(checksum) + 1) != checksum:
        raise FormatError(f"{path}: {DAMAGED}")
    return parts


def _checksum(header: bytes, parts: list[bytes]) -> bytes:
    digest = hashlib.sha256(header)
    for part in parts:
        digest.update(part)
    return digest.digest()
