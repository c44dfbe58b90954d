"""Other voices, rooms, lines and noises, made from the speech at hand. All take and give 8 kHz samples."""

from collections.abc import Sequence

import numpy as np
import soxr
from numpy.typing import NDArray

from picasso.audio.codecs import through_codec
from picasso.audio.recording import RATE, Samples


def active_power(samples: Samples) -> float:
    """The mean square of the 20 ms blocks within 25 dB of the loudest: the speech, without its pauses."""
    block = RATE // 50
    powers = (
        np.square(np.pad(samples, (0, -len(samples) % block)), dtype=float).reshape(-1, block).mean(axis=1)
    )
    return float(powers[powers >= powers.max() * 10**-2.5].mean())


def add_noise(samples: Samples, noise: Samples, snr_db: float, rng: np.random.Generator) -> Samples:
    """Add a random stretch of `noise`, `snr_db` below the active speech."""
    stretch = _stretch(noise, len(samples), rng)
    power = max(float(np.square(stretch, dtype=float).mean()), 1e-20)
    return samples + np.float32(np.sqrt(active_power(samples) / power / 10 ** (snr_db / 10))) * stretch


def babble(voices: Sequence[Samples], length: int, rng: np.random.Generator, *, talkers: int = 6) -> Samples:
    """`length` samples of several of `voices`, all talking at once and equally loud."""
    result = np.zeros(length, np.float32)
    for index in rng.choice(len(voices), talkers, replace=len(voices) < talkers):
        result += _stretch(voices[index], length, rng) / np.float32(np.sqrt(active_power(voices[index])))
    return result


def coloured_noise(length: int, rng: np.random.Generator) -> Samples:
    """Steady noise with a random slope, from white to brown, and random bumps."""
    white = rng.standard_normal(length).astype(np.float32)
    hertz = np.geomspace(50, RATE / 2, 10)
    return _equalise(white, hertz, rng.normal(0, 4, 10) - rng.uniform(0, 6) * np.log2(hertz / 500))


def machine_noise(length: int, rng: np.random.Generator) -> Samples:
    """A rumble or a hiss with sharp resonances, perhaps with a hum, and swelling in time."""
    hertz, times = np.geomspace(40, RATE / 2, 24), np.arange(length) / RATE
    gains = rng.normal(0, 5, len(hertz)) - rng.uniform(-3, 12) * np.log2(
        np.maximum(hertz, rng.uniform(60, 400))
    )
    noise = _equalise(rng.standard_normal(length).astype(np.float32), hertz, gains - gains.max())
    partials = rng.uniform(45, 200) * np.arange(1, 7)
    hum = rng.exponential(0.3, 6) @ np.sin(2 * np.pi * np.outer(partials, times)) * (rng.random() < 0.5)
    swell = 1 + rng.uniform(0, 0.6) * np.sin(2 * np.pi * (rng.uniform(0.5, 12) * times + rng.random()))
    return (0.05 * (noise / noise.std() + hum) * swell).astype(np.float32)


def non_speech(length: int, rng: np.random.Generator) -> Samples:
    """A random run of tones, chords, notes, sweeps, noise bursts or clicks."""
    kind, result = rng.integers(5), np.zeros(length)
    attack = rng.choice([1e-4, 0.01, 0.08])  # seconds
    for _ in range(rng.integers(1, 7)):
        size = min(length, int(RATE * (rng.uniform(0.001, 0.02) if kind == 4 else rng.uniform(0.08, 0.8))))
        times = np.arange(size) / RATE
        if kind == 0:
            partials = rng.uniform(100, 3400, rng.integers(1, 3))
        elif kind == 1:
            notes = 55 * 2 ** (rng.integers(0, 48, rng.integers(1, 4)) / 12)
            partials = np.outer(np.arange(1, rng.integers(3, 14)), notes).ravel()
        else:
            partials = rng.uniform(300, 2000, 1)
        partials = partials[partials < RATE / 2]
        bend = rng.normal(0, 0.5) * times**2 if kind == 2 else 0
        strengths = rng.uniform(0.3, 1, len(partials)) * partials ** -rng.uniform(0, 1.5)
        tones = strengths @ np.sin(2 * np.pi * np.outer(partials, times + bend))
        sound = (coloured_noise(size, rng) if kind > 2 else tones) * np.exp(-times * rng.choice([0, 3, 10]))
        sound *= np.minimum(1, (times + 1 / RATE) / attack) * np.minimum(1, (times[::-1] + 1 / RATE) / attack)
        start = rng.integers(length - size + 1)
        result[start : start + size] += sound * rng.uniform(0.3, 1) / (np.abs(sound).max() + 1e-12)
    return (0.2 * result).astype(np.float32)


def change_speed(samples: Samples, factor: float) -> Samples:
    """Play `factor` times as fast. Pitch and formants move too, so it sounds like another person."""
    return samples if factor == 1 else soxr.resample(samples, RATE * factor, RATE)


def reverberate(samples: Samples, rng: np.random.Generator) -> Samples:
    """As heard at some distance in a small room."""
    times = np.arange(int(0.3 * RATE)) / RATE
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / rng.uniform(0.1, 0.5))
    response *= 10 ** (-rng.uniform(3, 18) / 20) / np.linalg.norm(response)
    response[0] = 1
    return convolve(samples, response)


def convolve(samples: Samples, response: NDArray) -> Samples:
    """Through a room or a device with this impulse response. The length stays the same."""
    size = _fft_size(len(samples) + len(response))
    echoed = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))
    return echoed[: len(samples)].astype(np.float32)


def handset(samples: Samples, rng: np.random.Generator) -> Samples:
    """Through a random telephone: band edges, a tilt and some resonances."""
    hertz = np.linspace(20, RATE / 2, 200)
    gains = np.interp(np.log(hertz + 700), np.linspace(np.log(700), np.log(4700), 9), rng.normal(0, 2.5, 9))
    gains += rng.normal(0.5, 1.5) * np.log2((hertz + 200) / 1000)
    gains -= 10 * np.log10(1 + (rng.uniform(80, 380) / hertz) ** rng.uniform(4, 10))
    gains -= 10 * np.log10(1 + (hertz / rng.uniform(3200, 4000)) ** 40)
    return _equalise(samples, hertz, gains)


def another_call(
    samples: Samples, crowd: Samples, rng: np.random.Generator, moment: np.random.Generator | None = None
) -> Samples:
    """The same speech on a random other call. `crowd` is a long stretch of babble.

    Generators `rng` of one seed give the same room, noise and line. `moment` draws the stretch of that noise.
    """
    if rng.random() < 0.3:
        samples = reverberate(samples, rng)
    if rng.random() < 0.7:
        noise = crowd if rng.random() < 0.4 else coloured_noise(4 * RATE - 256, rng)
        samples = add_noise(samples, noise, rng.uniform(7, 35), moment or rng)
    samples = handset(samples, rng)
    return through_codec(samples, "gsm") if rng.random() < 0.4 else samples


def _stretch(noise: Samples, length: int, rng: np.random.Generator) -> Samples:
    return noise.take(np.arange(length) + rng.integers(len(noise)), mode="wrap")


def _equalise(samples: Samples, hertz: NDArray, gains_db: NDArray) -> Samples:
    size = _fft_size(len(samples) + 256)
    response = np.interp(np.fft.rfftfreq(size, 1 / RATE), hertz, 10 ** (gains_db / 20))
    return np.fft.irfft(np.fft.rfft(samples, size) * response)[: len(samples)].astype(np.float32)


def _fft_size(length: int) -> int:
    return 1 << (length - 1).bit_length()
