"""Remembers which recordings a model rests on, in fixed space, with no audio and no features."""

import hashlib
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray

from picasso.features import FRAMES_PER_SECOND, Frames

SLOTS, BITS = 256, 512
# Two recordings are one if at most this share of their bits differ: see docs/updates.md.
SAME = 0.25
# Time is folded onto a ring of this many frames, so padding or trimming a recording only turns the ring.
_RING, _BANDS = 64, 32


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Those of the last `SLOTS` recordings, the newest first. An empty slot is all zeros."""

    table: NDArray[np.uint8] = field(default_factory=lambda: np.zeros((SLOTS, BITS // 8), np.uint8))

    def plus(self, frames: Frames) -> "Fingerprints":
        return Fingerprints(np.vstack([np.packbits(_ring(frames).ravel() @ _planes() > 0), self.table[:-1]]))

    def distance(self, frames: Frames) -> float:
        """The share of bits that differ from the nearest fingerprint, at the best turn of the ring."""
        turns = (np.arange(_RING) + np.arange(_RING)[:, None]) % _RING
        signs = np.sign(_ring(frames)[turns].reshape(_RING, -1) @ _planes())
        known = np.unpackbits(self.table[self.table.any(axis=1)], axis=1).astype(np.float32) * 2 - 1
        return float(1 - (signs @ known.T).max(initial=-BITS) / BITS) / 2

    def __contains__(self, frames: Frames) -> bool:
        """True for a copy, also at another gain or rate, through a lossy codec, padded or trimmed."""
        return self.distance(frames) <= SAME


def _ring(frames: Frames) -> NDArray[np.float32]:
    """(_RING, _BANDS): the loud parts' fine detail in time and frequency, which no speaker can repeat."""
    bands = np.linspace(0.1, 0.9, _BANDS + 1) * frames.spectrum.shape[1]
    spectrum = frames.spectrum[:, bands.astype(int)]
    detail = np.diff(spectrum, axis=1)
    detail = detail[2:] - detail[:-2]
    loud = np.clip((np.minimum(spectrum[1:-1, 1:], spectrum[1:-1, :-1]) + 9) / 4, 0, 1)
    ring = np.zeros((_RING, _BANDS), np.float32)
    np.add.at(ring, (frames.times[1:-1] * FRAMES_PER_SECOND).astype(int) % _RING, np.tanh(2 * detail) * loud)
    return ring


@cache
def _planes() -> NDArray[np.float32]:
    """Random hyperplanes. They come from a hash, since numpy's streams may change between releases."""
    random = hashlib.shake_128(b"picasso fingerprints").digest(_RING * _BANDS * BITS // 8)
    return np.unpackbits(np.frombuffer(random, np.uint8)).reshape(-1, BITS).astype(np.float32) * 2 - 1
