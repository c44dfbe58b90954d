"""Simulated damage that makes speech unlike any normal voice."""

import numpy as np
from numpy.random import Generator

from picasso.audio.recording import RATE, Samples
from picasso.audio.simulate import active_power


def whisper(samples: Samples, rng: Generator) -> Samples:
    """The same spectral envelope on noise, with less of the lowest band, as a whisper has."""
    from scipy.signal import ShortTimeFFT

    transform = ShortTimeFFT(np.hanning(200), 50, RATE, mfft=256)
    cepstra = np.fft.irfft(np.log(np.abs(transform.stft(samples)) ** 2 + 1e-12), axis=0)
    cepstra[16:-15] = 0
    envelope = np.exp(np.fft.rfft(cepstra, axis=0).real / 2) * np.minimum(transform.f / 600, 1)[:, None]
    noise = transform.stft(rng.standard_normal(len(samples)))
    return _levelled(transform.istft(envelope * noise, k1=len(samples)), samples)


def clicks(samples: Samples, line: Generator) -> Samples:
    """One short burst again and again, as from a header in each message or a buffer that runs dry."""
    burst, period = line.uniform(-1, 1, line.integers(2, 30)), round(line.uniform(0.02, 0.2) * RATE)
    train = np.resize(np.pad(burst, (0, period - len(burst))), len(samples))
    return (samples + train * np.abs(samples).max() * line.uniform(0.5, 3)).astype(np.float32)


def buzz(samples: Samples, line: Generator) -> Samples:
    """Mains or a mobile telephone's bursts, with all their harmonics."""
    turns = np.arange(len(samples)) * line.choice([50, 60, 100, 120, 217]) / RATE
    pulses = np.diff((turns % 1 < 0.125).astype(np.float32), prepend=0)
    return samples + _levelled(pulses, samples) * np.float32(10 ** (line.uniform(-20, -8) / 20))


def overload(samples: Samples, gain_db: float = 20.0, *, wrap: bool = False) -> Samples:
    """So much louder than full scale. Samples beyond it are clipped, or `wrap` around as integers do."""
    loud = samples * np.float32(10 ** (gain_db / 20) / np.abs(samples).max())
    return (loud + 1) % 2 - 1 if wrap else loud.clip(-1, 1)


def _levelled(sound: np.ndarray, speech: Samples) -> Samples:
    return (sound * np.sqrt(active_power(speech) / active_power(sound.astype(np.float32)))).astype(np.float32)
