"""Whether two signals are one sound. Nobody says a word twice with the same waveform."""

import numpy as np

from picasso.audio.recording import RATE, Recording, Samples

SAME_RECORDING = 0.6


def same_recording(a: Recording, b: Recording) -> bool:
    """True for a copy, also at another gain or rate, through a lossy codec, padded or trimmed."""
    return np.array_equal(a.samples, b.samples) or similarity(a.samples, b.samples) >= SAME_RECORDING


def similarity(a: Samples, b: Samples) -> float:
    """The peak of the normalised cross-correlation of two signals at 8 kHz, from 0 to 1."""
    size = 1 << (len(a) + len(b) + RATE // 100).bit_length()
    x, y = np.fft.rfft(np.diff(a), size), np.fft.rfft(np.diff(b), size)
    norm = float(np.linalg.norm(np.diff(a)) * np.linalg.norm(np.diff(b)))
    return float(np.abs(np.fft.irfft(x * y.conj())).max()) / norm if norm else 0.0
