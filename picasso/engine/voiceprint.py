"""What the store keeps of a client."""

from collections.abc import Iterable
from dataclasses import dataclass

from picasso import archive
from picasso.audio import Recording
from picasso.audio.copies import Fingerprints
from picasso.client import ClientModel
from picasso.errors import SettingError
from picasso.formats import migration

FORMAT_VERSION = 2
# The name of a password's model, which no word has.
PASSWORD = ""


@dataclass(frozen=True, eq=False)
class Voiceprint:
    models: dict[str, ClientModel]  # a password's alone, or one for each word that may be prompted
    used: Fingerprints

    def __post_init__(self) -> None:
        if not self.models or (PASSWORD in self.models and len(self.models) > 1):
            raise SettingError("a voiceprint holds one password, or some words")

    @staticmethod
    def of(models: dict[str, ClientModel], used: Iterable[Recording] = ()) -> "Voiceprint":
        return Voiceprint(models, Fingerprints.of(list(used)))

    @property
    def prompted(self) -> bool:
        return PASSWORD not in self.models

    @property
    def transcriber(self) -> str:
        return next(iter(self.models.values())).phrase.transcriber

    @property
    def takes(self) -> float:
        """How many takes the password, or an average word, rests on."""
        return round(sum(model.takes for model in self.models.values()) / len(self.models), 1)

    @staticmethod
    def from_bytes(data: bytes, *, name: str) -> "Voiceprint":
        return archive.loads(
            data,
            Voiceprint,
            kind="voiceprint",
            version=FORMAT_VERSION,
            name=name,
            finite=True,
            migrations=migration.VOICEPRINT,
        )

    def to_bytes(self) -> bytes:
        return archive.dumps(self, kind="voiceprint", version=FORMAT_VERSION)
