"""Signs in the samples that a recording is overloaded, or holds a sound that repeats itself."""

import numpy as np

from picasso.audio.recording import RATE, Samples

# It looks at the loudest third of the blocks within 10 dB of the peak, and at so many at least.
_BLOCK, _LOUDEST = RATE // 50, 8
# The kurtosis of the loudest blocks. Speech has about 3, a sine 1.5 and a square wave 1. A codec rounds off
# clipped tops, and then a level near full scale must show it too.
_FLAT, _FLATTENED, _FULL_SCALE = 1.4, 2.3, (0.9, 2.1)
# Samples that wrap around jump from one peak to the other. They do so in most of those blocks.
_JUMP, _JUMPS = 1.8, 0.5
# No voice repeats its waveform after this many samples.
_LAGS = slice(RATE // 10, RATE * 4 // 10)


def overloaded(samples: Samples, loud: float) -> bool:
    """Whether it has wrapped around or was clipped. If a codec smoothed that, its RMS must reach `loud`."""
    blocks = samples[: len(samples) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    power = np.einsum("bs,bs->b", blocks, blocks) / _BLOCK
    count = max(_LOUDEST, int(np.count_nonzero(power > power.max(initial=0) / 10)) // 3)
    if len(power) < count or not power[loudest := np.argsort(power)[-count:]].all():
        return False
    kurtosis = np.square(np.square(blocks[loudest]) / power[loudest, None]).mean()
    peak = float(np.abs(samples).max())
    if not _FULL_SCALE[0] < peak < _FULL_SCALE[1]:
        return bool(kurtosis < _FLAT)
    wraps = np.count_nonzero(np.abs(np.diff(samples)) > _JUMP * peak) >= _JUMPS * count
    return bool(wraps or kurtosis < (_FLATTENED if power[loudest].mean() > loud**2 else _FLAT))


def repetition(samples: Samples) -> float:
    """The share of its slope's energy that comes again exactly, as clicks and a buzz do."""
    slope = np.diff(samples)
    if len(slope) <= _LAGS.start or not slope.any():
        return 0.0
    size = len(slope) + _LAGS.stop
    step = 1 << size.bit_length() - 3  # so that it has no prime factor above 7
    spectrum = np.fft.rfft(slope, size + -size % step)
    products = np.fft.irfft(spectrum.real**2 + spectrum.imag**2)
    return float(products[_LAGS].max() / products[0])
