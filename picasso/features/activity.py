"""Speech and pause, told apart by energy, and the signal quality that follows from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import kernel
from picasso.settings import Bounded, within

# Below this mean square (-100 dB full scale) a frame is digital silence or a closed noise gate.
_SILENT = 1e-10
MAX_SNR_DB = 60.0

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Activity:
    speech: Mask  # (T,)
    level: float  # the mean square of loud speech
    snr_db: float  # 10·log10(mean energy of speech / mean energy of pauses)


@dataclass(frozen=True)
class SpeechDetector(Bounded):
    # The level of speech is that of this many loudest frames' quietest, so that no click can set it.
    loud_frames: int = within(8, 3, 100)
    # Speech lies within `range_db` of its level, and at least `margin_db` above the noise.
    range_db: float = within(32.0, 10, 100)
    margin_db: float = within(7.0, 0, 30)
    # A burst counts as speech if it lasts this many frames and comes this close to the level.
    burst_frames: int = within(4, 1, 100)
    burst_db: float = within(18.0, 3, 100)
    # With fewer frames of pause before and after the speech, a clip was cut tight or gated.
    pause_frames: int = within(15, 1, 1000)
    # How far the mean of a band's noise lies above its minimum.
    minimum_bias: float = within(3.0, 1, 100)
    # Some speech shows even in the minima, and more the cleaner it is, so a tight clip's SNR reads low.
    tight_stretch: float = within(1.35, 1, 10)

    def __call__(self, bands: NDArray) -> Activity:
        """Find the speech in frames whose mean squares in each band are `bands` (T, F)."""
        energy = bands.sum(axis=1)
        audible = energy > _SILENT
        ordered = np.sort(energy[audible])
        if len(ordered) < self.loud_frames:
            return Activity(np.zeros(len(energy), bool), 1.0, 0.0)
        loud, quiet = float(ordered[-self.loud_frames]), float(ordered[len(ordered) // 10])
        speech = self._bursts(energy, loud, quiet)
        if not speech.any():
            return Activity(speech, loud, 0.0)

        # Frames beside speech hold its onset and decay, and silent ones say nothing of the noise under it.
        near, stretch = widen(speech, 5), 1.0
        first, last = np.flatnonzero(near)[[0, -1]]
        if np.count_nonzero(audible[:first]) + np.count_nonzero(audible[last + 1 :]) >= self.pause_frames:
            pauses = np.sort(energy[audible & ~near])
            # The loudest quarter is cut down to size: it holds the breaths and clicks.
            noise = float(np.minimum(pauses, pauses[3 * len(pauses) // 4]).mean())
        else:
            # The quietest frames are soft speech, not noise.
            noise, stretch = self.minimum_bias * _minima(bands, audible), self.tight_stretch
            speech = self._bursts(energy, loud, min(quiet, noise))
        snr_db = min(max(stretch * 10 * np.log10(energy[speech].mean() / (noise + _SILENT)), 0), MAX_SNR_DB)
        level = np.minimum(energy[speech & (energy >= loud * _ratio(3 - self.burst_db))], 2 * loud)
        return Activity(speech, float(level.mean()) if len(level) else loud, float(snr_db))

    def _bursts(self, energy: NDArray, loud: float, noise: float) -> Mask:
        # In heavy noise the margin gives way, to halfway between the noise and the speech.
        above_noise = min(noise * _ratio(self.margin_db), np.sqrt(noise * loud))
        speech = energy > max(loud * _ratio(-self.range_db), above_noise)
        _drop_slight(speech, energy >= loud * _ratio(-self.burst_db), self.burst_frames)
        return speech


def runs(mask: Mask) -> NDArray[np.intp]:
    """(N, 2): the start and end of each stretch of true values."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)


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


@kernel
def _drop_slight(speech: Mask, strong: Mask, shortest: int) -> None:
    """Clear each stretch of `speech` that is short, or has no `strong` frame."""
    start, kept = 0, False
    for t in range(len(speech) + 1):
        if t < len(speech) and speech[t]:
            kept |= strong[t]
        else:
            for earlier in range(start, t):
                speech[earlier] = kept and t - start >= shortest
            start, kept = t + 1, False


def _minima(bands: NDArray, audible: Mask) -> float:
    """With no pause, the noise still shows in each band at moments when speech leaves that band empty."""
    whole = ~widen(~audible, 2)  # frames that reach into digital silence would pass for such moments
    inside = bands[whole if np.count_nonzero(whole) >= 3 else audible]
    return float((inside[2:] + inside[1:-1] + inside[:-2]).min(axis=0).sum()) / 3


def _ratio(db: float) -> float:
    return 10 ** (db / 10)
