"""Kaldi's log mel filterbank, as the makers of each outside network feed it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, WIDE_RATE, Samples
from picasso.errors import SettingError
from picasso.numerics.matrix import Matrix

_WINDOWS = {"hamming": np.hamming, "povey": lambda size: np.hanning(size) ** 0.85}
# Each framework's window, and whether its networks are dithered.
_FRAMEWORKS = {"wespeaker": ("hamming", False), "3d-speaker": ("povey", True)}
_WINDOW_MS, _HOP_MS, _LOWEST_HZ = 25, 10, 20
_FULL_SCALE, _DITHERED_RMS = 32768, 0.05
# A network of many strided layers needs this many frames. Fewer are repeated.
_MIN_FRAMES = 25


@dataclass(frozen=True)
class Filterbank:
    """The defaults are WeSpeaker's, for a file that says nothing of itself.

    Telephone speech leaves the upper bands of a 16 kHz network empty. If it is `dithered`, they get the
    faint noise of a real recording, always the same, so that scores repeat. Otherwise they are set to 0.
    """

    rate: int = WIDE_RATE
    bands: int = 80
    window: str = "hamming"
    dithered: bool = False

    def __post_init__(self) -> None:
        if self.rate not in (RATE, WIDE_RATE):
            raise SettingError(f"it hears {self.rate} Hz, and not {RATE} or {WIDE_RATE}")
        if not 20 <= self.bands <= 128:
            raise SettingError(f"it takes {self.bands} values a frame, and not 20 to 128 filterbanks")
        if self.window not in _WINDOWS:
            raise SettingError(f"its window is {self.window!r}, and not {' or '.join(_WINDOWS)}")

    @classmethod
    def of(cls, metadata: Mapping[str, str], input_shape: list[int | str | None]) -> Self:
        """From the metadata that sherpa-onnx writes into its exports. What cannot be followed is refused.

        `normalize_samples` only scales the samples, which the subtraction of each band's mean undoes.
        """
        said = {key: value.strip().lower() for key, value in metadata.items() if value.strip()}
        if (framework := said.get("framework", "wespeaker")) not in _FRAMEWORKS:
            raise SettingError(f"its framework is {framework!r}, and not {' or '.join(_FRAMEWORKS)}")
        fixed = {
            "feature_normalize_type": "global-mean",
            "window_size_ms": str(_WINDOW_MS),
            "window_stride_ms": str(_HOP_MS),
        }
        for key, value in fixed.items():
            if said.get(key, value) != value:
                raise SettingError(f"its {key} is {said[key]!r}, and not {value!r}")
        if not (rate := said.get("sample_rate", str(WIDE_RATE))).isdecimal():
            raise SettingError(f"its sample_rate is {rate!r}, and not a whole number")
        if input_shape and (len(input_shape) != 3 or isinstance(input_shape[1], int)):
            raise SettingError(f"its input is {input_shape}, and not (batch, any number of frames, bands)")
        bands = input_shape[2] if input_shape and isinstance(input_shape[2], int) else cls.bands
        window, dithered = _FRAMEWORKS[framework]
        return cls(int(rate), bands, said.get("window_type", window), dithered)

    def __call__(self, samples: Samples, rate: int) -> NDArray[np.float32]:
        """(T, bands): the log energies of `samples` at any `rate`."""
        if rate != self.rate:
            samples = soxr.resample(samples, rate, self.rate)
        size, hop = self.rate * _WINDOW_MS // 1000, self.rate * _HOP_MS // 1000
        samples = np.pad(samples, (0, max(size - len(samples), 0)))
        if self.dithered:
            gain = np.float32(_DITHERED_RMS / (np.sqrt(np.square(samples).mean()) + 1e-9))
            samples = gain * samples + np.resize(_dither(), len(samples))
        frames = sliding_window_view(samples, size)[::hop]
        frames = _FULL_SCALE * (frames - frames.mean(axis=1, keepdims=True))
        frames -= np.float32(0.97) * np.column_stack([frames[:, 0], frames[:, :-1]])
        window, points, triangles = _layout(self)
        power = np.abs(np.fft.rfft(frames * window, points)) ** 2
        return np.log(np.maximum(power @ triangles, np.finfo(np.float32).eps))

    def input(self, bands: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
        """(1, T or more, bands): what a graph takes, for any of the frames of samples at `rate`."""
        bands = bands - bands.mean(axis=0)
        if rate < self.rate and not self.dithered:
            bands[:, np.count_nonzero(_edges(self)[1:-1] < _mel(rate / 2)) :] = 0
        return np.resize(bands, (1, max(len(bands), _MIN_FRAMES), self.bands))


def _mel(hertz: NDArray | float) -> NDArray:
    return np.log1p(np.divide(hertz, 700))


def _edges(bank: Filterbank) -> NDArray:
    return np.linspace(_mel(_LOWEST_HZ), _mel(bank.rate / 2), bank.bands + 2)


@cache
def _layout(bank: Filterbank) -> tuple[NDArray[np.float32], int, Matrix]:
    """The window, the size of the transform, and the bands' triangles."""
    size, edges = bank.rate * _WINDOW_MS // 1000, _edges(bank)
    points = 1 << size.bit_length()
    mels = _mel(np.fft.rfftfreq(points, 1 / bank.rate))
    triangles = np.array([np.interp(mels, edges[i : i + 3], [0, 1, 0]) for i in range(bank.bands)])
    return _WINDOWS[bank.window](size).astype(np.float32), points, Matrix(triangles.T)


@cache
def _dither() -> Samples:
    """One step of 16 bits. Voiceprints rest on it, so it comes from the generator that numpy has frozen."""
    return (np.random.RandomState(0).standard_normal(1 << 16) / _FULL_SCALE).astype(np.float32)
