"""Pitch and voicing, by normalised cross-correlation and a smoothest track."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE
from picasso.kernel import kernel

# Pitch is found at half the rate, below 1 kHz, where a telephone line still leaves several harmonics.
_HALF = RATE // 2
_LOW_PASS = (np.sinc(np.arange(-16, 17) / 4) * np.hamming(33) / 4).astype(np.float32)
_LAGS = np.arange(_HALF // 440, _HALF // 60 + 1)
_WINDOW = 112
# Every multiple of the period correlates as well as the period does, so longer lags pay a little.
_LAG_COST = 0.2
# The cost of a jump between frames, for each squared unit of log pitch.
_JUMP_COST = 6.0


def track_pitch(samples: NDArray, centres: NDArray) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """The pitch in Hz and the voicing (a correlation, up to 1) around each sample index of `centres`.

    The track goes on through unvoiced frames, where only its low voicing tells.
    """
    margin = _WINDOW + _LAGS[-1]
    low = np.convolve(np.pad(samples, 2 * margin + 16), _LOW_PASS, "valid")[::2].astype(np.float32)
    correlations = _correlate(low, centres // 2 + margin, _LAGS)
    log_lags = np.log(_LAGS)
    gains = correlations * (1 - _LAG_COST * _LAGS / _LAGS[-1]).astype(np.float32)
    best = _smoothest(gains, (_JUMP_COST * (log_lags[:, None] - log_lags) ** 2).astype(np.float32))
    # The top of the parabola through three lags gives the period between samples.
    inner = np.clip(best, 1, len(_LAGS) - 2)
    left, top, right = (correlations[np.arange(len(best)), inner + step] for step in (-1, 0, 1))
    shift = np.clip(0.5 * (right - left) / np.maximum(2 * top - left - right, 1e-3), -1, 1)
    return (_HALF / (_LAGS[inner] + shift)).astype(np.float32), np.maximum(top, 0)


@kernel(reorder=True)
def _correlate(samples: NDArray, centres: NDArray, lags: NDArray) -> NDArray:
    result = np.empty((len(centres), len(lags)), np.float32)
    for t in range(len(centres)):
        for j in range(len(lags)):
            start = centres[t] - (_WINDOW + lags[j]) // 2
            early, late = samples[start : start + _WINDOW], samples[start + lags[j] :]
            cross = first = second = np.float32(0)
            for i in range(_WINDOW):
                cross += early[i] * late[i]
                first += early[i] * early[i]
                second += late[i] * late[i]
            # Speech has a level of 1: the constant keeps a faint hum from counting as voiced.
            result[t, j] = cross / (np.sqrt(first * second) + np.float32(2e-4 * _WINDOW))
    return result


@kernel(reorder=True)
def _smoothest(gains: NDArray, jumps: NDArray) -> NDArray:
    frames, count = gains.shape
    totals = gains.copy()
    reach = np.empty(count, np.float32)
    for t in range(1, frames):
        reach[:] = -1e30
        for before in range(count):
            total = totals[t - 1, before]
            for j in range(count):
                value = total - jumps[before, j]
                reach[j] = value if value > reach[j] else reach[j]
        for j in range(count):
            totals[t, j] += reach[j]
    track = np.empty(frames, np.int64)
    for t in range(frames - 1, -1, -1):
        best = np.float32(-np.inf)
        track[t] = 0
        for j in range(count):
            value = totals[t, j] - jumps[track[t + 1], j] if t + 1 < frames else totals[t, j]
            if value > best:
                best, track[t] = value, j
    return track
