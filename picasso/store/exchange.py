"""A client to the parts of an exported file, sealed if there is a key, and back."""

import os
import struct
from collections.abc import Iterator
from datetime import datetime
from typing import BinaryIO

from picasso.errors import FormatError, StoreError
from picasso.formats.export import DAMAGED, Parts, read_parts, write_parts
from picasso.formats.limits import SALT_BYTES
from picasso.store.database import DamagedRowError
from picasso.store.records import Bundle, ClientRecord, Fingerprint, canonical_name, digest
from picasso.store.sealing import PLAIN, MasterKey

PERSONAL = ("voiceprint", "enrolled", "fingerprints", "consent")
FINGERPRINT = struct.Struct("<?I")  # whether it enrolled the client, and its length


def write_export(file: BinaryIO, bundle: Bundle, key: MasterKey | None = None) -> None:
    record, salt = bundle.record, os.urandom(SALT_BYTES) if key else b""
    packed = (FINGERPRINT.pack(first, len(content)) + content for content, first in bundle.fingerprints)
    parts = {
        "name": record.name.encode(),
        "created": record.created.encode(),
        "updated": record.updated.encode(),
        "voiceprint": record.voiceprint,
        "enrolled": record.enrolled,
        "world": bundle.world,
        "calibration": bundle.calibration or b"",
        "fingerprints": b"".join(packed),
        "salt": salt,
        "world_id": record.world_id.encode(),
        "consent": (bundle.consent or "").encode(),
    }
    cipher, place = key.cipher(salt) if key else PLAIN, _place(parts)
    write_parts(file, parts | {part: cipher.seal(parts[part], part, place) for part in PERSONAL})


def read_export(file: BinaryIO, key: MasterKey | None = None) -> Bundle:
    """The checksum shows that the file is whole, not who wrote it: validate the bytes before storing them."""
    parts = read_parts(file, lambda found: found | _decrypted(found, key) if found.get("salt") else found)
    try:
        name, consent = canonical_name(parts["name"].decode()), parts["consent"].decode()
        times = [datetime.fromisoformat(parts[part].decode()).isoformat() for part in ("created", "updated")]
        fingerprints = tuple(_unpack(parts["fingerprints"]))
        world_id = digest(parts["world"]) if parts["world"] else parts["world_id"].decode()
    except (ValueError, StoreError, struct.error) as error:
        raise FormatError(DAMAGED) from error
    if not world_id:
        raise FormatError(DAMAGED)
    record = ClientRecord(name, world_id, parts["voiceprint"], parts["enrolled"], times[0], times[1])
    return Bundle(record, parts["world"], parts["calibration"] or None, fingerprints, consent or None)


def _decrypted(parts: Parts, key: MasterKey | None) -> Parts:
    if key is None:
        missing = "the client file is encrypted; set $PICASSO_KEY, or give the key's file"
        raise FormatError(missing, code="key-needed", settings=["key_file"])
    cipher, place = key.cipher(parts["salt"]), _place(parts)
    try:
        return {part: cipher.open(parts[part], part, place, what=part) for part in PERSONAL if part in parts}
    except DamagedRowError:
        wrong = "the client file is encrypted with another key, or was altered"
        raise FormatError(wrong, code="wrong-key", settings=["export_key_file"]) from None


def _place(parts: Parts) -> str:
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
