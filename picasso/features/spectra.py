"""The kernel from samples to band energies. It transforms 16 frames at a time, one in each lane."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.simd import (
    LANES,
    add,
    full,
    load,
    load_column,
    multiply,
    multiply_add,
    spread,
    store,
    subtract,
)

HOP, WINDOW, FFT = 80, 200, 256

# Even samples are the real parts and odd ones the imaginary parts of a transform of half the length.
_HALF = FFT // 2
_REAL, _IMAGINARY = 0, 1
_BIT_REVERSED = np.array([int(f"{n:07b}"[::-1], 2) for n in range(_HALF)])
_ANGLES = -2 * np.pi / FFT * np.arange(_HALF + 1)
_TURNS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1).astype(np.float32)


def band_energies(samples: NDArray, window: NDArray, filters: NDArray, spans: NDArray) -> NDArray[np.float32]:
    """(T, F): each frame's power spectrum through `filters` (F, FFT / 2 + 1), zero outside `spans` (F, 2).

    Samples that do not fill the last frame are left out, unless there is no other.
    """
    count = 1 + max(len(samples) - WINDOW, 0) // HOP
    hops = np.zeros((count + WINDOW // HOP, HOP), np.float32)
    hops.ravel()[: len(samples)] = samples[: hops.size]
    energies = np.empty((count, len(filters)), np.float32)
    _analyse(hops, window, filters, spans, _TURNS, energies)
    return energies


@kernel
def _analyse(
    hops: NDArray, window: NDArray, filters: NDArray, spans: NDArray, turns: NDArray, energies: NDArray
) -> None:
    points, power = np.empty((_HALF, 2, LANES), np.float32), np.empty((_HALF + 1, LANES), np.float32)
    band = np.empty((1, LANES), np.float32)
    for start in range(0, len(energies), LANES):
        size = min(LANES, len(energies) - start)
        for n in range(FFT):
            value = full(0.0)
            if n < WINDOW:
                value = multiply(load_column(hops, (start + n // HOP, n % HOP), size), spread(window, (n,)))
            store(points, (_BIT_REVERSED[n // 2], n % 2, 0), value)
        _transform(points, turns)
        _power(points, turns, power)
        for f in range(len(filters)):
            energy = full(0.0)
            for k in range(spans[f, 0], spans[f, 1]):
                energy = multiply_add(load(power, (k, 0)), spread(filters, (f, k)), energy)
            store(band, (0, 0), energy)
            for lane in range(size):
                energies[np.uintp(start + lane), f] = band[0, lane]


@inlined
def _transform(points: NDArray, turns: NDArray) -> None:
    """The radix-2 FFT, in place, of points in bit-reversed order."""
    span = 1
    while span < _HALF:
        step = _HALF // span
        for first in range(0, _HALF, 2 * span):
            for j in range(span):
                low, high = first + j, first + j + span
                x, y = load(points, (low, _REAL, 0)), load(points, (low, _IMAGINARY, 0))
                u, v = load(points, (high, _REAL, 0)), load(points, (high, _IMAGINARY, 0))
                u, v = _turned(u, v, turns, j * step)
                store(points, (low, _REAL, 0), add(x, u))
                store(points, (low, _IMAGINARY, 0), add(y, v))
                store(points, (high, _REAL, 0), subtract(x, u))
                store(points, (high, _IMAGINARY, 0), subtract(y, v))
        span *= 2


@inlined
def _power(points: NDArray, turns: NDArray, power: NDArray) -> None:
    """|X|² of the real signal: 2·X[k] = Z[k] + Z*[−k] − i·turn[k]·(Z[k] − Z*[−k])."""
    for k in range(_HALF + 1):
        here, mirror = k % _HALF, (_HALF - k) % _HALF
        a, b = load(points, (here, _REAL, 0)), load(points, (here, _IMAGINARY, 0))
        c, d = load(points, (mirror, _REAL, 0)), load(points, (mirror, _IMAGINARY, 0))
        u, v = _turned(add(b, d), subtract(c, a), turns, k)
        x, y = add(add(a, c), u), add(subtract(b, d), v)
        store(power, (k, 0), multiply(multiply_add(x, x, multiply(y, y)), full(0.25)))


@inlined
def _turned(x: Any, y: Any, turns: NDArray, k: int) -> tuple[Any, Any]:
    """(x + i·y)·turn[k]."""
    cosine, sine = spread(turns, (k, _REAL)), spread(turns, (k, _IMAGINARY))
    return subtract(multiply(x, cosine), multiply(y, sine)), multiply_add(x, sine, multiply(y, cosine))
