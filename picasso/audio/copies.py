"""Tells a copy of a recording from a new take.

A short hash of the harmonics finds the suspects, and their phases decide. A voiceprint keeps only the hashes.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, reduce
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.fingerprints import find_copies as find_copies
from picasso.audio.recording import Recording, Samples
from picasso.errors import SettingError
from picasso.numerics.matrix import Matrix

# A take has long faded from a model that has learned from so many later ones.
SLOTS, BITS = 64, 1024
# Two recordings may be one if at most this share of their bits differ: see docs/updates.md.
SAME = 0.33
# So many of the nearest are compared by their phases.
_SUSPECTS = 4
# A long window resolves the harmonics, whose exact course no speaker can repeat. The bins are those
# from 250 to 1750 Hz, which codecs keep best.
_WINDOW, _HOP, _LOW, _BINS = 1024, 512, 32, 192
# Time is folded onto a ring of this many frames, so padding or trimming a recording only turns the ring.
_RING = 16
# Of the loud frames' power. Detail below it is the line's, and not the take's.
_FLOOR = 0.003

_made: WeakKeyDictionary[Recording, NDArray[np.uint8]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """Those of the last recordings, the newest first. An empty slot is all zeros."""

    table: NDArray[np.uint8]

    def __post_init__(self) -> None:
        if self.table.shape[1:] != (BITS // 8,) or not len(self.table) or self.table.dtype != np.uint8:
            raise SettingError(f"fingerprints need slots of {BITS} bits")

    @classmethod
    def of(cls, recordings: Sequence[Recording]) -> "Fingerprints":
        """With `SLOTS` slots, or as many as these need."""
        return reduce(cls.plus, recordings, cls(np.zeros((max(SLOTS, len(recordings)), BITS // 8), np.uint8)))

    def plus(self, recording: Recording) -> "Fingerprints":
        return Fingerprints(np.vstack([_fingerprints(recording)[0], self.table[:-1]]))

    def distance(self, recording: Recording) -> float:
        """The share of bits that differ from the nearest fingerprint, at the best shift in time."""
        return float(_distances(self.table[self.table.any(axis=1)], recording).min(initial=1))

    def __contains__(self, recording: Recording) -> bool:
        """True for a copy, also at another gain or rate, through a lossy codec, padded or trimmed."""
        return self.distance(recording) <= SAME


def _distances(table: NDArray[np.uint8], recording: Recording) -> NDArray[np.float64]:
    differing = _fingerprints(recording).view(np.uint64) ^ table.view(np.uint64)[:, None]
    return np.bitwise_count(differing).sum(axis=2).min(axis=1) / BITS


def _fingerprints(recording: Recording) -> NDArray[np.uint8]:
    """(shifts, BITS / 8): the recording's own fingerprint, and those that it has at each shift in time."""
    if recording not in _made:
        rings = np.stack([_ring(recording.samples[start:]) for start in range(0, _HOP, _HOP // 4)])
        turns = (np.arange(_RING) + np.arange(_RING)[:, None]) % _RING
        _made[recording] = np.packbits(rings[:, turns].reshape(-1, _RING * _BINS) @ _planes() > 0, axis=1)
    return _made[recording]


def _ring(samples: Samples) -> NDArray[np.float32]:
    """(_RING, _BINS): the log spectrogram's slope in time and frequency, in which gain and line cancel."""
    frames = sliding_window_view(np.diff(np.pad(samples, _WINDOW)), _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))[:, _LOW : _LOW + _BINS + 1]) ** 2
    levels = np.log(power + _FLOOR * np.sort(power.mean(axis=1))[-2] + 1e-30)
    slopes = np.tanh(np.diff(np.diff(levels, axis=1), axis=0)).astype(np.float32)
    return np.pad(slopes, ((0, -len(slopes) % _RING), (0, 0))).reshape(-1, _RING, _BINS).sum(axis=0)


@cache
def _planes() -> Matrix:
    """Random hyperplanes. They come from a hash, since numpy's streams may change between releases."""
    random = hashlib.shake_128(b"picasso fingerprints").digest(_RING * _BINS * BITS // 8)
    return Matrix(np.unpackbits(np.frombuffer(random, np.uint8)).reshape(-1, BITS).view(np.int8) * 2 - 1)
