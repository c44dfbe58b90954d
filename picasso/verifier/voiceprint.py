"""What the store keeps of a client."""

from dataclasses import dataclass

from picasso import archive
from picasso.client import ClientModel

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class Voiceprint:
    password: ClientModel

    @staticmethod
    def from_bytes(data: bytes, *, name: str) -> "Voiceprint":
        return archive.loads(data, Voiceprint, kind="voiceprint", version=FORMAT_VERSION, name=name)

    def to_bytes(self) -> bytes:
        return archive.dumps(self, kind="voiceprint", version=FORMAT_VERSION)
