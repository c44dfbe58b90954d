"""Takes beeps, keys and chimes out of a recording, even from under the speech.

A voice never holds its pitch as an oscillator does. Where one frequency's phase turns at a constant rate
for long enough, a sinusoid is fitted to it and subtracted, which leaves the speech in that band as it was.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, Samples
from picasso.numerics.kernel import kernel
from picasso.settings import Bounded, within

_WINDOW, _HOP = 256, 128
_HANN = np.hanning(_WINDOW + 1)[:-1].astype(np.float32)
# A tone is followed this far beyond the frames in which it was found, and this many are taken out at most.
_REACH, _MOST = RATE // 2, 40


@dataclass(frozen=True)
class ToneRemover(Bounded):
    # A voice's lowest harmonics are its steadiest, and no signal tone lies among them.
    low_hz: float = within(330.0, 100, 3500)
    # A tone keeps within the share `drift` of its mean frequency for this many steps of 16 ms.
    steps: int = within(5, 3, 1000)
    drift: float = within(0.0012, 0, 0.01)
    range_db: float = within(28.0, 0, 100)  # below the loudest bin, a tone does no harm
    # Where a tone was this much louder than what is left, the rest is only the codec's noise, and goes too.
    alone_db: float = within(10.0, 3, 100)

    def __call__(self, samples: Samples) -> Samples:
        """The same array, if it holds no tone."""
        if len(samples) < _WINDOW + self.steps * _HOP:
            return samples
        spectra = np.fft.rfft(sliding_window_view(samples, _WINDOW)[::_HOP] * _HANN)
        lowest, drift = int(self.low_hz * _WINDOW / RATE), 2 * np.pi * self.drift * _HOP / _WINDOW
        tracks = _tracks(spectra, lowest, self.steps, drift, 10 ** (-self.range_db / 10))
        if not len(tracks):
            return samples
        rest = samples.copy()
        for band, first, last in tracks[np.argsort(tracks[:, 1] - tracks[:, 2])[:_MOST]].tolist():
            _subtract(rest, spectra[first : last + 1, band], band, first * _HOP)
        before, after = (np.convolve(each**2, _HANN, "same") for each in (samples, rest))
        return np.where(after * 10 ** (self.alone_db / 10) < before, np.float32(0), rest)


def _subtract(samples: Samples, track: NDArray, band: int, start: int) -> None:
    """In place. `track` holds one `band` of the frames from the sample `start` on."""
    steps, centre = np.arange(len(track)), 2 * np.pi * band / _WINDOW
    phases = np.unwrap(np.angle(track * np.exp(-1j * centre * _HOP * steps)))
    turn, decay = (np.polyfit(steps, each, 1)[0] / _HOP for each in (phases, np.log(np.abs(track))))
    end = start + _HOP * (len(track) - 1) + _WINDOW
    low, high = max(start - _REACH, 0), min(end + _REACH, len(samples))
    times, middle = np.arange(low, high) - start, (start + end) // 2 - low
    wave = np.exp(np.minimum(min(decay, 0) * times, 10) + 1j * (centre + turn) * times)
    # The first and last frames may hold the tone's edges.
    inner, heard = slice(start - low + _HOP, end - low - _HOP), samples[low:high]
    tone = (2 * np.vdot(wave[inner], heard[inner]) / np.vdot(wave[inner], wave[inner]) * wave).real
    # It begins and ends where subtracting it saves the most energy.
    saved = np.cumsum(tone * (2 * heard - tone))
    on, off = saved[:middle].argmin(), middle + saved[middle:].argmax()
    heard[on:off] -= tone[on:off]


@kernel
def _tracks(spectra: NDArray, lowest: int, steps: int, drift: float, share: float) -> NDArray:
    """(N, 3): the band, the first frame and the last of each run of peaks whose phase turns evenly."""
    frames, bands = spectra.shape
    power, loudest = np.empty((frames, bands), np.float32), 0.0
    for t in range(frames):
        for k in range(bands):
            power[t, k] = spectra[t, k].real ** 2 + spectra[t, k].imag ** 2
            loudest = max(loudest, power[t, k])
    found, count = np.empty((frames * bands // steps, 3), np.int64), 0
    for k in range(lowest, bands - 4):
        first, turns, lead = 0, 0j, 0.0
        for t in range(1, frames + 1):
            turn = 0j
            if t < frames and min(power[t, k], power[t - 1, k]) > share * loudest:
                turn = complex(spectra[t, k] * np.conj(spectra[t - 1, k]))
                turn /= abs(turn)
            off = turn * np.conj(turns)
            if turn != 0 and (turns == 0 or abs(math.atan2(off.imag, off.real)) < drift * k):
                turns += turn
                lead += power[t, k] - max(power[t, k - 1], power[t, k + 1]) * 0.999
                continue
            if t - 1 - first >= steps and lead > 0:
                found[count, 0], found[count, 1], found[count, 2] = k, first, t - 1
                count += 1
            first, turns, lead = (t - 1, turn, 0.0) if turn != 0 else (t, 0j, 0.0)
    return found[:count]
