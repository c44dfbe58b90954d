"""The fast, small movements of a sound's spectrum, as 16 bits every 10 ms.

The words and the voice explain how a spectrum moves slowly. Nobody repeats how it trembles on the way, and
an editor that changes speed, tempo or pitch only stretches that along time or along frequency.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, Samples
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix

# A sound is measured every 5 ms. A word of 64 bits holds every second frame of 40 ms, with 16 bits for each.
HOP, WORD_FRAMES, _BITS = 40, 8, 16
# A sound is heard with its frequencies scaled by each of these, which undoes a change of pitch or speed.
WARPS = (1.0, 0.95, 1.05, 0.9, 1.1)
_WINDOW, _LOW_HZ, _HIGH_HZ = 256, 300, 3000
# The bands widen in proportion to their frequency plus this.
_KNEE_HZ = 2000
# Of a frame's mean over the bands. It is added to each, so that the valleys, which noise fills, move less.
_FLOOR = 0.03
# Shares of the loudest frame's power: below the first is silence, and above the second the voice is loud.
_SILENT, _LOUD = 10**-4.5, 10**-1.0
# A band counts if it has this share of its frame's mean, and so many times its own least power, the noise.
_MASKED, _NOISE = 0.001, 2.0

Words = NDArray[np.uint64]


@dataclass(frozen=True, eq=False)
class Movements:
    energies: NDArray[np.float32]  # (frames, warps, bands)

    @staticmethod
    def of(samples: Samples, warps: int = len(WARPS)) -> "Movements":
        slope = np.diff(np.pad(samples.astype(np.float32), (_WINDOW // 2 + 1, _WINDOW // 2)))
        spectra = np.fft.rfft(sliding_window_view(slope, _WINDOW)[::HOP] * _window())
        energies = (np.square(spectra.real) + np.square(spectra.imag)) @ _bands(warps)
        return Movements(energies.reshape(len(energies), warps, _BITS + 1))

    @cached_property
    def powers(self) -> NDArray[np.float32]:
        """(frames,): of the 40 ms that start at each frame, as a share of the most."""
        frames = np.pad(self.energies[:, 0].sum(axis=1), (0, WORD_FRAMES - 1))
        powers = np.convolve(frames, np.ones(WORD_FRAMES, np.float32), "valid")
        return powers / (powers.max() + np.float32(1e-30))

    @cached_property
    def words(self) -> Words:
        """(warps, frames): the word that starts at each frame."""
        floor = self.energies @ np.full(_BITS + 1, _FLOOR / (_BITS + 1), np.float32) + np.float32(1e-30)
        return _words(_bends(np.log(self.energies + floor[..., None])))

    @cached_property
    def audible(self) -> Words:
        """Which bits of the `words` are not those of silence, steady noise or the emptiness around a tone."""
        return self.above(_MASKED, _SILENT)

    def above(self, of_frame: float, of_most: float) -> Words:
        return _words(_above(self.energies, of_frame, of_most, _NOISE))

    def track(self, most: int) -> tuple[Words, NDArray[np.bool_]]:
        """What is kept: at most so many words end to end, with 0 for silence, and which of them are loud."""
        powers = self.powers[::WORD_FRAMES]
        words = np.where(powers > _SILENT, self.words[0, ::WORD_FRAMES], np.uint64(0))
        if not len(heard := np.flatnonzero(words)):
            return words[:0], np.zeros(0, bool)
        first, end = heard[0], heard[-1] + 1
        if end - first > most:
            first += np.convolve(np.sqrt(powers[first:end]), np.ones(most), "valid").argmax()
            end = first + most
        return words[first:end], powers[first:end] >= _LOUD * powers[first:end].max()


@cache
def _window() -> NDArray[np.float32]:
    return np.hanning(_WINDOW).astype(np.float32)


@cache
def _bands(warps: int) -> Matrix:
    edges = np.geomspace(_LOW_HZ + _KNEE_HZ, _HIGH_HZ + _KNEE_HZ, _BITS + 3) - _KNEE_HZ
    hertz, corners = np.fft.rfftfreq(_WINDOW, 1 / RATE), sliding_window_view(edges, 3)
    triangles = [np.interp(hertz, warp * each, [0, 1, 0]) for warp in WARPS[:warps] for each in corners]
    return Matrix(np.transpose(triangles))


@kernel
def _bends(levels: NDArray) -> NDArray:
    """(warps, frames): a bit for each band, set if it bends upwards in time more than the band below it.

    The bend is a second difference over 15 and 20 ms, which passes about 15 to 45 Hz. Gain and a line's
    response cancel in it.
    """
    frames, warps, bands = levels.shape
    bits, bend = np.zeros((warps, frames), np.uint64), np.empty(bands, np.float32)
    for frame in range(frames):
        a, b, c, d = max(frame - 4, 0), max(frame - 3, 0), min(frame + 3, frames - 1), min(frame + 4, frames - 1)
        for warp in range(warps):
            for band in range(bands):
                around = levels[a, warp, band] + levels[b, warp, band] + levels[c, warp, band]
                bend[band] = around + levels[d, warp, band] - np.float32(4) * levels[frame, warp, band]
            found = 0
            for band in range(_BITS):
                found |= (bend[band + 1] > bend[band]) << band
            bits[warp, frame] = found
    return bits


@kernel
def _above(energies: NDArray, of_frame: float, of_most: float, noise: float) -> NDArray:
    """(warps, frames): a bit for each pair of bands, set if the two stand above all three floors."""
    frames, warps, bands = energies.shape
    means, least = np.zeros(frames, np.float32), np.full((warps, _BITS), np.inf, np.float32)
    most = np.float32(0)
    for frame in range(frames):
        for band in range(bands):
            means[frame] += energies[frame, 0, band] / bands
        most = max(most, means[frame])
    for frame in range(0, frames - WORD_FRAMES, WORD_FRAMES):
        for warp in range(warps):
            for band in range(_BITS):
                total = np.float32(0)
                for at in range(frame, frame + WORD_FRAMES):
                    total += energies[at, warp, band] + energies[at, warp, band + 1]
                least[warp, band] = min(least[warp, band], total * noise / WORD_FRAMES)
    bits = np.zeros((warps, frames), np.uint64)
    for frame in range(frames):
        floor = np.float32(2 * of_frame * means[frame])
        for warp in range(warps if means[frame] > of_most * most else 0):
            found = 0
            for band in range(_BITS):
                pair = energies[frame, warp, band] + energies[frame, warp, band + 1]
                found |= (pair > max(floor, least[warp, band])) << band
            bits[warp, frame] = found
    return bits


def _words(bits: Words) -> Words:
    words = bits.copy()
    for frame in range(2, WORD_FRAMES, 2):
        words[:, :-frame] |= bits[:, frame:] << np.uint64(_BITS * frame // 2)
    return words
