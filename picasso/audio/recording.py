"""The one form of audio that the rest of the engine sees."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.lazy import cached_property

RATE, WIDE_RATE = 8000, 16_000
MAX_SECONDS = 120

Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Recording:
    """Mono audio at 8 kHz.

    `samples` is (samples,) float32, with full scale 1 and no DC offset. `name` is for messages. `clipped`
    is the share of the original samples, before resampling, that sit in flat tops at the waveform's peak.
    `wide` is the same sound at 16 kHz, for outside networks, if its source had a higher rate than 8 kHz.
    """

    samples: Samples
    name: str = "recording"
    clipped: float = 0.0
    wide: Samples | None = None
    file_sha256: str | None = None  # in hex, if it is the whole of a file

    @property
    def seconds(self) -> float:
        return len(self.samples) / RATE

    def part(self, start: int, end: int) -> "Recording":
        """From one of its `samples` up to another."""
        wide = None if self.wide is None else self.wide[start * WIDE_RATE // RATE : end * WIDE_RATE // RATE]
        return Recording(self.samples[start:end], self.name, self.clipped, wide)

    @cached_property
    def digest(self) -> bytes:
        """A 16-byte hash of the samples, which does not depend on the file's name or container."""
        return hashlib.blake2b(self.samples.astype("<f4").tobytes(), digest_size=16).digest()
