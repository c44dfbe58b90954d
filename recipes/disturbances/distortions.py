"""Distortions of a whole line. Each takes the samples, and a generator that is the same for all its takes."""

import io
from itertools import accumulate

import numpy as np
import soundfile
from scipy.linalg import solve_toeplitz
from scipy.signal import ShortTimeFFT, butter, hilbert, lfilter, sosfilt

from picasso.audio import RATE, damage
from picasso.audio.codecs import through_codec


def _wave(samples, hertz):
    return np.sin(2 * np.pi * hertz * np.arange(len(samples)) / RATE)


def headers(samples, line):
    """A WAV header before each 100 ms, which was taken for samples."""
    file, size = io.BytesIO(), RATE // 10
    soundfile.write(file, np.zeros(size), RATE, "PCM_16", format="WAV")
    header = np.frombuffer(file.getvalue()[:44], "<i2") / 2**15
    return np.concatenate([np.append(header, samples[at : at + size]) for at in range(0, len(samples), size)])


def few_bits(samples, line):
    step = np.abs(samples).max() / line.choice([2, 3, 4])
    return step * np.round(samples / step)


def tremolo(samples, line):
    return samples * (1 + 0.95 * np.sign(_wave(samples, line.uniform(12, 30))))


def narrow_band(samples, line):
    low = line.uniform(400, 1100)
    return sosfilt(butter(4, (low, 1.8 * low), "bandpass", fs=RATE, output="sos"), samples)


def ring_modulation(samples, line):
    return samples * _wave(samples, line.uniform(60, 500))


def rectified(samples, line):
    return np.maximum(samples, line.uniform(-1, 0) * samples)


def held_samples(samples, line):
    step = line.integers(3, 6)
    return np.repeat(samples[::step], step)[: len(samples)]


def robot(samples, line):
    hop = int(line.integers(45, 90))
    transform = ShortTimeFFT(np.hanning(256), hop, RATE)
    return transform.istft(np.abs(transform.stft(samples)), k1=len(samples))


def pipe(samples, line):
    feedback = np.zeros(line.integers(20, 120))
    feedback[0], feedback[-1] = 1, -0.9
    return lfilter([0.3], feedback, samples)


def wrong_law(samples, line):
    """Bytes of mu-law that are read as A-law."""
    coded = io.BytesIO()
    level = line.uniform(0.2, 0.9) / np.abs(samples).max()
    soundfile.write(coded, level * samples, RATE, "ULAW", format="RAW")
    coded.seek(0)
    return soundfile.read(coded, samplerate=RATE, channels=1, subtype="ALAW", format="RAW")[0]


def frequency_shift(samples, line):
    hertz = line.choice([-1, 1]) * line.uniform(80, 300)
    return (hilbert(samples) * np.exp(2j * np.pi * hertz * np.arange(len(samples)) / RATE)).real


def reversed_blocks(samples, line):
    size = line.choice([80, 160, 240])
    return np.pad(samples, (0, -len(samples) % size)).reshape(-1, size)[:, ::-1].ravel()[: len(samples)]


def flutter(samples, line):
    times, hertz = np.arange(len(samples)), line.uniform(8, 30)
    depth = line.uniform(0.08, 0.2) * RATE / (2 * np.pi * hertz)
    return np.interp(times + depth * _wave(samples, hertz), times, samples)


def spectral_gate(samples, line):
    """A harsh denoiser, which keeps only the strongest parts of the spectrum."""
    transform = ShortTimeFFT(np.hanning(256), 64, RATE)
    spectra = transform.stft(samples)
    kept = np.abs(spectra) > np.abs(spectra).max() * 10 ** (-line.uniform(20, 32) / 20)
    return transform.istft(spectra * kept, k1=len(samples))


def slope_overload(samples, line):
    """A delta coder whose step is too small for the speech."""
    step = np.abs(np.diff(samples)).max() * line.uniform(0.05, 0.15)
    return np.array(
        [*accumulate(samples.tolist(), lambda last, new: last + min(max(new - last, -step), step))]
    )


def flat_vocoder(samples, line):
    """Each 20 ms is spoken again by its linear predictor, from pulses of one pitch."""
    period, blocks, state = line.integers(45, 80), [], np.zeros(10)
    for start in range(0, len(samples), 160):
        block = np.pad(samples, (48, 208))[start : start + 256] * np.hanning(256)
        products = np.correlate(block, block, "full")[255:266] / 96 + np.eye(11)[0] * 1e-9
        predictor = solve_toeplitz(products[:-1], products[1:])
        gain = np.sqrt(period * max(products[0] - predictor @ products[1:], 0))
        pulses = gain * (np.arange(start, start + 160) % period == 0)
        block, state = lfilter([1], [1, *-predictor], pulses, zi=state)
        blocks.append(block)
    return np.concatenate(blocks)[: len(samples)]


def flanger(samples, line):
    times = np.arange(len(samples))
    delays = line.uniform(10, 30) * (1.1 + _wave(samples, line.uniform(0.5, 3)))
    return (samples + np.interp(times - delays, times, samples)) / 2


def repeated_packets(samples, line):
    """Every other packet is lost, and the one before it is played again."""
    times, size = np.arange(len(samples)), line.choice([80, 160, 240])
    return samples[times - size * (times // size % 2)]


def compressor(samples, line):
    """A fast gain control, which brings every sound to much the same level."""
    size = line.integers(40, 160)
    level = np.sqrt(np.convolve(samples**2, np.ones(size) / size, "same"))
    return 0.1 * samples / (level + level.max() * 10 ** (-line.uniform(25, 35) / 20))


# The engine's caution was chosen on the first group. The second is only for reporting.
TUNED = {
    "WAV headers": headers,
    "clicks": damage.clicks,
    "buzz": damage.buzz,
    "whisper": lambda samples, line: damage.whisper(samples, np.random.default_rng(np.abs(samples).argmax())),
    "overload, then Opus": lambda samples, line: through_codec(damage.overload(samples), "opus"),
    "wrapped around": lambda samples, line: damage.overload(samples, line.uniform(6, 20), wrap=True),
    "few bits": few_bits,
    "tremolo": tremolo,
    "narrow band": narrow_band,
    "ring modulation": ring_modulation,
    "rectified": rectified,
    "held samples": held_samples,
    "robot": robot,
    "pipe": pipe,
    "wrong law": wrong_law,
    "frequency shift": frequency_shift,
    "reversed blocks": reversed_blocks,
    "flutter": flutter,
    "spectral gate": spectral_gate,
}
UNSEEN = {
    "slope overload": slope_overload,
    "flat vocoder": flat_vocoder,
    "flanger": flanger,
    "repeated packets": repeated_packets,
    "compressor": compressor,
}
