"""Speech and pause, told apart by energy, and the signal quality that follows from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# The level of speech is that of this many loudest frames' quietest, so that no click can set it.
_LOUD_FRAMES = 8
# Below this mean square (-100 dB full scale) a frame is digital silence or a closed noise gate.
_SILENT = 1e-10
# Speech lies within this many dB of its level, and at least this many above the noise.
_RANGE_DB, _MARGIN_DB = 32.0, 7.0
# A burst counts as speech if it lasts this many frames and comes this close to the level.
_MIN_BURST, _BURST_DB = 4, 18.0
MAX_SNR_DB = 60.0


@dataclass(frozen=True, eq=False)
class Activity:
    speech: NDArray[np.bool_]  # (T,)
    level: float  # the mean square of loud speech
    snr_db: float  # 10·log10(mean energy of speech / mean energy of pauses)


def detect_speech(energy: NDArray) -> Activity:
    """Find the speech in frames whose mean squares are `energy` (T,)."""
    audible = np.sort(energy[energy > _SILENT])
    if len(audible) < _LOUD_FRAMES:
        return Activity(np.zeros(len(energy), bool), 1.0, 0.0)
    loud = audible[-_LOUD_FRAMES]
    noise = audible[len(audible) // 10]
    # A tightly cut word has no pause: its quiet end is not noise, so the margin gives way.
    threshold = max(loud * _ratio(-_RANGE_DB), min(noise * _ratio(_MARGIN_DB), np.sqrt(noise * loud)))
    speech = np.zeros(len(energy), bool)
    for start, end in runs(energy > threshold):
        if end - start >= _MIN_BURST and energy[start:end].max() >= loud * _ratio(-_BURST_DB):
            speech[start:end] = True
    if not speech.any():
        return Activity(speech, float(loud), 0.0)
    level = energy[speech & (energy >= loud * _ratio(-15))]
    return Activity(speech, float(np.minimum(level, 2 * loud).mean()), _snr_db(energy, speech))


def runs(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """(N, 2): the start and end of each stretch of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def widen(mask: NDArray[np.bool_], margin: int) -> NDArray[np.bool_]:
    """True within `margin` frames of a true value."""
    return np.convolve(mask, np.ones(2 * margin + 1))[margin : margin + len(mask)] > 0


def _snr_db(energy: NDArray, speech: NDArray[np.bool_]) -> float:
    # Frames beside speech hold its onset and decay, and silent ones say nothing of the noise under it.
    pauses = energy[~widen(speech, 5) & (energy > _SILENT)]
    if len(pauses) < 5:
        pauses = np.sort(energy[energy > _SILENT])[:3]
    # The upper quartile's worth of pauses is cut down to size: it holds the breaths and clicks.
    noise = np.minimum(pauses, np.sort(pauses)[3 * len(pauses) // 4]).mean()
    return float(np.clip(10 * np.log10(energy[speech].mean() / noise), 0, MAX_SNR_DB))


def _ratio(db: float) -> float:
    return 10 ** (db / 10)
