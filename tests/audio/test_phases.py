import numpy as np
import pytest

from picasso.audio import RATE
from picasso.audio.fingerprints.phase_match import match
from picasso.audio.fingerprints.phase_search import search
from picasso.audio.fingerprints.phases import BANDS, BLOCK, FINE, STEP_RATE, Sound


def noise(seed, seconds=0.6):
    return np.random.default_rng(seed).standard_normal(int(seconds * RATE)).astype(np.float32)


def find(sound, sketch):
    scores, starts = search(sound.flat, *sketch, np.array([0]), np.array([len(sketch.places)]))
    return scores[0], starts[0]


def quadrants(bands):
    return (np.where(bands.real < 0, -1, 1) + 1j * np.where(bands.imag < 0, -1, 1)) / np.sqrt(2)


@pytest.mark.parametrize("seed", [0, 1])
def test_the_search_agrees_with_a_plain_correlation_at_every_lag(seed):
    source, sound = Sound.of(noise(0)), Sound.of(noise(seed)[800:3000])
    sketch = source.sketch(5)
    kept, heard = quadrants(source.flat[:, ::FINE]), quadrants(sound.flat[:, ::FINE])
    expected = {}
    for start in range(-kept.shape[1], heard.shape[1]):
        inside = [at for at in sketch.places * BLOCK if 0 <= at + start <= heard.shape[1] - BLOCK]
        if inside:
            steps = (np.array(inside)[:, None] + np.arange(BLOCK)).ravel()
            sums = (heard[:, steps + start] * kept[:, steps].conj()).sum(axis=1)
            expected[start] = np.abs(sums).mean() / np.sqrt(len(steps))
    score, start = find(sound, sketch)
    assert (score, start) == (pytest.approx(max(expected.values())), max(expected, key=expected.get))


@pytest.mark.parametrize("delay", [0, 7, 8, 1234])
def test_a_copy_is_found_at_any_sample_gain_and_polarity(delay):
    sketch, sound = Sound.of(noise(0)).sketch(8), Sound.of(np.pad(noise(0), (delay, 99)) * -1e-3)
    _, start = find(sound, sketch)
    assert abs(start - delay * STEP_RATE / RATE) <= 0.5
    assert match(sound, sketch, start).explained > 1.1


def test_another_sound_is_not_coherent():
    sketch, sound = Sound.of(noise(0)).sketch(8), Sound.of(noise(1))
    assert match(sound, sketch, find(sound, sketch)[1]).mean < 0.25


def test_a_sketch_holds_neither_the_loudness_nor_the_spectrum():
    samples = noise(0)
    coloured = np.convolve(samples, [0.25, 0.5, 0.25], "same") * np.linspace(0.02, 0.04, len(samples))
    plain, other = (Sound.of(each).sketch(20).words[1:9] for each in (samples, coloured))
    assert np.bitwise_count(plain ^ other).mean() < 0.04 * 2 * BLOCK


@pytest.mark.parametrize("length", [0, 1, RATE])
def test_silence_has_an_empty_sketch(length):
    assert Sound.of(np.zeros(length, np.float32)).sketch(8).words.shape == (0, BANDS)
