"""Outside speaker networks, which hear samples and have a front end of their own."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, WIDE_RATE, Samples
from picasso.errors import FormatError, SettingError
from picasso.networks.graph import Graph
from picasso.networks.speech import Embedding
from picasso.numerics.matrix import Matrix

MAX_NETWORK_BYTES = 200_000_000
# Kaldi's filterbank at 16 kHz. The first 60 of its bands lie below 4 kHz.
_WINDOW, _HOP, _FFT, _BANDS, _NARROW_BANDS = 400, 160, 512, 80, 60
# A network of many strided layers needs this many frames. Fewer are repeated.
_MIN_FRAMES = 25


class Embedder(Protocol):
    @property
    def rate(self) -> int:
        """The rate that it asks for: 8,000 or 16,000 Hz."""

    def embed(self, samples: Samples, rate: int) -> Embedding:
        """`rate` is the one asked for, or 8,000 Hz where the recording has no more."""


@dataclass(frozen=True, eq=False)
class WeSpeaker:
    """A network in WeSpeaker's convention: Kaldi's filterbanks (1, T, 80) in, and a vector (1, E) out."""

    graph: Graph
    rate: int = WIDE_RATE

    def __post_init__(self) -> None:
        if self.rate not in (RATE, WIDE_RATE):
            raise SettingError(f"an embedder's rate is {self.rate}; give {RATE} or {WIDE_RATE}")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            if Path(path).stat().st_size > MAX_NETWORK_BYTES:
                raise SettingError(f"it is over {MAX_NETWORK_BYTES:,} bytes")
            embedder = cls(Graph(Path(path).read_bytes()))
            embedder.embed(np.zeros(WIDE_RATE, np.float32), WIDE_RATE)
        except OSError as error:
            raise FormatError(f"{path}: cannot be read: {error.strerror}; check the path") from error
        except SettingError as error:
            raise FormatError(f"{path}: is no ONNX network in WeSpeaker's convention: {error}") from error
        return embedder

    def embed(self, samples: Samples, rate: int) -> Embedding:
        vector = self.graph(self.input(self.bands(samples, rate), rate))[-1]
        if vector.ndim != 2 or len(vector) != 1:
            raise SettingError("its last output is not one vector for each recording")
        return Embedding(vector[0])

    @staticmethod
    def bands(samples: Samples, rate: int) -> NDArray[np.float32]:
        """(T, 80): its front end's frames."""
        return filterbanks(samples if rate == WIDE_RATE else soxr.resample(samples, rate, WIDE_RATE))

    @staticmethod
    def input(bands: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
        """(1, T or more, 80): what its graph takes, for any of the `bands` of samples at `rate`."""
        bands = bands - bands.mean(axis=0)
        if rate < WIDE_RATE:
            bands[:, _NARROW_BANDS:] = 0
        return np.resize(bands, (1, max(len(bands), _MIN_FRAMES), _BANDS))


def filterbanks(samples: Samples) -> NDArray[np.float32]:
    """(T, 80): log mel energies of 16 kHz `samples`, as Kaldi gives them with a Hamming window."""
    frames = sliding_window_view(np.pad(samples, (0, max(_WINDOW - len(samples), 0))), _WINDOW)[::_HOP]
    frames = 32768 * (frames - frames.mean(axis=1, keepdims=True))
    frames -= np.float32(0.97) * np.column_stack([frames[:, 0], frames[:, :-1]])
    power = np.abs(np.fft.rfft(frames * np.hamming(_WINDOW).astype(np.float32), _FFT)) ** 2
    return np.log(np.maximum(power @ _triangles(), np.finfo(np.float32).eps))


@cache
def _triangles() -> Matrix:
    mels = np.log1p(np.fft.rfftfreq(_FFT, 1 / WIDE_RATE) / 700)
    edges = np.linspace(np.log1p(20 / 700), mels[-1], _BANDS + 2)
    return Matrix(np.array([np.interp(mels, edges[i : i + 3], [0, 1, 0]) for i in range(_BANDS)]).T)
