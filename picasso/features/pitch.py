"""Pitch and voicing, by normalised cross-correlation and a smoothest track."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE
from picasso.lazy import cached_property
from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.simd import LANES, full, load, maximum, multiply_add, spread, store, subtract, total
from picasso.settings import Bounded, within

# Pitch is found at half the rate, below 1 kHz, where a telephone line still leaves several harmonics.
_HALF = RATE // 2
_LOW_PASS = (np.sinc(np.arange(-16, 17) / 4) * np.hamming(33) / 4).astype(np.float32)
_WINDOW = 7 * LANES


@dataclass(frozen=True)
class PitchTracker(Bounded):
    low_hz: int = within(60, 30, 150)
    high_hz: int = within(440, 200, 1000)
    # Every multiple of the period correlates as well as the period does, so longer lags pay a little.
    lag_cost: float = within(0.2, 0, 1)
    # The cost of a jump between frames, for each squared unit of log pitch.
    jump_cost: float = within(6.0, 0, 1000)

    def __call__(self, samples: NDArray, centres: NDArray) -> NDArray[np.float32]:
        """(2, T): the pitch in Hz and the voicing (a correlation, up to 1) around the rising `centres`.

        The track goes on through unvoiced frames, where only its low voicing tells.
        """
        lags, gains, jumps = self._tables
        margin = _WINDOW + lags[-1]
        padded = np.zeros(len(samples) + 4 * margin + len(_LOW_PASS) - 1, np.float32)
        padded[2 * margin + len(_LOW_PASS) // 2 :][: len(samples)] = samples
        low = _halve(padded[::2].copy(), padded[1::2].copy())
        correlations = _correlate(low, centres // 2 + margin, lags)
        return _refine(correlations, _smoothest(correlations * gains, jumps), lags)

    @cached_property
    def _tables(self) -> tuple[NDArray, NDArray, NDArray]:
        """The lags, each one's gain, and the cost of each jump (from, to), padded to whole vectors."""
        lags = np.arange(_HALF // self.high_hz, _HALF // self.low_hz + 1)
        jumps = np.zeros((len(lags), -(-len(lags) // LANES) * LANES), np.float32)
        jumps[:, : len(lags)] = self.jump_cost * (np.log(lags)[:, None] - np.log(lags)) ** 2
        return lags, (1 - self.lag_cost * lags / lags[-1]).astype(np.float32), jumps


@kernel
def _halve(even: NDArray, odd: NDArray) -> NDArray:
    """Every second sample after the low-pass filter, wherever that lies wholly on the signal."""
    low = np.empty(len(even) - len(_LOW_PASS) // 2, np.float32)
    for tap in range(len(_LOW_PASS)):
        source, weight = (odd if tap % 2 else even)[tap // 2 :], _LOW_PASS[tap]
        for n in range(min(len(low), len(source))):
            low[n] = weight * source[n] + (low[n] if tap else np.float32(0))
    return low


@kernel
def _correlate(samples: NDArray, centres: NDArray, lags: NDArray) -> NDArray:
    result = np.empty((len(centres), len(lags)), np.float32)
    # The energy of the window that starts at each sample serves many lags and frames.
    energies, known = np.empty(len(samples), np.float32), 0
    for t in range(len(centres)):
        earliest = centres[t] - (_WINDOW + lags[-1]) // 2
        for start in range(max(known, earliest), earliest + lags[-1] + 1):
            energies[start] = _product(samples, start, start)
        known = earliest + lags[-1] + 1
        for j in range(len(lags)):
            early = np.uintp(centres[t] - (_WINDOW + lags[j]) // 2)
            late = early + np.uintp(lags[j])
            # Speech has a level of 1: the constant keeps a faint hum from counting as voiced.
            scale = np.sqrt(energies[early] * energies[late]) + np.float32(2e-4 * _WINDOW)
            result[t, j] = _product(samples, np.intp(early), np.intp(late)) / scale
    return result


@inlined
def _product(samples: NDArray, early: int, late: int) -> float:
    sums = full(0.0)
    for i in range(0, _WINDOW, LANES):
        sums = multiply_add(load(samples, (early + i,)), load(samples, (late + i,)), sums)
    return total(sums)


@kernel
def _smoothest(gains: NDArray, jumps: NDArray) -> NDArray:
    frames, count = gains.shape
    totals = np.empty((frames, jumps.shape[1]), np.float32)
    for t in range(frames):
        for j in range(0, jumps.shape[1], LANES):
            reach = full(-1e30 if t else 0.0)
            for before in range(count if t else 0):
                reach = maximum(subtract(spread(totals, (t - 1, before)), load(jumps, (before, j))), reach)
            store(totals, (t, j), reach)
        for j in range(count):
            totals[t, j] += gains[t, j]
    track = np.empty(frames, np.int64)
    for t in range(frames - 1, -1, -1):
        best = np.float32(-np.inf)
        track[t] = 0
        for j in range(count):
            value = totals[t, j] - jumps[track[t + 1], j] if t + 1 < frames else totals[t, j]
            if value > best:
                best, track[t] = value, j
    return track


@kernel
def _refine(correlations: NDArray, track: NDArray, lags: NDArray) -> NDArray:
    """(2, T): hertz and voicing. A parabola through three lags gives the period between samples."""
    result = np.empty((2, len(track)), np.float32)
    for t in range(len(track)):
        j = min(max(track[t], 1), len(lags) - 2)
        left, top, right = correlations[t, j - 1], correlations[t, j], correlations[t, j + 1]
        shift = 0.5 * (right - left) / max(2 * top - left - right, 1e-3)
        result[0, t], result[1, t] = _HALF / (lags[j] + min(max(shift, -1.0), 1.0)), max(top, 0.0)
    return result
