"""How the harmonics move from moment to moment, which only a recording of the same sound repeats."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import RATE, Samples

# The window resolves the harmonics. The bins are those from 250 to 2250 Hz, which lines keep best.
_WINDOW, _LOW, _HIGH, _STEP = 512, 16, 144, 200
# Of a frame's mean power. What lies below it is the noise between the harmonics.
_FLOOR = 0.03


def fine_detail(samples: Samples, times: NDArray) -> NDArray[np.float32]:
    """(T, 127): at each of `times`, the log spectrum's slope in time and frequency, as a unit vector.

    Gain and the line's response cancel in it. It has no phases and no envelope, so it is no audio.
    """
    windows = sliding_window_view(np.pad(samples, _WINDOW), _WINDOW)
    starts = (times * RATE).astype(int) + _WINDOW // 2

    def levels(shift: int) -> NDArray[np.float32]:
        spectra = np.fft.rfft(windows[starts + shift] * np.hanning(_WINDOW).astype(np.float32))
        power = np.abs(spectra[:, _LOW:_HIGH]) ** 2
        return np.log(power + _FLOOR * power.mean(axis=1, keepdims=True) + 1e-20)

    slopes = np.diff(levels(_STEP // 2) - levels(-_STEP // 2), axis=1)
    return np.asarray(slopes / (np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-6), np.float32)
