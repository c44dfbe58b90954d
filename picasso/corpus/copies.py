"""Which of a corpus's takes are copies of one another, found without comparing every pair."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.fingerprints import find_copies
from picasso.audio.recording import RATE, Recording, Samples

Vectors = NDArray[np.float32]

_WINDOW = 4096  # long enough to resolve the harmonics' exact course
_BINS = slice(250 * _WINDOW // RATE, 1500 * _WINDOW // RATE)  # the band that codecs keep best
_SMOOTHING = 7  # bins; anything broader is the line's or the voice's, and not the take's
_FLOOR = 0.003  # of the mean power; detail below it is noise
# Takes whose signatures correlate less than this are not worth comparing.
MIN_LIKENESS = 0.4
# Every pair is compared only within a leaf of this many takes, in each of several random trees.
LEAF, _TREES = 4096, 16


def confirmed_copies(recordings: Mapping[int, Recording]) -> dict[int, int]:
    """Among a few numbered recordings, each copy that `enroll` would find, and the one that it copies."""
    rows = list(recordings)
    pairs = find_copies(recordings.values()) if len(rows) > 1 else ()
    return {rows[later]: rows[earlier] for later, earlier in pairs}


def signature(samples: Samples) -> Vectors:
    """A unit vector of the mean spectrum's fine detail, which padding, gain and a line hardly change."""
    frames = sliding_window_view(np.diff(np.pad(samples, _WINDOW)), _WINDOW)[:: _WINDOW // 4]
    spectra = np.fft.rfft(frames * np.hanning(_WINDOW).astype(np.float32))[:, _BINS]
    power = np.square(np.abs(spectra)).mean(axis=0)
    levels = np.log(power + _FLOOR * power.mean() + 1e-30)
    around = sliding_window_view(levels, _SMOOTHING)
    detail = around[:, _SMOOTHING // 2] - around.mean(axis=1)
    return (detail / (np.linalg.norm(detail) + 1e-12)).astype(np.float32)


def suspects(numbered: Mapping[int, Vectors]) -> list[tuple[int, int]]:
    """(later, earlier): each of N signatures with the most alike before it. Time grows as N log N."""
    if not (rows := sorted(numbered)):
        return []
    signatures = np.array([numbered[row] for row in rows])
    likeness, nearest = np.full(len(signatures), MIN_LIKENESS), np.full(len(signatures), -1)
    rng = np.random.default_rng(0)
    for _ in range(1 if len(signatures) <= LEAF else _TREES):
        for leaf in _leaves(signatures, np.arange(len(signatures)), rng):
            vectors = signatures[leaf]
            alike = np.tril(vectors @ vectors.T, -1)
            best = alike.max(axis=1)
            closer = best > likeness[leaf]
            likeness[leaf[closer]], nearest[leaf[closer]] = best[closer], leaf[alike.argmax(axis=1)[closer]]
    return [(rows[later], rows[earlier]) for later, earlier in enumerate(nearest) if earlier >= 0]


def _leaves(signatures: Vectors, rows: NDArray, rng: np.random.Generator) -> Iterator[NDArray]:
    """Halve the rows along random directions, so that alike signatures tend to stay together."""
    if len(rows) <= LEAF:
        yield np.sort(rows)
        return
    direction = rng.standard_normal(signatures.shape[1], np.float32)
    for half in np.array_split(rows[np.argsort(signatures[rows] @ direction)], 2):
        yield from _leaves(signatures, half, rng)
