"""A new room, noise and line for every crop that a network learns from.

They are made on mel energies, so no crop goes through the front end again.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import Samples
from picasso.features import FrontEnd
from picasso.networks.speech import INPUT_SCALE, INPUT_SHIFT, pitch_input

MAX_SNR_DB = 30
# The share of noises that are babble. The others are steady, with a random slope and bumps.
_BABBLE = 0.4
# The size of each cosine of an equaliser, for a `colour` of 1. The first would only change the gain.
_RIPPLE = np.array([0, 1.3, 1, 0.8, 0.6, 0.5, 0.3, 0.3])
# A crop's speech has this mean energy, where its loud frames have 1.
_SPEECH_ENERGY = 0.7

Floats = NDArray[np.float32]


class Harshness(NamedTuple):
    noise: float  # the share of crops that get noise
    min_snr_db: float
    colour: float  # the size of the random equaliser, in nepers
    telephone: float  # the share that get a telephone's band edges
    room: float  # the share that get reverberation


class Augmenter:
    def __init__(
        self, front_end: FrontEnd, crowd: Samples, harshness: Harshness, rng: np.random.Generator
    ) -> None:
        self._floor, self._hertz = front_end.floor, front_end.centres
        self._harshness, self._rng = harshness, rng
        bands = np.arange(front_end.filters) + 0.5
        self._cosines = np.cos(np.pi / front_end.filters * np.outer(np.arange(len(_RIPPLE)), bands))
        white = rng.standard_normal(len(crowd), np.float32)
        # White noise and babble: their energies (2, N, F), and their pitch inputs (2, N, 2).
        self._noises, self._pitches = map(
            np.stack, zip(*(_hear(front_end, x) for x in (white, crowd)), strict=True)
        )

    def __call__(self, crops: NDArray) -> Floats:
        """`crops` (B, T, F + 2) are stretches of `network_input`, and so is the result."""
        crops, rng, harshness = crops.astype(np.float32), self._rng, self._harshness
        energies = np.maximum(np.exp(crops[..., :-2] * INPUT_SCALE - INPUT_SHIFT) - self._floor, 0)
        rows = rng.random(len(crops)) < harshness.room
        energies[rows] += self._echoes(energies[rows])
        rows = rng.random(len(crops)) < harshness.noise
        energies[rows], crops[rows, :, -2:] = self._in_noise(energies[rows], crops[rows, :, -2:])
        energies *= self._line(energies)[:, None]
        crops[..., :-2] = (np.log(energies + self._floor) + INPUT_SHIFT) / INPUT_SCALE
        for crop in crops[: len(crops) // 4]:  # a few bands are hidden
            start = rng.integers(len(self._floor))
            crop[:, :-2][:, start : start + rng.integers(7)] = 0
        return crops

    def _echoes(self, energies: Floats) -> Floats:
        count, frames, _ = energies.shape
        seconds = self._rng.uniform(0.1, 0.6, (count, 1, 1))
        below_db = self._rng.uniform(3, 18, (count, 1, 1))
        decay, lags = 10 ** (-0.06 / seconds), np.arange(frames)[:, None] - np.arange(frames) - 1
        tails = (lags >= 0) * decay ** np.abs(lags) * (1 - decay) * 10 ** (-below_db / 10)
        tails[tails < 1e-9] = 0  # denormal numbers are slow
        flutter = self._noises[0, self._stretches(count, frames)] / self._noises[0].mean(axis=0)
        return tails.astype(np.float32) @ energies * flutter

    def _in_noise(self, energies: Floats, pitch: Floats) -> tuple[Floats, Floats]:
        (count, frames, bands), rng = energies.shape, self._rng
        babble = rng.random((count, 1)) < _BABBLE
        chosen = babble.astype(np.intp), self._stretches(count, frames)
        slopes = rng.uniform(-0.2, 1.8, (count, 1)) * np.log2(self._hertz / 500)
        shapes = (rng.normal(0, 0.6, (count, len(_RIPPLE))) @ self._cosines - slopes) / np.where(babble, 4, 1)
        noise = self._noises[chosen] * np.exp(shapes, dtype=np.float32)[:, None]
        wanted = _SPEECH_ENERGY * 10 ** (-rng.uniform(self._harshness.min_snr_db, MAX_SNR_DB, count) / 10)
        noise *= (wanted / noise.sum(axis=2).mean(axis=1)).astype(np.float32)[:, None, None]
        # The pitch tracker follows whichever is louder in the lower bands.
        speech, other = (each[..., : bands // 2].sum(axis=2, keepdims=True) for each in (energies, noise))
        share = speech / (speech + other)
        return energies + noise, share * pitch + (1 - share) * self._pitches[chosen]

    def _line(self, energies: Floats) -> Floats:
        """(B, F): gains that leave each crop about as loud as it was, as the front end would."""
        rng, count = self._rng, len(energies)
        gains = np.exp(rng.normal(0, self._harshness.colour, (count, len(_RIPPLE))) * _RIPPLE @ self._cosines)
        low = 1 + (rng.uniform(80, 380, (count, 1)) / self._hertz) ** rng.uniform(4, 10, (count, 1))
        high = 1 + (self._hertz / rng.uniform(3100, 4000, (count, 1))) ** 40
        gains /= np.where(rng.random((count, 1)) < self._harshness.telephone, low * high, 1)
        spectra = energies.sum(axis=1) + 1e-9
        levels = spectra.sum(axis=1) / (spectra * gains).sum(axis=1) * np.exp(rng.normal(0, 0.25, count))
        return (gains * levels[:, None]).astype(np.float32)

    def _stretches(self, count: int, frames: int) -> NDArray[np.intp]:
        length = self._noises.shape[1]
        return (self._rng.integers(length, size=(count, 1)) + np.arange(frames)) % length


def _hear(front_end: FrontEnd, noise: Samples) -> tuple[Floats, Floats]:
    """Every frame's energies and pitch inputs. `analyse` would leave out what it takes for pauses."""
    energies = front_end.mel_energies(noise)
    return energies, pitch_input(front_end.pitch(noise / noise.std(), np.arange(len(energies))))
