"""The fast, small movements of a sound's spectrum, as 16 bits every 10 ms.

The words and the voice explain how a spectrum moves slowly. Nobody repeats how it trembles on the way, and
an editor that changes speed, tempo or pitch only stretches that along time or along frequency.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, Samples
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix

# A sound has a frame every 5 ms. A word of 64 bits spans 8 frames, and holds the bits of every second one.
_HOP, WORD_FRAMES, _BITS = 40, 8, 16
# A sound is heard with its frequencies scaled by each of these, which undoes a change of pitch or speed.
WARPS = (1.0, 0.95, 1.05, 0.9, 1.1)
_WINDOW, _LOW_HZ, _HIGH_HZ = 256, 300, 3000
# The corners of 17 triangular bands, which widen in proportion to their frequency plus 2 kHz.
BAND_HZ = np.geomspace(_LOW_HZ + 2000, _HIGH_HZ + 2000, _BITS + 3) - 2000
# Of a frame's mean over the bands. It is added to each, so that the valleys, which noise fills, move less.
_FLOOR = 0.03
# A sound's level is the power that so many frames exceed, so that a bang does not make the voice faint.
_LEVEL_FRAMES = 40
# Shares of that level: below the first is silence, and above the second the sound is loud.
_SILENT, _LOUD = 1e-4, 0.15

Words = NDArray[np.uint64]


class Track(NamedTuple):
    """What is kept of a sound's movements."""

    words: Words  # end to end, with 0 for silence
    loud: NDArray[np.bool_]


class Movements(NamedTuple):
    words: Words  # (warps, frames): the word that starts at each frame, or 0 in silence
    powers: NDArray[
        np.float32
    ]  # (frames,): of each word's span, as a share of the sound's level, and at most 1

    @staticmethod
    def of(samples: Samples, warps: int = len(WARPS)) -> "Movements":
        slope = np.diff(np.pad(samples.astype(np.float32), (_WINDOW // 2 + 1, _WINDOW // 2)))
        spectra = np.fft.rfft(sliding_window_view(slope, _WINDOW)[::_HOP] * _window(), norm="forward")
        energies = (np.square(spectra.real) + np.square(spectra.imag)) @ _bands(warps)
        powers = np.convolve(energies[:, -1], np.ones(WORD_FRAMES, np.float32))[WORD_FRAMES - 1 :]
        level = np.sort(powers)[-1 - min(_LEVEL_FRAMES, len(powers) // 4)] + np.float32(1e-30)
        powers = np.minimum(powers, level) / level
        words = _words(_bends(np.log(energies + np.float32(1e-30)), warps))
        return Movements(words * (powers > _SILENT), powers)

    @staticmethod
    def from_track(track: Track) -> "Movements":
        """As much as a track still tells, so that another can be laid along it."""
        frames = track.words.astype("<u8").view("<u2").repeat(2).astype(np.uint64)
        words = _words(frames[None]) * (track.words > 0).repeat(WORD_FRAMES)
        return Movements(words, track.loud.repeat(WORD_FRAMES).astype(np.float32))

    def track(self, most: int) -> Track:
        """Without the silence around it. Of more than so many words, the loudest run is kept."""
        words, powers = self.words[0, ::WORD_FRAMES], self.powers[::WORD_FRAMES]
        heard = np.flatnonzero(words)
        first, end = (heard[0], heard[-1] + 1) if len(heard) else (0, 0)
        if end - first > most:
            first += np.convolve(np.sqrt(powers[first:end]), np.ones(most), "valid").argmax()
            end = first + most
        return Track(words[first:end], powers[first:end] > _LOUD)


@cache
def _window() -> NDArray[np.float32]:
    return np.hanning(_WINDOW).astype(np.float32)


@cache
def _bands(warps: int) -> Matrix:
    """From the spectrum of a sound's slope to each warp's bands with their floor, and last to its power."""
    hertz, corners, rows = np.fft.rfftfreq(_WINDOW, 1 / RATE), sliding_window_view(BAND_HZ, 3), []
    for warp in WARPS[:warps]:
        triangles = np.array([np.interp(hertz, warp * each, [0, 1, 0]) for each in corners])
        rows.append(triangles + _FLOOR * triangles.mean(axis=0))
    power = ((hertz >= _LOW_HZ) & (hertz <= _HIGH_HZ)) * _LOW_HZ / np.maximum(hertz, _LOW_HZ)
    return Matrix(np.vstack([*rows, power]).T)


@kernel
def _bends(levels: NDArray, warps: int) -> NDArray:
    """(warps, frames): a bit for each band, set if its level bends upwards more than that of the band below.

    The bend is a second difference over 15 and over 20 ms, which passes about 15 to 45 Hz. Gain and a
    line's response cancel in it.
    """
    last = len(levels) - 1
    bits, bends = np.zeros((warps, len(levels)), np.uint64), np.empty(levels.shape[1], np.float32)
    for frame in range(len(levels)):
        a, b, c = levels[max(frame - 4, 0)], levels[max(frame - 3, 0)], levels[frame]
        d, e = levels[min(frame + 3, last)], levels[min(frame + 4, last)]
        for band in range(len(bends)):
            bends[band] = a[band] + b[band] + d[band] + e[band] - np.float32(4) * c[band]
        for warp in range(warps):
            own, found = bends[warp * (_BITS + 1) :], 0
            for band in range(_BITS):
                found |= (own[band + 1] > own[band]) << band
            bits[warp, frame] = found
    return bits


def _words(bits: Words) -> Words:
    words = bits.copy()
    for frame in range(2, WORD_FRAMES, 2):
        words[:, :-frame] |= bits[:, frame:] << np.uint64(_BITS * frame // 2)
    return words
