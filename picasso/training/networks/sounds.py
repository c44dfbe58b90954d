"""Trains the network that tells speech from other sounds, on calls that are made up from both."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE, disturbances, simulate
from picasso.audio.recording import Samples
from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Utterance
from picasso.features import FrontEnd, widen
from picasso.features.spectra import HOP
from picasso.networks.speech import BACKWARDS, QUIET, SOUND, SPEECH, SoundNetwork, network_input
from picasso.progress import track
from picasso.training.networks.phone_labels import UNKNOWN
from picasso.training.speech import crowd_of, seeded

# What a call holds, and how often.
CALLS = {"speech": 0.44, "backwards": 0.14, "both": 0.16, "sound": 0.18, "wrong rate": 0.08}
SECONDS = 1.5  # the most of an utterance or a noise that one call takes
_GAP = 8


def train_sounds(
    corpora: Sequence[Sequence[Utterance]],
    noises: Sequence[Utterance],
    *,
    calls: int,
    steps: int,
    cache: Cache,
) -> SoundNetwork:
    """Each of `corpora` is drawn from equally often. `noises` are recordings with no speech in them."""
    from picasso.training.networks.classifiers import Labelled, train_sound_network

    def make() -> tuple[NDArray, NDArray]:
        crowd = crowd_of(corpora[0])
        made = [_call(corpora, noises, crowd, seeded("sounds", n)) for n in track(range(calls), "calls")]
        inputs, labels = map(np.concatenate, zip(*made, strict=True))
        return inputs, labels

    key = digest(calls, [identity(each) for part in (*corpora, noises) for each in part[::100]])
    inputs, labels = cache.fetch("sounds", key, tuple[np.ndarray, np.ndarray], make)
    return train_sound_network(
        Labelled(inputs, labels), steps=steps, track=partial(track, label="sound network")
    )


def _call(
    corpora: Sequence[Sequence[Utterance]],
    noises: Sequence[Utterance],
    crowd: Samples,
    rng: np.random.Generator,
) -> tuple[NDArray[np.float16], NDArray[np.int8]]:
    """Its frames' `network_input`, and the kind of each."""
    kind = rng.choice(list(CALLS), p=list(CALLS.values()))
    if kind == "sound":
        sound = np.pad(_sound(noises, rng), rng.integers(2, size=2) * RATE // 4)
        speech = np.zeros_like(sound)
    else:
        speech = simulate.change_speed(
            _excerpt(corpora[int(rng.integers(len(corpora)))], rng), rng.uniform(0.9, 1.12)
        )
        speech, sound = speech[::-1] if kind == "backwards" else speech, np.zeros_like(speech)
    if kind == "wrong rate":
        sound = simulate.change_speed(speech, float(rng.choice([1 / 6, 0.5, 0.5, 2, 2, 2])))[: 2 * RATE]
        speech = np.zeros_like(sound)
    if kind == "both":
        where = rng.uniform(-0.2, 0.3), rng.uniform(-15, 6)
        speech, sound = disturbances.beside(speech, _sound(noises, rng), *where, before=rng.random() < 0.5)
    heard = speech + sound
    if rng.random() < 0.4:
        heard = simulate.another_call(heard, crowd, rng)
    elif kind != "sound" and rng.random() < 0.4:
        noise = [simulate.machine_noise, simulate.coloured_noise, lambda *_: crowd][rng.integers(3)](
            len(heard), rng
        )
        heard = simulate.add_noise(heard, noise, rng.uniform(0, 20), rng)
    elif rng.random() < 0.5:
        heard = simulate.add_noise(heard, rng.standard_normal(RATE, np.float32), rng.uniform(30, 70), rng)
    if kind != "sound" and rng.random() < 0.1:
        heard = disturbances.lose_packets(heard, rng)
    front_end = FrontEnd()
    frames = front_end.analyse(np.ascontiguousarray(heard, np.float32))
    at = (frames.times * RATE // HOP).astype(int) - 1
    spoken, sounding = (
        front_end.detector(front_end.mel_energies(np.ascontiguousarray(x))).speech for x in (speech, sound)
    )
    labels = np.where(
        widen(spoken, 5), UNKNOWN, np.where(sounding, SOUND, np.where(widen(sounding, 3), UNKNOWN, QUIET))
    )
    labels[spoken] = BACKWARDS if kind == "backwards" else SPEECH
    # Some clips are cut tight. All are followed by zeros, which are what a network finds beyond a take's end.
    kept = widen(frames.speech, 0 if rng.random() < 0.15 else front_end.margin)
    inputs = np.pad(network_input(frames)[kept].astype(np.float16), ((0, _GAP), (0, 0)))
    return inputs, np.pad(labels[at][kept].astype(np.int8), (0, _GAP), constant_values=UNKNOWN)


def _sound(noises: Sequence[Utterance], rng: np.random.Generator) -> Samples:
    length = int(rng.uniform(0.3, SECONDS) * RATE)
    makers: list[Callable[[np.random.Generator], Samples]] = [
        *(disturbances.beep, disturbances.key, disturbances.chime, disturbances.music, disturbances.music),
        lambda rng: np.concatenate([np.pad(disturbances.key(rng), 300) for _ in range(4)]),
        lambda rng: simulate.coloured_noise(length, rng) * np.hanning(length).astype(np.float32),
        *(partial(simulate.non_speech, length), partial(simulate.machine_noise, length)),
        *[partial(_excerpt, noises)] * 3,
    ]
    return makers[rng.integers(len(makers))](rng)


def _excerpt(utterances: Sequence[Utterance], rng: np.random.Generator) -> Samples:
    """Around a moment that is drawn by its energy."""
    samples = utterances[int(rng.integers(len(utterances)))].load().samples
    energy = np.cumsum(np.square(samples, dtype=float))
    start = np.searchsorted(energy, rng.random() * energy[-1]) - int(SECONDS * RATE / 2)
    return samples[max(int(start), 0) :][: int(SECONDS * RATE)] + np.float32(1e-7)
