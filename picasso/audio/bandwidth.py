"""Whether a recording really has the wide band. Its rate does not say: calls are often saved at 48 kHz."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from picasso.audio.recording import WIDE_RATE, Recording

_FRAME = 512
_WINDOW = np.blackman(_FRAME).astype(np.float32)
# In Hz: the top of the telephone band; what lies above it; and what a file of 11,025 or 12,000 Hz lacks.
_TELEPHONE, _UPPER, _TOP = (2500, 3500), (4250, 7000), (6000, 7000)
# In speech, the top lies at most this far below the telephone band. A resampler or a codec leaves less.
_CLIFF_DB = 34.0
# Speech makes the upper band rise this far above its quiet frames, and a hiss does not.
_RISE_DB = 5.0
# The power that rounding to 16 bits puts into a bin. A rise from digital silence to that is no speech.
_ROUNDING = np.square(_WINDOW).sum() / 12 / 32768**2
# A crude resampler mirrors the telephone band into the upper one, whose fine structure then repeats it.
_MIRRORED = 0.5


def is_wide(recording: Recording) -> bool:
    """Whether its speech reaches 7 kHz, as through a browser or a wide-band codec."""
    if recording.wide is None or len(recording.wide) < 4 * _FRAME:
        return False
    frames = sliding_window_view(recording.wide, _FRAME)[:: _FRAME // 2]
    power = np.abs(np.fft.rfft(frames * _WINDOW)) ** 2 + 1e-20
    telephone, upper = _level_db(power, _TELEPHONE), np.sort(_level_db(power + _ROUNDING, _UPPER))
    spoken = telephone > telephone.max() - 25
    return bool(
        np.median((telephone - _level_db(power, _TOP))[spoken]) < _CLIFF_DB
        # Where a packet is lost, a click fills all bands of a frame or two.
        and upper[-3] - upper[len(upper) // 10] > _RISE_DB
        and not _mirrored(power[spoken])
    )


def _level_db(power: NDArray, band: tuple[int, int]) -> NDArray:
    low, high = (hertz * _FRAME // WIDE_RATE for hertz in band)
    return 10 * np.log10(power[:, low:high].mean(axis=1))


def _mirrored(power: NDArray) -> bool:
    fine = np.diff(np.log(power), axis=1)[:, 8:-8]
    return bool(-(fine * fine[:, ::-1]).sum() > _MIRRORED * np.square(fine).sum())
