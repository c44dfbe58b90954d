"""Speech and pause, told apart by energy, and the signal quality that follows from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import kernel

# The level of speech is that of this many loudest frames' quietest, so that no click can set it.
_LOUD_FRAMES = 8
# Below this mean square (-100 dB full scale) a frame is digital silence or a closed noise gate.
_SILENT = 1e-10
# Speech lies within this many dB of its level, and at least this many above the noise.
_RANGE_DB, _MARGIN_DB = 32.0, 7.0
# A burst counts as speech if it lasts this many frames and comes this close to the level.
_MIN_BURST, _BURST_DB = 4, 18.0
# With fewer frames of pause before and after the speech, a clip was cut tight or gated.
_MIN_PAUSE = 15
# How far the mean of a band's noise lies above its minimum.
_MINIMUM_BIAS = 3.0
# Some speech shows even in the minima, and more the cleaner it is. On development speech that was cut
# tight, an SNR of 14, 22 and 40 dB read as 10, 17 and 24.
_TIGHT_STRETCH = 1.35
MAX_SNR_DB = 60.0

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Activity:
    speech: Mask  # (T,)
    level: float  # the mean square of loud speech
    snr_db: float  # 10·log10(mean energy of speech / mean energy of pauses)


def detect_speech(bands: NDArray) -> Activity:
    """Find the speech in frames whose mean squares in each band are `bands` (T, F)."""
    energy = bands.sum(axis=1)
    audible = energy > _SILENT
    ordered = np.sort(energy[audible])
    if len(ordered) < _LOUD_FRAMES:
        return Activity(np.zeros(len(energy), bool), 1.0, 0.0)
    loud, quiet = float(ordered[-_LOUD_FRAMES]), float(ordered[len(ordered) // 10])
    speech = _bursts(energy, loud, quiet)
    if not speech.any():
        return Activity(speech, loud, 0.0)

    # Frames beside speech hold its onset and decay, and silent ones say nothing of the noise under it.
    near, stretch = widen(speech, 5), 1.0
    first, last = np.flatnonzero(near)[[0, -1]]
    if np.count_nonzero(audible[:first]) + np.count_nonzero(audible[last + 1 :]) >= _MIN_PAUSE:
        pauses = np.sort(energy[audible & ~near])
        # The loudest quarter is cut down to size: it holds the breaths and clicks.
        noise = float(np.minimum(pauses, pauses[3 * len(pauses) // 4]).mean())
    else:
        # The quietest frames are soft speech, not noise.
        noise, stretch = _noise_under_speech(bands, audible), _TIGHT_STRETCH
        speech = _bursts(energy, loud, min(quiet, noise))
    snr_db = min(max(stretch * 10 * np.log10(energy[speech].mean() / (noise + _SILENT)), 0), MAX_SNR_DB)
    level = np.minimum(energy[speech & (energy >= loud * _ratio(-_BURST_DB + 3))], 2 * loud)
    return Activity(speech, float(level.mean()) if len(level) else loud, float(snr_db))


def runs(mask: Mask) -> NDArray[np.intp]:
    """(N, 2): the start and end of each stretch of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


@kernel
def widen(mask: Mask, margin: int) -> Mask:
    """True within `margin` frames of a true value."""
    wide, latest = np.empty(len(mask), np.bool_), -2 * margin - 1
    for t in range(len(mask) + margin):
        if t < len(mask) and mask[t]:
            latest = t
        if t >= margin:
            wide[t - margin] = t - latest <= 2 * margin
    return wide


def _bursts(energy: NDArray, loud: float, noise: float) -> Mask:
    # In heavy noise the margin gives way, to halfway between the noise and the speech.
    threshold = max(loud * _ratio(-_RANGE_DB), min(noise * _ratio(_MARGIN_DB), np.sqrt(noise * loud)))
    speech = energy > threshold
    _drop_slight(speech, energy >= loud * _ratio(-_BURST_DB))
    return speech


@kernel
def _drop_slight(speech: Mask, strong: Mask) -> None:
    """Clear each stretch of `speech` that is short, or has no `strong` frame."""
    start, kept = 0, False
    for t in range(len(speech) + 1):
        if t < len(speech) and speech[t]:
            kept |= strong[t]
        else:
            for earlier in range(start, t):
                speech[earlier] = kept and t - start >= _MIN_BURST
            start, kept = t + 1, False


def _noise_under_speech(bands: NDArray, audible: Mask) -> float:
    """With no pause, the noise still shows in each band at moments when speech leaves that band empty."""
    whole = ~widen(~audible, 2)  # frames that reach into digital silence would pass for such moments
    inside = bands[whole if np.count_nonzero(whole) >= 3 else audible]
    return _MINIMUM_BIAS * float((inside[2:] + inside[1:-1] + inside[:-2]).min(axis=0).sum()) / 3


def _ratio(db: float) -> float:
    return 10 ** (db / 10)
