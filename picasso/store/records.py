"""What the store keeps about a client, and the limits on it."""

import unicodedata
from dataclasses import dataclass, field

from picasso.errors import StoreError

MAX_NAME_LENGTH = 256
MAX_VOICEPRINT_BYTES = 32_000_000
MAX_WORLD_BYTES = 256_000_000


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
    """

    name: str
    world_id: str
    voiceprint: bytes = field(repr=False)  # personal data stays out of logs and tracebacks
    enrolled: bytes = field(repr=False)
    created: str
    updated: str


def canonical_name(name: str) -> str:
    """The name in Unicode's form NFC, so that spellings which look the same are one client."""
    if not isinstance(name, str):
        raise StoreError(f"a client's name must be text, not {type(name).__name__}; pass it as a string")
    if not name.strip():
        raise StoreError("the client's name is empty; give a name")
    name = unicodedata.normalize("NFC", name)
    if len(name) > MAX_NAME_LENGTH:
        raise StoreError(
            f"{name[:20]!r}...: the name is over {MAX_NAME_LENGTH} characters; use a shorter one"
        )
    try:
        name.encode()
    except UnicodeEncodeError:
        raise StoreError(f"{name!r}: the name is not valid Unicode; give it in UTF-8") from None
    return name


def check_size(what: str, content: bytes, limit: int) -> None:
    if not 0 < len(content) <= limit:
        raise StoreError(f"{what} has {len(content):,} bytes; the store takes 1 to {limit:,}")
