"""Slides many sketches along a sound, 32 steps to an instruction, to find where each of them fits best."""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from picasso.audio.phases import BANDS, BLOCK, FINE
from picasso.numerics.kernel import kernel
from picasso.numerics.simd import intrinsic


@kernel
def search(flat: NDArray, places: NDArray, words: NDArray, bounds: NDArray) -> tuple[NDArray, NDArray]:
    """Each sketch's best rough score, and the step of `flat` at which it then starts.

    The sketches' blocks are joined, and `bounds` (sketches + 1,) divide them. None may be empty. The
    score is the mean over the bands of the correlation's magnitude, in standard deviations of chance.
    """
    straight, turned = _words(flat)
    length = straight.shape[1]
    scores, starts = np.zeros(len(bounds) - 1, np.float32), np.zeros(len(bounds) - 1, np.int64)
    for sketch in range(len(bounds) - 1):
        first, end = bounds[sketch], bounds[sketch + 1]
        latest = places[end - 1]
        lags = length + (latest - places[first]) * BLOCK
        total, inside = np.zeros(lags, np.float32), np.zeros(lags, np.float32)
        real, imaginary = np.empty(lags, np.int32), np.empty(lags, np.int32)
        for band in range(BANDS):
            for lag in range(lags):
                real[lag] = imaginary[lag] = 0
            for block in range(first, end):
                at = (latest - places[block]) * BLOCK
                _agree(words[block, band], straight[band], real[at:])
                _agree(words[block, band], turned[band], imaginary[at:])
            for lag in range(lags):
                x, y = np.float32(real[lag]), np.float32(imaginary[lag])
                total[lag] += math.sqrt(x * x + y * y)
        for block in range(first, end):
            covered = inside[(latest - places[block]) * BLOCK :]
            for step in range(length):
                covered[step] += 1
        best, starts[sketch] = np.float32(0), -places[first] * BLOCK
        for lag in range(lags):
            if total[lag] * total[lag] > best * inside[lag]:
                best, starts[sketch] = total[lag] * total[lag] / inside[lag], lag - latest * BLOCK
        scores[sketch] = math.sqrt(best / BLOCK) / BANDS
    return scores, starts


@kernel
def _agree(word: np.uint64, others: NDArray, sums: NDArray) -> None:
    for step in range(len(others)):
        sums[step] += BLOCK - _count_bits(word ^ others[step])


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
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(word), lambda context, builder, signature, values: builder.ctpop(values[0])
