"""What else a call holds, drawn at random: beeps, keys, chimes and music; late starts and lost packets."""

import numpy as np
from numpy.typing import NDArray

from picasso.audio.recording import RATE, Samples
from picasso.audio.simulate import active_power

Generator = np.random.Generator
KEY_ROWS, KEY_COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477)


def beep(rng: Generator) -> Samples:
    """One tone, or two in a row. Some have overtones, as a buzzer has."""
    numbers = np.array([1] if rng.random() < 0.7 else [1, 3, 5] if rng.random() < 0.5 else [1, 2, 3])
    pitches = np.exp(rng.uniform(np.log(350), np.log(2400), 1 if rng.random() < 0.8 else 2))
    seconds, attack = rng.uniform(0.1, 0.7) / len(pitches) + 0.03, float(rng.choice([0.001, 0.005, 0.02]))
    return np.concatenate([_partials(p * numbers, 1 / numbers, seconds, attack, rng) for p in pitches])


def key(rng: Generator, hertz: tuple[int, int] | None = None) -> Samples:
    """A telephone's key, held for as long as it happens to be."""
    pair = np.array(hertz or (rng.choice(KEY_ROWS), rng.choice(KEY_COLUMNS)))
    return _partials(pair, np.array([1, rng.uniform(0.8, 1.4)]), rng.uniform(0.07, 0.4), 0.002, rng)


def chime(rng: Generator) -> Samples:
    """Up to three bells, each ringing on under the next."""
    ratios = np.array([1, 2, 3, 4]) if rng.random() < 0.5 else np.append(1, np.sort(rng.uniform(1.4, 5.5, 3)))
    strengths, decay, step = rng.uniform(0.1, 0.8) ** np.arange(4), rng.uniform(4, 12), rng.uniform(0.1, 0.3)
    notes = rng.uniform(400, 1100) * 2 ** (rng.integers(-5, 6, rng.integers(1, 4)) / 12)
    bells = [_partials(note * ratios, strengths, 3.5 / decay, 0.004, rng, decay) for note in notes]
    return np.sum(
        [
            _placed(b, round(n * step * RATE), round(len(notes) * step * RATE) + len(b))
            for n, b in enumerate(bells)
        ],
        0,
    )


def music(rng: Generator) -> Samples:
    """A few notes or chords of a plucked, bowed or blown instrument."""
    seconds, attack = rng.uniform(0.12, 0.6), np.exp(rng.uniform(np.log(0.003), np.log(0.07)))
    vibrato, slope = float(rng.choice([0, rng.uniform(0.003, 0.02)])), rng.uniform(0.5, 1.8)
    chord, numbers = [(0,), (0,), (0,), (0, 7), (0, 4, 7)][rng.integers(5)], np.arange(1.0, 41)
    # A string's higher harmonics die first, and an instrument's body has resonances, much as a mouth has.
    decay = rng.choice([0, rng.uniform(0.5, 5)]) * numbers ** rng.choice([0, 0.5, 1, 1])
    peaks, widths = rng.uniform([300, 900], [900, 2600]), rng.uniform(80, 250, 2)
    resonances = rng.choice([0, 0, 1, 2])

    def note(step: int) -> Samples:
        hertz = 95 * 2 ** (step / 12) * numbers
        body = 1 / np.hypot(1 - (hertz[:, None] / peaks) ** 2, hertz[:, None] * widths / peaks**2)
        strengths = body[:, :resonances].prod(axis=1) * numbers**-slope
        return _partials(hertz, strengths, seconds, attack, rng, decay, vibrato)

    steps = rng.integers(30) + rng.choice([0, 2, 4, 5, 7, 9], rng.integers(1, 2 + int(1.5 / seconds)))
    return np.concatenate([np.sum([note(step + each) for each in chord], axis=0) for step in steps])


def beside(
    speech: Samples, sound: Samples, gap: float, level_db: float, *, before: bool
) -> tuple[Samples, Samples]:
    """Two tracks of one length: `speech`, and `sound` at `level_db` from it, `gap` seconds before or after.

    A gap below 0 makes them overlap.
    """
    power = np.convolve(np.square(speech), np.ones(RATE // 50), "same")
    first, last = np.flatnonzero(power >= power.max() / 100)[[0, -1]]
    start = first - round(gap * RATE) - len(sound) if before else last + round(gap * RATE)
    shift, length = max(-start, 0), max(-start, 0) + max(len(speech), start + len(sound))
    gain = np.sqrt(active_power(speech) / active_power(sound) * 10 ** (level_db / 10))
    return _placed(speech, shift, length), _placed(np.float32(gain) * sound, start + shift, length)


def start_late(samples: Samples, rng: Generator) -> Samples:
    """As if the recorder had started up to a tenth of a second into the speech."""
    first = np.flatnonzero(np.abs(samples) >= np.abs(samples).max() / 10)[0]
    return samples[min(first + round(rng.uniform(0.02, 0.1) * RATE), len(samples) // 2) :]


def lose_packets(samples: Samples, rng: Generator) -> Samples:
    """Up to a tenth of the 20 ms packets become silence, or repeat the packet before."""
    packets = np.pad(samples, (0, -len(samples) % (RATE // 50))).reshape(-1, RATE // 50)
    lost, concealed = np.flatnonzero(rng.random(len(packets)) < rng.uniform(0.02, 0.1)), rng.random() < 0.5
    packets[lost] = concealed * packets[np.maximum(lost - 1, 0)]
    return packets.ravel()[: len(samples)]


def _partials(
    hertz: NDArray,
    strengths: NDArray,
    seconds: float,
    attack: float,
    rng: Generator,
    decay: NDArray | float = 0,
    vibrato: float = 0,
) -> Samples:
    times, heard = np.arange(int(seconds * RATE)) / RATE, hertz < RATE / 2 - 100
    bent = times + vibrato * np.sin(2 * np.pi * 5.5 * times) / (2 * np.pi * 5.5)
    turns = (np.outer(hertz[heard], bent) + rng.random((heard.sum(), 1))) % 1
    fading = np.exp(
        -np.outer(np.broadcast_to(decay, hertz.shape)[heard], times).clip(0, 20).astype(np.float32)
    )
    envelope = np.minimum(1, np.minimum(times / attack, (seconds - times) / (attack * rng.uniform(1, 3))))
    waves = np.sin(2 * np.pi * turns.astype(np.float32)) * fading
    return (0.1 * strengths[heard] @ waves * envelope).astype(np.float32)


def _placed(samples: Samples, start: int, length: int) -> Samples:
    return np.pad(samples, (start, length - start - len(samples)))
