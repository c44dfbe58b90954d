"""What the store keeps about a client, and the limits on it."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from picasso.errors import StoreError
from picasso.formats.limits import MAX_NAME_LENGTH

# A client keeps the fingerprints of its enrolment, and of this many later recordings.
MAX_FINGERPRINTS = 250


@dataclass(frozen=True)
class ClientSummary:
    """A client without its voiceprints. Times are ISO 8601, in UTC."""

    name: str
    world_id: str
    created: str
    updated: str


@dataclass(frozen=True)
class ClientRecord:
    """A client: `voiceprint` is the current one, and `enrolled` the one made at enrolment.

    `world_id` is the SHA-256, in hex, of the world model that made them. Times are ISO 8601, in UTC.
    `version` changes whenever the name is enrolled or imported anew, and `calibration_id` is the SHA-256
    of the calibration that replaces the world model's own, if one does.
    """

    name: str
    world_id: str
    voiceprint: bytes = field(repr=False)  # personal data stays out of logs and tracebacks
    enrolled: bytes = field(repr=False)
    created: str
    updated: str
    version: str = field(default="", compare=False, repr=False)
    calibration_id: str | None = field(default=None, compare=False)
    population_id: str | None = field(default=None, compare=False)  # of the cohort of that model's clients


class Fingerprint(NamedTuple):
    """What is remembered of a recording. One that enrolled the client is never pushed out by later ones."""

    content: bytes
    enrolled: bool = False


@dataclass(frozen=True)
class Bundle:
    """A client with all that it needs in another store. `world` is empty if its record only names it."""

    record: ClientRecord
    world: bytes = field(repr=False)
    calibration: bytes | None = field(default=None, repr=False)
    fingerprints: tuple[Fingerprint, ...] = field(default=(), repr=False)
    consent: str | None = None

    @staticmethod
    def new(name: str, voiceprint: bytes, world: bytes, fingerprints: Iterable[bytes] = ()) -> "Bundle":
        """A client that has just enrolled."""
        now = iso_time(time.time())
        record = ClientRecord(canonical_name(name), world_digest(world), voiceprint, voiceprint, now, now)
        return Bundle(record, world, None, tuple(Fingerprint(each, True) for each in fingerprints))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


# Every new client brings the same megabytes.
world_digest = lru_cache(1)(digest)


def tag_of(name: str) -> str:
    """What stands for a name outside the table of clients, so that stale rows do not spell it."""
    return digest(canonical_name(name).encode())[:32]


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def canonical_name(name: str) -> str:
    """The name in Unicode's form NFC, so that spellings which look the same are one client."""
    if not isinstance(name, str):
        fault = f"a client's name must be text, not {type(name).__name__}; pass it as a string"
    elif not name.strip():
        fault = "the client's name is empty; give a name"
    elif len(name := unicodedata.normalize("NFC", name)) > MAX_NAME_LENGTH:
        fault = f"{name[:20]!r}...: the name is over {MAX_NAME_LENGTH} characters; use a shorter one"
    elif re.search("[\ud800-\udfff]", name):
        fault = f"{name[:20]!r}: the name is not valid Unicode; give it in UTF-8"
    else:
        return name
    raise StoreError(fault, code="bad-name")


def check_size(what: str, content: bytes, limit: int) -> None:
    if not 0 < len(content) <= limit:
        raise StoreError(f"{what} has {len(content):,} bytes; the store takes 1 to {limit:,}")
