"""Slides many sketches along a sound, 32 steps to an instruction, to find where each of them fits best."""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from picasso.audio.fingerprints.phases import BANDS, BLOCK, FINE
from picasso.numerics.kernel import kernel
from picasso.numerics.simd import intrinsic


@kernel
def search(
    flat: NDArray, places: NDArray, words: NDArray, firsts: NDArray, ends: NDArray
) -> tuple[NDArray, NDArray]:
    """Each sketch's best rough score, and the step of `flat` at which it then starts.

    A sketch's blocks are those from one of `firsts` up to one of `ends`, and it has at least one. The
    score is the mean over the bands of the correlation's magnitude, in standard deviations of chance.
    """
    straight, turned = _words(flat)
    length = straight.shape[1]
    scores, starts = np.zeros(len(firsts), np.float32), np.zeros(len(firsts), np.int64)
    for sketch in range(len(scores)):
        first, end = firsts[sketch], ends[sketch]
        # Unsigned indices cannot count from the end, which lets the loops vectorise.
        offsets = np.empty(end - first, np.uint64)
        for block in range(first, end):
            offsets[block - first] = (places[end - 1] - places[block]) * BLOCK
        lags = length + (places[end - 1] - places[first]) * BLOCK
        totals, counts = np.zeros(lags, np.float32), np.zeros(lags, np.int64)
        for band in range(BANDS):
            for block in range(first, end):
                word, at = words[block, band], offsets[block - first]
                for step in range(length):
                    # The real part is summed in the low half of a count, and the imaginary in the high.
                    real = BLOCK - count_bits(word ^ straight[band, step])
                    imaginary = BLOCK - count_bits(word ^ turned[band, step])
                    counts[at + np.uint64(step)] += real + (imaginary << 32)
            for lag in range(lags):
                x, y = np.float32(np.int32(counts[lag])), np.float32(np.int32(counts[lag] + (1 << 31) >> 32))
                totals[lag] += math.sqrt(x * x + y * y)
                counts[lag] = 0
        for at in offsets:
            for step in range(length):
                counts[at + np.uint64(step)] += BLOCK
        best, best_lag = np.float32(0), lags - length
        for lag in range(lags):
            if totals[lag] * totals[lag] > best * np.float32(counts[lag]):
                best, best_lag = totals[lag] * totals[lag] / np.float32(counts[lag]), lag
        scores[sketch], starts[sketch] = math.sqrt(best) / BANDS, best_lag - places[end - 1] * BLOCK
    return scores, starts


@kernel
def _words(flat: NDArray) -> tuple[NDArray, NDArray]:
    """The word of the block that starts at each step, and the same turned by a quarter of a cycle."""
    steps, one, half = flat.shape[1] // FINE, np.uint64(1), np.uint64(BLOCK)
    straight = np.empty((BANDS, max(steps - BLOCK + 1, 0)), np.uint64)
    turned = np.empty((BANDS, straight.shape[1]), np.uint64)
    for band in range(BANDS):
        real = imaginary = np.uint64(0)
        for step in range(steps):
            value = flat[band, step * FINE]
            real = real >> one | np.uint64(value.real < 0) << half - one
            imaginary = imaginary >> one | np.uint64(value.imag < 0) << half - one
            if step >= BLOCK - 1:
                straight[band, step - BLOCK + 1] = real | imaginary << half
                turned[band, step - BLOCK + 1] = imaginary | ~real << half
    return straight, turned


@intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """The set bits of a word, inside a kernel."""
    return types.int64(word), lambda context, builder, signature, values: builder.ctpop(values[0])
