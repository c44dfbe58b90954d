"""The phases of a recording in six bands, once its spectrum and its loudness have been flattened.

They follow the timing of each glottal pulse and the breath noise, which nobody can say twice. A loudspeaker,
a room or a codec turns the phases of a band and adds noise to them, but leaves their course.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, Samples

# The bands lie side by side from 250 Hz. Each is 500 Hz wide, so it takes 500 complex steps a second.
BANDS, STEP_RATE = 6, 500
# A block is 64 ms, and two bits for each of its steps fill one 64-bit word in each band.
BLOCK = 32
# A recording is compared at this many points in each step, since a copy may start at any sample.
FINE = 2
# Blocks with less than this share of the loudest block's power are pauses.
_PAUSE = 10**-2.5
# Of the power nearby. It keeps rounding errors in an empty part of the spectrum from being raised.
_FLOOR = 1e-6
_WINDOW, _HOP, _LOWEST_BIN = 512, 128, 16
_BINS = _WINDOW * STEP_RATE // RATE

Bands = NDArray[np.complex64]


class Sketch(NamedTuple):
    """What is kept of a sound: the quadrants of its phases, in its loudest blocks."""

    places: NDArray[np.int64]  # (blocks,): the blocks' numbers, rising, counted from the start of the sound
    words: NDArray[np.uint64]  # (blocks, BANDS): 32 signs of the real parts, then 32 of the imaginary parts


@dataclass(frozen=True, eq=False)
class Sound:
    flat: Bands  # (BANDS, steps * FINE), with every frequency at every moment equally loud
    spectra: NDArray  # (frames, bins)

    @staticmethod
    def of(samples: Samples) -> "Sound":
        slope = np.diff(np.pad(samples.astype(np.float32), (_WINDOW // 2 + 1, _WINDOW)))
        frames = sliding_window_view(slope, _WINDOW)[::_HOP] * _hann(_WINDOW)
        spectra = np.fft.rfft(frames, norm="forward")[:, _LOWEST_BIN : _LOWEST_BIN + BANDS * _BINS]
        power = spectra.real**2 + spectra.imag**2
        nearby = sliding_window_view(np.pad(power.mean(axis=1), 16), 33).max(axis=1)
        flat = spectra / np.sqrt(power + _FLOOR * nearby[:, None] + np.float32(1e-30))
        return Sound(_bands(flat), spectra)

    @cached_property
    def plain(self) -> Bands:
        """The same as `flat`, but as loud as it was."""
        return _bands(self.spectra)

    @cached_property
    def block_powers(self) -> NDArray[np.float64]:
        return (np.abs(_blocks(self.plain)) ** 2).sum(axis=(0, 2), dtype=float)

    def sketch(self, most: int) -> Sketch:
        """Of at most so many blocks. Silence has none."""
        powers = self.block_powers
        places = np.sort(np.argsort(-powers, kind="stable")[:most])
        places = places[powers[places] > _PAUSE * powers.max()]
        flat = _blocks(self.flat)[:, places]
        octets = np.packbits(np.concatenate([flat.real < 0, flat.imag < 0], axis=2), 2, bitorder="little")
        return Sketch(places, np.ascontiguousarray(octets.transpose(1, 0, 2)).view("<u8")[..., 0])


def _blocks(bands: Bands) -> Bands:
    """(BANDS, blocks, BLOCK): the first point of each step."""
    count = bands.shape[1] // (BLOCK * FINE)
    return bands[:, : count * BLOCK * FINE : FINE].reshape(BANDS, count, BLOCK)


def _bands(spectra: NDArray) -> Bands:
    """Overlap and add each band's bins. The hop turns a band's lowest bin by whole cycles."""
    size, laps = _BINS * FINE, _WINDOW // _HOP
    padded = np.zeros((len(spectra), BANDS, size), np.complex64)  # numpy's own padding is much slower
    padded[..., :_BINS] = spectra.reshape(len(spectra), BANDS, _BINS)
    frames = np.fft.ifft(padded) * _hann(size)
    parts = frames.reshape(len(spectra), BANDS, laps, -1).transpose(2, 1, 0, 3)
    bands = np.zeros((BANDS, len(spectra) + laps - 1, size // laps), np.complex64)
    for lap, part in enumerate(parts):
        bands[:, lap : lap + len(spectra)] += part
    return bands.reshape(BANDS, -1)


@cache
def _hann(size: int) -> NDArray[np.float32]:
    return np.hanning(size + 1)[:-1].astype(np.float32)
