"""What is not the client saying the password is never accepted, and what is no speech is never enrolled."""

import numpy as np
import pytest
from scipy.signal import lfilter

from picasso import Risk
from picasso.audio import RATE, load, simulate
from picasso.errors import EnrolmentError


def times(seconds):
    return np.arange(int(seconds * RATE)) / RATE


def tones(seconds, *hertz):
    return np.sin(2 * np.pi * np.outer(hertz, times(seconds))).sum(axis=0)


def note(hertz, seconds, *, vibrato=0.0, decay=0.0):
    """Harmonics that fall by 6 dB an octave, with a soft attack."""
    t, numbers = times(seconds), np.arange(1, 3900 // hertz)[:, None]
    phase = 2 * np.pi * hertz * t + vibrato * hertz / 5.5 * np.sin(2 * np.pi * 5.5 * t)
    sound = (np.sin(numbers * phase) / numbers * np.exp(-decay * numbers * t)).sum(axis=0)
    return sound * np.minimum(1, np.minimum(t / 0.02, (seconds - t) / 0.05))


def tune(rng, chord=(0,), **style):
    key, seconds = rng.integers(24), rng.uniform(0.15, 0.5)
    steps = key + rng.choice([0, 2, 4, 5, 7, 9], rng.integers(1, 7))
    return np.concatenate(
        [sum(note(110 * 2 ** ((s + c) / 12), seconds, **style) for c in chord) for s in steps]
    )


def with_formants(sound, rng):
    for hertz in (rng.uniform(300, 800), rng.uniform(900, 2500)):
        sound = lfilter([1], [1, -2 * 0.93 * np.cos(2 * np.pi * hertz / RATE), 0.93**2], sound)
    return sound


def key_press(rng):
    return np.pad(tones(0.12, rng.choice([697, 770, 852, 941]), rng.choice([1209, 1336, 1477])), 300)


SOUNDS = {
    "silence": lambda rng: np.zeros(RATE),
    "noise": lambda rng: simulate.coloured_noise(RATE, rng),
    "a gust": lambda rng: simulate.coloured_noise(RATE, rng) * np.hanning(RATE),
    "hum": lambda rng: note(rng.choice([50, 60, 100]), 1.0),
    "a tone": lambda rng: tones(0.5, rng.uniform(150, 2100)),
    "a busy signal": lambda rng: np.tile(np.pad(tones(0.25, 480, 620), 1000), 3),
    "DTMF": lambda rng: np.concatenate([key_press(rng) for _ in range(5)]),
    "a guitar": lambda rng: tune(rng, decay=1.5),
    "a violin": lambda rng: tune(rng, vibrato=0.012),
    "a reed": lambda rng: with_formants(tune(rng, vibrato=0.012), rng),
    "chords": lambda rng: tune(rng, (12, 16, 19), decay=1.5),
    "a click": lambda rng: rng.normal(size=400) * np.exp(-np.arange(400) / rng.choice([2, 20, 100])),
}


def in_a_quiet_room(sound):
    padded = np.pad(0.4 * sound / max(np.abs(sound).max(), 1e-9), RATE // 2)
    return padded + np.random.default_rng(0).normal(0, 1e-4, len(padded)), RATE


def assert_no_speech(service, callers, recordings):
    for caller, recording in zip(callers, recordings, strict=True):
        result = service.verify(caller.name, recording)
        assert (result.decision, result.reason) == ("repeat", "no-speech")
        assert result.llr is None or result.llr <= 0
        assert not service.verify(caller.name, recording, risk=Risk(cost_fa=1e-30), limit=1)
    assert service.verify(callers[0].name, *recordings).decision == "reject"
    with pytest.raises(EnrolmentError, match="no speech found"):
        service.enroll("nobody", recordings)


@pytest.mark.parametrize("name", SOUNDS)
@pytest.mark.parametrize(
    "record", [in_a_quiet_room, lambda sound: (sound / 20, RATE)], ids=["paused", "bare"]
)
def test_a_sound_is_no_speech(service, callers, name, record):
    rng = np.random.default_rng(0)
    assert_no_speech(service, callers, [record(SOUNDS[name](rng)) for _ in callers])


def test_real_machines_are_no_speech(service, callers, corpora):
    paths = sorted((corpora / "noise").rglob("*.flac"))
    noises = [load(paths[n % len(paths)], segment=(3 * n, 3 * n + 3)) for n in range(len(callers))]
    assert_no_speech(service, callers, noises)


@pytest.mark.parametrize("milliseconds", [5, 30])
def test_a_moment_of_the_password_is_no_speech(service, callers, milliseconds):
    def loudest(samples):
        start = np.convolve(samples**2, np.ones(milliseconds * RATE // 1000), "valid").argmax()
        return samples[start:][: milliseconds * RATE // 1000]

    assert_no_speech(service, callers, [in_a_quiet_room(loudest(caller.takes[3])) for caller in callers])


def test_the_password_backwards_is_not_accepted(service, callers):
    for caller in callers:
        assert service.verify(caller.name, (caller.takes[0], RATE), limit=1)
        for take in caller.takes:
            assert not service.verify(caller.name, (take[::-1], RATE), limit=1), caller.name


@pytest.mark.parametrize("overload_db", [20, 40])
def test_a_clipped_impostor_is_not_accepted(service, callers, overload_db):
    for caller in callers:
        loud = caller.impostor / np.abs(caller.impostor).max() * 10 ** (overload_db / 20)
        assert not service.verify(caller.name, (np.clip(loud, -1, 1), RATE), limit=1), caller.name
