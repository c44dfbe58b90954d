"""The hashes by which voiceprints of formats 1 and 2 knew their takes. They are read, and never written.

A hash is 1,024 random projections of the course of a recording's harmonics, as one bit each.
"""

import hashlib
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import Samples
from picasso.numerics.matrix import Matrix

BITS = 1024
# A long window resolves the harmonics. The bins are those from 250 to 1750 Hz, which codecs keep best.
_WINDOW, _HOP, _LOW, _BINS = 1024, 512, 32, 192
# Time is folded onto a ring of this many frames, so padding or trimming a recording only turns the ring.
_RING = 16
# Of the loud frames' power. The hashes were made with a tenth of it, but this hides the noise on a copy.
_FLOOR = 0.03


def distance(samples: Samples, hashes: bytes) -> float:
    """The share of bits that differ from the nearest of these joined hashes, at the best shift in time."""
    rings = np.stack([_ring(samples[start:]) for start in range(0, _HOP, _HOP // 4)])
    turns = (np.arange(_RING) + np.arange(_RING)[:, None]) % _RING
    shifted = np.packbits(rings[:, turns].reshape(-1, _RING * _BINS) @ _planes() > 0, axis=1)
    differing = shifted.view(np.uint64) ^ np.frombuffer(hashes, np.uint64).reshape(-1, 1, BITS // 64)
    return float(np.bitwise_count(differing).sum(axis=2).min() / BITS)


def _ring(samples: Samples) -> NDArray[np.float32]:
    """(_RING, _BINS): the log spectrogram's slope in time and frequency, in which gain and line cancel."""
    frames = sliding_window_view(np.diff(np.pad(samples, (_WINDOW, _WINDOW + 1))), _WINDOW)[::_HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))[:, _LOW : _LOW + _BINS + 1]) ** 2
    levels = np.log(power + _FLOOR * np.sort(power.mean(axis=1))[-2] + 1e-30)
    slopes = np.tanh(np.diff(np.diff(levels, axis=1), axis=0)).astype(np.float32)
    return np.pad(slopes, ((0, -len(slopes) % _RING), (0, 0))).reshape(-1, _RING, _BINS).sum(axis=0)


@cache
def _planes() -> Matrix:
    """Random hyperplanes. They come from a hash, since numpy's streams may change between releases."""
    random = hashlib.shake_128(b"picasso fingerprints").digest(_RING * _BINS * BITS // 8)
    return Matrix(np.unpackbits(np.frombuffer(random, np.uint8)).reshape(-1, BITS).view(np.int8) * 2 - 1)
