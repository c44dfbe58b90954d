"""Whether two channels hear one sound."""

import numpy as np

from picasso.audio.recording import RATE, Samples

FRAME = RATE // 50
EXCERPT = 8 * RATE  # enough to tell, so that long takes cost no more than this
BAND_HZ = (200, 3400)  # what every telephone codec keeps
LEVEL_FLOOR = 0.1  # of the peak power: quieter parts are not raised, or pauses would count as much as speech
WHITENING = 0.75  # 1 would keep only the phase, and let bands with no speech count in full
TINY = 1e-12


def similarity(a: Samples, b: Samples) -> float:
    """The peak of the normalised cross-correlation of two signals at 8 kHz, from 0 to 1.

    Both are first flattened in time and in frequency. Otherwise one loud harmonic of one vowel would
    decide, and a speaker can repeat that closely. The peak is that of the correlation's envelope, which
    ignores a codec's phase shift and a delay of part of a sample.
    """
    if min(len(a), len(b)) < FRAME:
        return 0.0
    a, b = _excerpt(a), _excerpt(b)
    size = 1 << (len(a) + len(b)).bit_length()
    cross = _flat_spectrum(a, size) * _flat_spectrum(b, size).conj()
    return float(np.abs(np.fft.ifft(cross, size)).max()) * size


def _excerpt(samples: Samples) -> Samples:
    """The part around the moment that has half of the energy before it."""
    if len(samples) <= EXCERPT:
        return samples
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    energy = np.cumsum(np.einsum("ij,ij->i", frames, frames))
    middle = int(np.searchsorted(energy, energy[-1] / 2)) * FRAME
    return samples[max(middle - EXCERPT // 2, 0) :][:EXCERPT]


def _flat_spectrum(samples: Samples, size: int) -> np.ndarray:
    """The band's part of a `size`-point transform, with norm 1; or 0, for silence."""
    slope = np.diff(samples)
    energy = np.cumsum(np.pad(np.square(slope, dtype=np.float64), FRAME // 2))
    power = energy[FRAME:] - energy[:-FRAME]
    level = (slope / (np.sqrt(power + LEVEL_FLOOR * power.max()) + TINY)).astype(np.float32)
    low, high = (size * hz // RATE for hz in BAND_HZ)
    spectrum = np.fft.rfft(level, size)[low:high]
    spectrum /= (np.abs(spectrum) + TINY) ** WHITENING
    return spectrum / (np.linalg.norm(spectrum) + TINY)
