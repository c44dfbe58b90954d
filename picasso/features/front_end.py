"""Samples to frames. The same samples always give the same frames, whatever their gain."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE
from picasso.errors import SettingError
from picasso.features.activity import SpeechDetector, widen
from picasso.features.pitch import PitchTracker
from picasso.features.spectra import FFT, HOP, WINDOW, band_energies
from picasso.lazy import cached_property
from picasso.numerics.kernel import kernel
from picasso.numerics.matrix import Matrix
from picasso.settings import Bounded, within

FRAMES_PER_SECOND = RATE // HOP


@dataclass(frozen=True, eq=False)
class Frames:
    """The T frames of a recording that hold speech or lie near it. There are none if it has no speech."""

    cepstra: NDArray[np.float32]  # (T, D) with Δ and ΔΔ
    spectrum: NDArray[np.float32]  # (T, F) log mel energies, relative to the level of speech
    pitch: NDArray[np.float32]  # (T, 2) log2(f0 / 150 Hz), and voicing
    speech: NDArray[np.bool_]  # (T,)
    times: NDArray[np.float32]  # (T,) each frame's centre in the recording, in seconds
    snr_db: float

    def __len__(self) -> int:
        return len(self.speech)

    @property
    def speech_seconds(self) -> float:
        return int(self.speech.sum()) / FRAMES_PER_SECOND

    def nearest(self, times: NDArray) -> NDArray[np.intp]:
        """The frame nearest to each of `times`, in seconds."""
        return np.searchsorted((self.times[1:] + self.times[:-1]) / 2, times)


@dataclass(frozen=True)
class FrontEnd(Bounded):
    """The settings of the analysis. A world model carries its own."""

    filters: int = 40
    low_hz: float = 80.0
    high_hz: float = 3700.0  # resamplers differ above this
    cepstra: int = 20
    deltas: int = 2  # 1 adds Δ, and 2 adds ΔΔ too
    floor_db: float = -50.0  # white noise this far below speech hides digital silence and dither
    subtract_mean: bool = True  # of the speech frames, which takes out much of the line
    # Frames kept on each side of speech. Longer pauses are cut out, so they cost nothing and change nothing.
    margin: int = within(16, 0, 1000)
    # Speech is detected above the mains hum and rumble, which a telephone line would not pass.
    rumble_hz: float = within(200.0, 0, 900)
    detector: SpeechDetector = field(default_factory=SpeechDetector)
    tracker: PitchTracker = field(default_factory=PitchTracker)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 2 <= self.cepstra <= self.filters <= 64:
            raise SettingError("the front end needs 2 ≤ cepstra ≤ filters ≤ 64")
        if not 0 <= self.low_hz <= self.high_hz - 1000 <= RATE / 2 - 1000:
            raise SettingError(
                f"the front end's band must be at least 1000 Hz wide, within 0 to {RATE // 2} Hz"
            )
        if self.deltas not in (0, 1, 2) or not -120 <= self.floor_db <= 0:
            raise SettingError("the front end needs deltas of 0, 1 or 2, and floor_db from -120 to 0")

    @property
    def dimensions(self) -> int:
        return self.cepstra * (1 + self.deltas)

    def analyse(self, samples: NDArray[np.float32]) -> Frames:
        """The frames of mono `samples` at 8 kHz."""
        energies = self.mel_energies(samples)
        times = ((np.arange(len(energies)) * HOP + WINDOW // 2) / RATE).astype(np.float32)
        return self._frames(energies, times, lambda kept, level: self.pitch(samples / np.sqrt(level), kept))

    def without(self, frames: Frames, dropped: NDArray[np.bool_]) -> Frames:
        """As if the recording had never held the `dropped` (T,) frames: the level and mean are found anew."""
        # The excess keeps rounding errors from turning digital silence into noise.
        energies = np.maximum(np.exp(frames.spectrum[~dropped]) - np.float32(1.0001) * self.floor, 0)
        return self._frames(energies, frames.times[~dropped], lambda kept, _: frames.pitch[~dropped][kept])

    def _frames(
        self, energies: NDArray, times: NDArray, pitch: Callable[[NDArray, np.float32], NDArray]
    ) -> Frames:
        activity = self.detector(energies[:, self._lowest_band :])
        kept, level = np.flatnonzero(widen(activity.speech, self.margin)), np.float32(activity.level)
        speech, spectrum = activity.speech[kept], np.log(energies[kept] / level + self.floor)
        if not len(kept):
            cepstra, unvoiced = np.zeros((0, self.dimensions), np.float32), np.zeros((0, 2), np.float32)
            return Frames(cepstra, spectrum, unvoiced, speech, times[kept], activity.snr_db)
        cepstra = self.to_cepstra(spectrum, speech)
        return Frames(cepstra, spectrum, pitch(kept, level), speech, times[kept], activity.snr_db)

    def mel_energies(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        """(T, F): each 25 ms frame's mean square in each mel band."""
        return band_energies(samples, self._window, self._filterbank, self._spans)

    def pitch(self, samples: NDArray[np.float32], frames: NDArray[np.intp]) -> NDArray[np.float32]:
        """(T, 2): as in `Frames`, for the `frames` of samples whose speech has a mean square of about 1."""
        hertz, voicing = self.tracker(samples, frames * HOP + WINDOW // 2)
        return np.stack([np.log2(hertz / 150), voicing], axis=1)

    def to_cepstra(self, spectrum: NDArray[np.float32], speech: NDArray[np.bool_]) -> NDArray[np.float32]:
        """(T, D): the cepstra of a log mel `spectrum`, with their derivatives."""
        cepstra = np.empty((len(spectrum), self.dimensions), np.float32)
        static = spectrum @ self._cosines
        cepstra[:, : self.cepstra] = static - static[speech].mean(axis=0) if self.subtract_mean else static
        _add_slopes(cepstra, self.cepstra)
        return cepstra

    def warp(self, frames: Frames, factor: float) -> NDArray[np.float32]:
        """(T, D): the cepstra of the same words from a voice whose frequencies are `factor` times as high."""
        return self.to_cepstra(self.warped(frames.spectrum, factor), frames.speech)

    def warped(self, spectrum: NDArray[np.float32], factor: float) -> NDArray[np.float32]:
        """(T, F): the same for a log mel `spectrum`."""
        bands = np.arange(self.filters)
        origins = np.interp(self.centres / factor, self.centres, bands)
        shares = np.maximum(1 - np.abs(bands[:, None] - origins), 0).astype(np.float32)
        return spectrum @ Matrix(shares)

    @cached_property
    def floor(self) -> NDArray[np.float32]:
        """(F,): the energy added to each band, where speech has a level of 1."""
        widths = self._filterbank.sum(axis=1)
        return (10 ** (self.floor_db / 10) * widths / widths.sum()).astype(np.float32)

    @cached_property
    def centres(self) -> NDArray[np.float64]:
        """(F,): each band's centre, in Hz."""
        return self._edges[1:-1]

    @cached_property
    def _edges(self) -> NDArray[np.float64]:
        low, high = np.log1p(np.array([self.low_hz, self.high_hz]) / 700)
        return 700 * np.expm1(np.linspace(low, high, self.filters + 2))

    @cached_property
    def _lowest_band(self) -> int:
        return int(np.count_nonzero(self.centres <= self.rumble_hz))

    @cached_property
    def _window(self) -> NDArray[np.float32]:
        window = np.hanning(WINDOW + 2)[1:-1]
        return (window * np.sqrt(2 / (FFT * (window**2).sum()))).astype(np.float32)

    @cached_property
    def _filterbank(self) -> NDArray[np.float32]:
        hertz, edges = np.fft.rfftfreq(FFT, 1 / RATE), self._edges
        triangles = [np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(self.filters)]
        return np.array(triangles, np.float32)

    @cached_property
    def _spans(self) -> NDArray[np.intp]:
        """(F, 2): the first and the end bin of each filter."""
        bins = np.fft.rfftfreq(FFT, 1 / RATE).searchsorted(self._edges)
        return np.stack([bins[:-2], bins[2:]], axis=1)

    @cached_property
    def _cosines(self) -> Matrix:
        angles = np.pi / self.filters * np.outer(np.arange(self.filters) + 0.5, np.arange(self.cepstra))
        return Matrix(np.cos(angles) * np.sqrt(2 / self.filters))


@kernel
def _add_slopes(frames: NDArray, width: int) -> None:
    """Fill each further `width` columns with the slope, over five frames, of those before them."""
    last = len(frames) - 1
    for start in range(width, frames.shape[1], width):
        for t in range(len(frames)):
            a, b, c, d = max(t - 2, 0), max(t - 1, 0), min(t + 1, last), min(t + 2, last)
            for i in range(np.uintp(start - width), np.uintp(start)):
                near, far = frames[c, i] - frames[b, i], frames[d, i] - frames[a, i]
                frames[t, i + np.uintp(width)] = np.float32(0.1) * near + np.float32(0.2) * far
