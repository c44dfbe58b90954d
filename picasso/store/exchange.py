"""The file that carries one client from store to store."""

import hashlib
import os
import struct
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

from picasso.errors import FormatError, StoreError
from picasso.store.database import DamagedRowError
from picasso.store.records import (
    MAX_CALIBRATION_BYTES,
    MAX_NAME_LENGTH,
    MAX_VOICEPRINT_BYTES,
    MAX_WORLD_BYTES,
    Bundle,
    ClientRecord,
    Fingerprint,
    canonical_name,
    digest,
)
from picasso.store.sealing import NONCE_BYTES, PLAIN, SALT_BYTES, TAG_BYTES, MasterKey

MAGIC = b"PICASSO-CLIENT\r\n"
VERSION = 3
_SEALED = MAX_VOICEPRINT_BYTES + NONCE_BYTES + TAG_BYTES
# The most bytes of each part, in the file's order. Earlier formats have only the first few.
LIMITS = {
    "name": 4 * MAX_NAME_LENGTH,
    "created": 64,
    "updated": 64,
    "voiceprint": _SEALED,
    "enrolled": _SEALED,
    "world": MAX_WORLD_BYTES,
    "calibration": MAX_CALIBRATION_BYTES,
    "fingerprints": _SEALED,
    "salt": SALT_BYTES,
    "world_id": 64,
    "consent": 4096,
}
PARTS = {1: 6, 2: 9, 3: 11}
PERSONAL = ("voiceprint", "enrolled", "fingerprints", "consent")
FINGERPRINT = struct.Struct("<?I")  # whether it enrolled the client, and its length
DAMAGED = "the client file is truncated or damaged; export it again"


def write_export(file: BinaryIO, bundle: Bundle, key: MasterKey | None = None) -> None:
    record, salt = bundle.record, os.urandom(SALT_BYTES) if key else b""
    texts = [text.encode() for text in (record.name, record.created, record.updated)]
    packed = b"".join(
        FINGERPRINT.pack(first, len(content)) + content for content, first in bundle.fingerprints
    )
    values = [
        *texts,
        record.voiceprint,
        record.enrolled,
        bundle.world,
        bundle.calibration or b"",
        packed,
        salt,
        record.world_id.encode(),
        (bundle.consent or "").encode(),
    ]
    parts = dict(zip(LIMITS, values, strict=True))
    cipher, place = key.cipher(salt) if key else PLAIN, _place(parts)
    parts |= {part: cipher.seal(parts[part], part, place) for part in PERSONAL}
    header = MAGIC + struct.pack(f"<{1 + len(parts)}I", VERSION, *map(len, parts.values()))
    file.writelines([header, *parts.values(), _checksum(header, *parts.values())])


def read_export(file: BinaryIO, key: MasterKey | None = None) -> Bundle:
    """The checksum shows that the file is whole, not who wrote it: validate the bytes before storing them."""
    parts = _read_parts(file)
    if parts.get("salt"):
        parts |= _decrypted(parts, key)
    try:
        name, created, updated = (parts[part].decode() for part in ("name", "created", "updated"))
        name = canonical_name(name)
        created, updated = (datetime.fromisoformat(time).isoformat() for time in (created, updated))
        fingerprints, consent = (
            tuple(_unpack(parts.get("fingerprints", b""))),
            parts.get("consent", b"").decode(),
        )
        world_id = digest(parts["world"]) if parts["world"] else parts["world_id"].decode()
    except (ValueError, KeyError, StoreError, struct.error) as error:
        raise FormatError(DAMAGED) from error
    record = ClientRecord(name, world_id, parts["voiceprint"], parts["enrolled"], created, updated)
    return Bundle(record, parts["world"], parts.get("calibration") or None, fingerprints, consent or None)


def _read_parts(file: BinaryIO) -> dict[str, bytes]:
    header = _read(file, len(MAGIC) + 4)
    if not header.startswith(MAGIC):
        raise FormatError("is not a Picasso client file; make one with `picasso clients export`")
    version = int.from_bytes(header[len(MAGIC) :], "little")
    if version > VERSION:
        raise FormatError(f"the client file has format {version}, from a newer release; upgrade Picasso")
    count = PARTS.get(version, 0)
    sizes = _read(file, 4 * count)
    lengths = struct.unpack(f"<{len(LIMITS)}I", sizes.ljust(4 * len(LIMITS), b"\0"))
    if not all(lengths[:5]) or any(map(int.__gt__, lengths, LIMITS.values())):
        raise FormatError(DAMAGED)
    parts = [_read(file, length) for length in lengths]
    checksum = _checksum(header, sizes, *parts)
    if _read(file, len(checksum) + 1) != checksum:
        raise FormatError(DAMAGED)
    return dict(zip(LIMITS, parts[:count], strict=False))


def _read(file: BinaryIO, size: int) -> bytes:
    """A pipe or a socket may give fewer bytes at a time than were asked for."""
    chunks = []
    while size and (chunk := file.read(size)):
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)


def _decrypted(parts: dict[str, bytes], key: MasterKey | None) -> dict[str, bytes]:
    if key is None:
        missing = "the client file is encrypted; set $PICASSO_KEY, or give the key's file"
        raise FormatError(missing, code="key-needed", settings=["key_file"])
    cipher, place = key.cipher(parts["salt"]), _place(parts)
    try:
        return {part: cipher.open(parts[part], part, place, what=part) for part in PERSONAL if part in parts}
    except DamagedRowError:
        wrong = "the client file is encrypted with another key, or was altered"
        raise FormatError(wrong, code="wrong-key", settings=["export_key_file"]) from None


def _place(parts: dict[str, bytes]) -> str:
    """Binds what is encrypted to the name and to all else that is not."""
    return " ".join(digest(content) for part, content in parts.items() if part not in PERSONAL)


def _unpack(packed: bytes) -> Iterator[Fingerprint]:
    end = 0
    while end < len(packed):
        enrolled, length = FINGERPRINT.unpack_from(packed, end)
        end += FINGERPRINT.size + length
        if not length or end > len(packed):
            raise ValueError("a fingerprint is cut off")
        yield Fingerprint(packed[end - length : end], enrolled)


def _checksum(*parts: bytes) -> bytes:
    checksum = hashlib.sha256()
    for part in parts:
        checksum.update(part)
    return checksum.digest()
