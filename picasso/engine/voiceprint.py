"""What the store keeps of a client."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from picasso.client import ClientModel
from picasso.client.vectors import Vectors
from picasso.errors import SettingError

# The name of a password's model, which no word has.
PASSWORD = ""
# A take has long faded from a model that has learned from so many later ones.
_MARKS, _MARK_BYTES = 256, 8


@dataclass(frozen=True, eq=False)
class Voiceprint:
    models: dict[str, ClientModel]  # a password's alone, or one for each word that may be prompted
    # The marks of the last recordings that it learned from, the newest first, and then rows of zeros.
    marks: NDArray[np.uint8] = field(default_factory=lambda: np.zeros((_MARKS, _MARK_BYTES), np.uint8))
    inherited: tuple[bytes, ...] = ()  # what else stands for such recordings in the memory of them
    strangeness: float | None = None  # of its enrolment's sound; see engine/strangeness.py
    # By voice: what it heard in whole strings of words, which are as long as an answer is.
    strings: dict[str, Vectors] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.models or (PASSWORD in self.models and len(self.models) > 1):
            raise SettingError("a voiceprint holds one password, or some words")
        if self.marks.shape[1:] != (_MARK_BYTES,) or self.marks.dtype != np.uint8:
            raise SettingError(f"a recording's mark has {_MARK_BYTES} bytes")

    @property
    def learned(self) -> tuple[bytes, ...]:
        """What stands for each recording that it learned from."""
        return (*self.inherited, *(row.tobytes() for row in self.marks[self.marks.any(axis=1)]))

    def knowing(self, marks: Iterable[bytes]) -> "Voiceprint":
        new = np.frombuffer(b"".join(marks), np.uint8).reshape(-1, _MARK_BYTES)[::-1]
        return replace(self, marks=np.vstack([new, self.marks])[:_MARKS])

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
