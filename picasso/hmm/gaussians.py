"""The kernels that evaluate Gaussian mixtures.

A weighted log density is `constant − Σ z²` with `z = scale·x + shift`. That is two multiply-adds for
each dimension, as many as the usual product with [x, x²], but it has no large terms that cancel.
Kernels work on 16 frames at a time, so the log-sum-exp runs down the lanes for any mixture size.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.simd import (
    LANES,
    add,
    exp,
    full,
    inverse_root,
    load,
    load_column,
    log,
    maximum,
    multiply,
    multiply_add,
    prefetch,
    spread,
    store,
    subtract,
    total,
    totals,
)

# Gaussians at a time: enough independent sums to keep the multipliers busy, few enough for 16 registers.
_GROUP = 4
# A finite stand-in for log 0, because the log-sum-exp subtracts one density from another.
_NOTHING = -1e30
# A Gaussian further than this below the best is held there, clear of the slow subnormal numbers.
_NEGLIGIBLE = -60.0
_SCALE, _SHIFT = 0, 1


@kernel
def pack(weights: NDArray, means: NDArray, variances: NDArray) -> tuple[NDArray, NDArray]:
    """Scales and shifts (M, K', 2, D') and constants (M, K'), padded to whole groups and vectors."""
    count, gaussians, dimensions = means.shape
    rows, width = -(-gaussians // _GROUP) * _GROUP, -(-dimensions // LANES) * LANES
    factors = np.empty((count, rows, 2, width), np.float32)
    constants = np.empty((count, rows), np.float32)
    for m in range(count):
        for k in range(rows):
            # The padding has variance ½ and mean 0, which add nothing to the logs or to Σ z².
            for i in range(0, width, LANES):
                store(factors, (m, k, _SCALE, i), full(0.5))
                store(factors, (m, k, _SHIFT, i), full(0.0))
            constants[m, k] = _NOTHING
            if k < gaussians and weights[m, k] > 0:
                for i in range(dimensions):
                    factors[m, k, _SCALE, i], factors[m, k, _SHIFT, i] = variances[m, k, i], -means[m, k, i]
                logs = full(0.0)
                for i in range(0, width, LANES):
                    scale = multiply(inverse_root(load(factors, (m, k, _SCALE, i))), full(math.sqrt(0.5)))
                    store(factors, (m, k, _SCALE, i), scale)
                    store(factors, (m, k, _SHIFT, i), multiply(scale, load(factors, (m, k, _SHIFT, i))))
                    logs = add(logs, log(scale))
                constants[m, k] = math.log(weights[m, k]) + total(logs) - dimensions * math.log(math.pi) / 2
    return factors, constants


@kernel
def pad(frames: NDArray) -> tuple[NDArray, bool]:
    """Frames (T, D) as (T, D'), with zeros up to whole vectors; and whether all are finite."""
    count, dimensions = frames.shape
    width = -(-dimensions // LANES) * LANES
    padded = np.empty((count, width), np.float32)
    probe = full(0.0)
    for t in range(count):
        store(padded, (t, width - LANES), full(0.0))
        for i in range(dimensions):
            padded[t, i] = frames[t, i]
    for t in range(count):
        zeros = full(0.0)
        for i in range(0, width, LANES):
            zeros = multiply_add(load(padded, (t, i)), full(0.0), zeros)  # 0·x is NaN unless x is finite
        probe = add(probe, zeros)
    return padded, total(probe) == 0


@kernel
def evaluate_all(
    factors: NDArray, constants: NDArray, frames: NDArray, dimensions: int, margins: NDArray, scores: NDArray
) -> None:
    """Fill `scores` (T, M) with log densities.

    Mixture m is not needed in the first `margins[m, 0]` frames and the last `margins[m, 1]`, and may
    get −inf there.
    """
    count = len(frames)
    columns = np.empty((dimensions, LANES), np.float32)
    block = np.empty((constants.shape[1] + 2, LANES), np.float32)
    for start in range(0, count, LANES):
        size = min(LANES, count - start)
        _transpose(frames, start, size, columns)
        for m in range(scores.shape[1]):
            if start + size > margins[m, 0] and start < count - margins[m, 1]:
                _across_frames(factors, constants, m, columns, block)
                _log_sum_exp(block)
            else:
                store(block, (len(block) - 1, 0), full(-np.inf))
            for lane in range(size):
                scores[np.uintp(start + lane), m] = block[-1, lane]


@kernel
def evaluate_along(
    factors: NDArray,
    constants: NDArray,
    frames: NDArray,
    emitters: NDArray,
    sums: NDArray,
    posteriors: NDArray,
) -> None:
    """Add to `sums` (T,) each frame's log density under the mixture `emitters[t]`.

    `posteriors` (T, K) is filled, unless it has no columns.
    """
    count = len(frames)
    columns = np.empty((frames.shape[1], LANES), np.float32)
    block = np.empty((constants.shape[1] + 2, LANES), np.float32)
    for start in range(0, count, LANES):
        size = min(LANES, count - start)
        # A large mixture does not fit the nearest cache, so frames that share one read it together.
        alike = 1
        while len(block) > 32 and alike < size and emitters[start + alike] == emitters[start]:
            alike += 1
        if alike == LANES:
            _transpose(frames, start, size, columns)
            _across_frames(factors, constants, np.intp(emitters[start]), columns, block)
        else:
            _across_dimensions(factors, constants, frames, emitters, start, size, block)
        _log_sum_exp(block)
        for lane in range(size):
            sums[np.uintp(start + lane)] += block[-1, lane]
        for lane in range(size if posteriors.shape[1] else 0):
            share = np.float32(1) / block[-2, lane]
            for k in range(posteriors.shape[1]):
                posteriors[np.uintp(start + lane), k] = block[k, lane] * share


@kernel
def evaluate_side_by_side(
    factors: NDArray, constants: NDArray, frames: NDArray, emitters: NDArray, densities: NDArray
) -> None:
    """Fill `densities` (T, 16) as `evaluate_along` would, for 16 models that each have a lane.

    `factors` are (M, K', 2, D, 16), and `constants` are (M, K', 16).
    """
    block = np.empty((constants.shape[1] + 2, LANES), np.float32)
    for t in range(len(frames)):
        m = np.uintp(emitters[t])
        for k in range(0, constants.shape[1], _GROUP):
            a = b = c = d = full(0.0)
            for i in range(factors.shape[3]):
                x = spread(frames, (t, i))
                a = _step(a, x, load(factors, (m, k, _SCALE, i, 0)), load(factors, (m, k, _SHIFT, i, 0)))
                b = _step(
                    b, x, load(factors, (m, k + 1, _SCALE, i, 0)), load(factors, (m, k + 1, _SHIFT, i, 0))
                )
                c = _step(
                    c, x, load(factors, (m, k + 2, _SCALE, i, 0)), load(factors, (m, k + 2, _SHIFT, i, 0))
                )
                d = _step(
                    d, x, load(factors, (m, k + 3, _SCALE, i, 0)), load(factors, (m, k + 3, _SHIFT, i, 0))
                )
            for j, squares in enumerate((a, b, c, d)):
                store(block, (k + j, 0), subtract(load(constants, (m, k + j, 0)), squares))
        _log_sum_exp(block)
        store(densities, (t, 0), load(block, (len(block) - 1, 0)))


@inlined
def _transpose(frames: NDArray, start: int, size: int, columns: NDArray) -> None:
    for i in range(len(columns)):
        store(columns, (i, 0), load_column(frames, (start, i), size))


@inlined
def _across_frames(factors: NDArray, constants: NDArray, m: int, columns: NDArray, block: NDArray) -> None:
    """The densities `block[k]` of 16 frames (D, 16) under each Gaussian of mixture m."""
    for k in range(0, constants.shape[1], _GROUP):
        a = b = c = d = full(0.0)
        for i in range(len(columns)):
            x = load(columns, (i, 0))
            a = _step(a, x, spread(factors, (m, k, _SCALE, i)), spread(factors, (m, k, _SHIFT, i)))
            b = _step(b, x, spread(factors, (m, k + 1, _SCALE, i)), spread(factors, (m, k + 1, _SHIFT, i)))
            c = _step(c, x, spread(factors, (m, k + 2, _SCALE, i)), spread(factors, (m, k + 2, _SHIFT, i)))
            d = _step(d, x, spread(factors, (m, k + 3, _SCALE, i)), spread(factors, (m, k + 3, _SHIFT, i)))
        store(block, (k, 0), subtract(spread(constants, (m, k)), a))
        store(block, (k + 1, 0), subtract(spread(constants, (m, k + 1)), b))
        store(block, (k + 2, 0), subtract(spread(constants, (m, k + 2)), c))
        store(block, (k + 3, 0), subtract(spread(constants, (m, k + 3)), d))


@inlined
def _across_dimensions(
    factors: NDArray,
    constants: NDArray,
    frames: NDArray,
    emitters: NDArray,
    start: int,
    size: int,
    block: NDArray,
) -> None:
    """The densities `block[k]` of 16 frames, each under the Gaussians of its own mixture."""
    for lane in range(size):
        m = np.uintp(emitters[start + lane])
        for group in range(constants.shape[1] // _GROUP):
            k = group * _GROUP
            a = b = c = d = full(0.0)
            for part in range(frames.shape[1] // LANES):
                i = part * LANES
                x = load(frames, (start + lane, i))
                # A left-right path comes to the next mixture soon. Each frame fetches a quarter of it.
                prefetch(factors, (m + np.uintp(1), k + lane % _GROUP, _SCALE, i))
                prefetch(factors, (m + np.uintp(1), k + lane % _GROUP, _SHIFT, i))
                a = _step(a, x, load(factors, (m, k, _SCALE, i)), load(factors, (m, k, _SHIFT, i)))
                b = _step(b, x, load(factors, (m, k + 1, _SCALE, i)), load(factors, (m, k + 1, _SHIFT, i)))
                c = _step(c, x, load(factors, (m, k + 2, _SCALE, i)), load(factors, (m, k + 2, _SHIFT, i)))
                d = _step(d, x, load(factors, (m, k + 3, _SCALE, i)), load(factors, (m, k + 3, _SHIFT, i)))
            squares = totals(a, b, c, d)
            for j in range(_GROUP):
                block[k + j, lane] = constants[m, k + j] - squares[j]


@inlined
def _step(squares: Any, x: Any, scale: Any, shift: Any) -> Any:
    z = multiply_add(x, scale, shift)
    return multiply_add(z, z, squares)


@inlined
def _log_sum_exp(block: NDArray) -> None:
    """From log densities in all rows but two: exp(density − peak), their sum, and the log-sum-exp."""
    rows = len(block) - 2
    peak, mass = full(_NOTHING), full(0.0)
    for k in range(rows):
        peak = maximum(load(block, (k, 0)), peak)
    for k in range(rows):
        share = exp(maximum(subtract(load(block, (k, 0)), peak), full(_NEGLIGIBLE)))
        store(block, (k, 0), share)
        mass = add(mass, share)
    store(block, (rows, 0), mass)
    store(block, (rows + 1, 0), add(peak, log(mass)))
