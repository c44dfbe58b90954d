"""All that the networks learn from, in one array: speech at three speeds, each clean and over a call."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from picasso.audio import RATE, simulate
from picasso.batch.cache import Cache, digest, identity
from picasso.corpus import Utterance
from picasso.features import FrontEnd, widen
from picasso.features.spectra import HOP
from picasso.networks.speech import network_input
from picasso.parallel import Workers
from picasso.training.networks.channels import Channels
from picasso.training.speech import seeded
from picasso.world.settings import Hearing

# Another speed is another voice, so these make three speakers of each. Each has at most so many seconds.
SECONDS_AT_SPEED = {1.0: 300, 0.89: 50, 1.12: 50}
# The lengths of crops, in frames. Those of one length can be put into one batch.
CROPS = (28, 40, 56, 80, 112, 160)
_CROP_SHARES = (0.0, 0.2, 0.3, 0.25, 0.15, 0.1)
# The frames of pause that are kept on each side of speech.
_PAUSE = 10
_VOICES_A_TASK = 60


class Talker(NamedTuple):
    """One speaker of one corpus at one speed."""

    corpus: int
    speaker: str
    speed: float
    utterances: tuple[Utterance, ...]


@dataclass(frozen=True, eq=False)
class Examples:
    """N frames in P passages, each of which is an utterance at one speed, and C crops of their speech."""

    inputs: NDArray[np.float16]  # (N, 2, F + 2) the `network_input`, clean and over a call
    times: NDArray[np.float32]  # (N,) in the utterance as it was recorded
    voiced: NDArray[np.bool_]  # (N,) the frames that a voice network hears
    passages: NDArray[np.int32]  # (P, 3) the voice, which of its utterances it is, and its frames
    crops: NDArray[np.int32]  # (C, 3) the passage, the first of its voiced frames, and the length

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        joined = cls(*(np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)))
        firsts = np.cumsum([0, *(len(part.passages) for part in parts[:-1])])
        joined.crops[:, 0] += np.repeat(firsts, [len(part.crops) for part in parts]).astype(np.int32)
        return joined

    @property
    def starts(self) -> NDArray[np.intp]:
        """(P + 1,): each passage's first frame, and the end of the last."""
        return np.append(0, np.cumsum(self.passages[:, 2]))


def talkers_of(corpora: Sequence[Sequence[Utterance]]) -> list[Talker]:
    """Each voice's utterances are in a random order, so that the first few come from all its sessions."""
    said = defaultdict(list)
    for number, corpus in enumerate(corpora):
        for utterance in corpus:
            said[number, utterance.speaker, "" if utterance.speaker else utterance.id].append(utterance)
    return [
        Talker(corpus, speaker, speed, tuple(own[i] for i in seeded(speaker, speed).permutation(len(own))))
        for (corpus, speaker, _), own in said.items()
        for speed in SECONDS_AT_SPEED
    ]


def make_examples(
    voices: Sequence[Talker],
    front_end: FrontEnd,
    channels: Channels,
    *,
    workers: Workers,
    cache: Cache,
) -> Examples:
    shared, numbered = (front_end, channels, cache, digest(front_end, channels)), list(enumerate(voices))
    parts = workers.batched(_fetch, shared, numbered, "the networks' speech", size=_VOICES_A_TASK)
    return Examples.join(list(parts))


def _fetch(
    shared: tuple[FrontEnd, Channels, Cache, str], voices: Sequence[tuple[int, Talker]]
) -> tuple[Examples, ...]:
    front_end, channels, cache, key = shared
    key = digest(key, [(number, v.speed, [identity(u) for u in v.utterances]) for number, v in voices])
    return cache.fetch("examples", key, tuple[Examples, ...], partial(_record, voices, front_end, channels))


def _record(
    voices: Sequence[tuple[int, Talker]],
    front_end: FrontEnd,
    channels: Channels,
) -> tuple[Examples, ...]:
    """One set of examples, or none if they have no speech."""
    parts = []
    for number, voice in voices:
        seconds = 0.0
        for place, utterance in enumerate(voice.utterances):
            if seconds >= SECONDS_AT_SPEED[voice.speed]:
                break
            rng = seeded(utterance.id, voice.speed)
            samples = simulate.change_speed(utterance.load().samples, voice.speed)
            if not (clean := front_end.analyse(samples)).speech.any():
                continue
            kept, voiced = (widen(clean.speech, margin) for margin in (_PAUSE, Hearing.voice_margin))
            times, voiced = clean.times[kept], voiced[kept]
            first, end = max(int((times[0] - 0.2) * RATE) // HOP * HOP, 0), int((times[-1] + 0.2) * RATE)
            if not len(called := front_end.analyse(channels.call(samples[first:end], rng))):
                continue
            heard = network_input(clean)[kept], network_input(called)[called.nearest(times - first / RATE)]
            parts.append(
                Examples(
                    np.stack(heard, axis=1).astype(np.float16),
                    times * np.float32(voice.speed),
                    voiced,
                    np.array([[number, place, len(times)]], np.int32),
                    _crops(int(voiced.sum()), rng),
                )
            )
            seconds += len(times) * HOP / RATE
    return (Examples.join(parts),) if parts else ()


def _crops(frames: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """(C, 3): crops that cover most of so many frames. One that is shorter than any crop is repeated."""
    crops: list[tuple[int, int, int]] = []
    at = 0
    while not crops or frames - at >= CROPS[1] * 3 // 4:
        fitting = max((size for size in CROPS if size <= frames), default=CROPS[0])
        size = fitting if frames < CROPS[-2] else min(int(rng.choice(CROPS, p=_CROP_SHARES)), fitting)
        start = rng.integers(max(frames - size, 0) + 1) if frames < CROPS[-2] else min(at, frames - size)
        crops.append((0, int(start), size))
        at += size if frames >= CROPS[-2] else frames
    return np.array(crops, np.int32)
