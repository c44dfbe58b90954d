"""The layout of an exported client: a header with each part's length, the parts, and a SHA-256 of both."""

import hashlib
import re
import struct
from collections.abc import Callable
from typing import BinaryIO

from picasso.errors import FormatError
from picasso.formats.limits import (
    MAX_CALIBRATION_BYTES,
    MAX_NAME_LENGTH,
    MAX_VOICEPRINT_BYTES,
    MAX_WORLD_BYTES,
    NONCE_BYTES,
    SALT_BYTES,
    TAG_BYTES,
)
from picasso.output import Kind

Parts = dict[str, bytes]

MAGIC = b"PICASSO-CLIENT\r\n"
VERSION = 3
CLIENT_EXPORT = Kind("an exported client", re.escape(MAGIC))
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
DAMAGED = "the client file is truncated or damaged; export it again"


def write_parts(file: BinaryIO, parts: Parts) -> None:
    contents = [parts[name] for name in LIMITS]
    header = MAGIC + struct.pack(f"<{1 + len(contents)}I", VERSION, *map(len, contents))
    file.writelines([header, *contents, _checksum(header, *contents)])


def read_parts(file: BinaryIO, unseal: Callable[[Parts], Parts]) -> Parts:
    """All of today's parts, of which those that the file lacks are empty. `unseal` gets the file's own."""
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
    contents = [_read(file, length) for length in lengths[:count]]
    checksum = _checksum(header, sizes, *contents)
    if _read(file, len(checksum) + 1) != checksum:
        raise FormatError(DAMAGED)
    return dict.fromkeys(LIMITS, b"") | unseal(dict(zip(LIMITS, contents, strict=False)))


def _read(file: BinaryIO, size: int) -> bytes:
    """A pipe or a socket may give fewer bytes at a time than were asked for."""
    chunks = []
    while size and (chunk := file.read(size)):
        chunks.append(chunk)
        size -= len(chunk)
    return b"".join(chunks)


def _checksum(*parts: bytes) -> bytes:
    checksum = hashlib.sha256()
    for part in parts:
        checksum.update(part)
    return checksum.digest()
